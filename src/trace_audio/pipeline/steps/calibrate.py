"""Fit one method, and save its detectors."""

import numpy as np

from trace_audio import metrics
from trace_audio.methods.base import Fitted, Method
from trace_audio.methods.detector import Calibration, Detector, EncoderUse
from trace_audio.metrics.ratios import RatioMap
from trace_audio.pipeline.examples import StoredData
from trace_audio.provenance import versions
from trace_audio.results import Results, fingerprint

QUANTILES = 1000


def run(results: Results, threads: int, entry: str) -> None:
    method = results.config.entries()[entry]
    for name, made in method.fit(StoredData(results, method, threads)).items():
        detector = made if isinstance(made, Detector) else _detector(results, method, made)
        detector.save(results.detector_file(name))


def _detector(results: Results, method: Method, fitted: Fitted) -> Detector:
    model, threshold, genuine, fake = fitted
    shares = np.linspace(0, 1, min(len(genuine), QUANTILES))
    calibration = Calibration(
        datasets=tuple(method.datasets),
        n_bonafide=len(genuine),
        n_spoof=len(fake),
        eer=metrics.eer(genuine, fake) if len(fake) else None,
        genuine_scores=np.quantile(genuine, shares, method="nearest").tolist(),
        versions=versions(),
        fingerprints=tuple(fingerprint(results.manifest(name)) for name in method.datasets),
        ratios=RatioMap.fit(genuine, fake) if len(fake) else None,
    )
    uses = {encoder: _use(results, encoder) for encoder in model.layers()}
    return Detector(encoders=uses, model=model, threshold=threshold, calibration=calibration)


def _use(results: Results, encoder: str) -> EncoderUse:
    settings = results.config.encoders[encoder].model_dump(include={"precision", "whisper_input"})
    return EncoderUse(checkpoint=results.checkpoint(encoder), **settings)
