"""What the two methods' calibration steps share."""

from collections.abc import Sequence

import numpy as np

from trace_audio import metrics
from trace_audio.methods.detector import Calibration, EncoderUse
from trace_audio.provenance import versions
from trace_audio.results import Results

QUANTILES = 1000


def encoder_use(results: Results, encoder: str, layers: Sequence[int]) -> EncoderUse:
    settings = results.config.encoders[encoder]
    return EncoderUse(
        checkpoint=results.checkpoint(encoder),
        precision=settings.precision,
        whisper_input=settings.whisper_input,
        layers=tuple(layers),
    )


def summary(datasets: Sequence[str], genuine: np.ndarray, fake: np.ndarray) -> Calibration:
    kept = np.quantile(genuine, np.linspace(0, 1, min(len(genuine), QUANTILES)), method="nearest")
    return Calibration(
        datasets=tuple(datasets),
        n_bonafide=len(genuine),
        n_spoof=len(fake),
        eer=metrics.eer(genuine, fake) if len(fake) else None,
        genuine_scores=tuple(kept.tolist()),
        versions=versions(),
    )
