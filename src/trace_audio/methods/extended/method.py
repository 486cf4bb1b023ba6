"""Fit the cues on the reference, its copies and any calibration sets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from trace_audio import metrics
from trace_audio.encoders.checkpoints import Checkpoint
from trace_audio.errors import InputError
from trace_audio.methods.base import Data, Fitted, Method
from trace_audio.methods.extended import fitting
from trace_audio.methods.extended.copies import COPIES
from trace_audio.methods.extended.cues import parse_cue
from trace_audio.methods.extended.model import Cues, ExtendedModel
from trace_audio.methods.verdict import FALSE_ALARM_RATE
from trace_audio.parallel import one_blas_thread
from trace_audio.windows import RATE

CUES = ("insert", "seam", "voice", "patch", "regularity", "decoder")  # of a new detector
MIN_SECONDS = 60  # of reference speech
# Layers in twelfths of the depth. Joins show best in the middle of an encoder, and voices lower
# down. Whisper gets there sooner.
_LAYERS, _WHISPER_LAYERS, _SHALLOW_WHISPER_LAYERS = (3, 5, 7, 11), (2, 4, 5, 6), (0, 2, 4, 8)


class Extended(Method):
    model, copies, threads = ExtendedModel, COPIES, 4
    keys = ("reference", "calibrate_on", "false_alarm_rate", "encoders")
    needs_encoder = True

    false_alarm_rate: float | None = Field(None, gt=0, le=50)
    cues: Cues = tuple(parse_cue({"name": name}) for name in CUES)

    def embedding_layers(self, checkpoint: Checkpoint) -> tuple[int, ...]:
        whisper = _WHISPER_LAYERS if checkpoint.depth > 6 else _SHALLOW_WHISPER_LAYERS
        twelfths = whisper if checkpoint.family == "whisper" else _LAYERS
        return tuple(sorted({round(n / 12 * checkpoint.depth) for n in twelfths}))

    def check(self, manifests: Mapping[str, Any]) -> None:
        rows = manifests[str(self.reference)]
        if (seconds := rows["samples"][rows["problem"] == ""].sum() / RATE) < MIN_SECONDS:
            raise InputError(
                f"the reference holds {seconds:.0f} s of audio, and the extended method needs at "
                f"least {MIN_SECONDS} s"
            )

    def fit(self, data: Data) -> dict[str, Fitted]:
        layers = {name: self.embedding_layers(data.checkpoint(name)) for name in self.encoders}
        examples = data.examples([*self.datasets, *self.rendered], layers)
        print(f"Fitting on {sum(e.seconds for e in examples) / 60:.0f} minutes", flush=True)
        with one_blas_thread():
            model, scores = fitting.fit(examples, layers, self.cues, data.threads)

        deciding = self.datasets if self.false_alarm_rate else self.calibrate_on or self.datasets
        used = np.array([example.dataset in deciding for example in examples]) & np.isfinite(scores)
        spoof = np.array([example.spoof for example in examples])
        genuine, fake = scores[used & ~spoof], scores[used & spoof]
        if self.false_alarm_rate or not len(fake):
            threshold = threshold_for(self.false_alarm_rate or FALSE_ALARM_RATE)
        else:
            threshold = metrics.eer_threshold(genuine, fake)
        return {self.name: Fitted(model, threshold, genuine, fake)}


def threshold_for(false_alarm_rate: float) -> float:
    """The score that this percentage of genuine recordings pass, as their peaks are Poisson."""
    return float(-np.log10(-np.log1p(-false_alarm_rate / 100)))
