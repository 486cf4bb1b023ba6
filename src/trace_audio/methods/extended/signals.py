"""What cues share for reading the waveform. Gain changes none of it."""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from trace_audio.audio import speech
from trace_audio.methods.inputs import Window
from trace_audio.settings import Settings

Percent = Annotated[float, Field(ge=0, le=100)]
Width = Annotated[int, Field(ge=1, le=3001)]  # frames, unless a field says otherwise


class Speech(Settings):
    above: float = 0.3  # the probability from which a frame counts as speech
    width: Width = 11  # frames around such a frame that count too

    def measure(self, window: Window) -> np.ndarray:
        """True for each frame of speech."""
        spoken = speech.probability(window.samples) > self.above
        return scipy.ndimage.maximum_filter1d(spoken, self.width)


def unit_power(samples: np.ndarray) -> np.ndarray:
    audio = samples.astype(np.float64)
    return audio / (np.sqrt(np.mean(audio**2)) or 1.0)


def running(values: np.ndarray, percentile: float, width: int) -> np.ndarray:
    """A percentile of the `width` values around each value."""
    padded = np.pad(values, width // 2, "symmetric")
    return scipy.ndimage.percentile_filter(padded, percentile, width)[width // 2 :][: len(values)]


def claim(scores: np.ndarray, ends: np.ndarray, apart: int) -> np.ndarray:
    """A track in which the best stretch takes its places first, then the next that is clear of it.

    `scores` and `ends` are (starts, lengths). Places that no stretch takes hold 0.
    """
    scores, track = scores.copy(), np.zeros(len(scores))
    while scores.max(initial=0) > 0:
        a, length = np.unravel_index(scores.argmax(), scores.shape)
        b = ends[a, length]
        track[a:b] = scores[a, length]
        scores[: b + apart][ends[: b + apart] > a - apart] = 0
    return track
