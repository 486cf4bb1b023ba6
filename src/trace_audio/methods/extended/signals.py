"""What cues share for reading the waveform. Gain changes none of it."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from trace_audio.methods.inputs import Window
from trace_audio.settings import Settings
from trace_audio.windows import FIELD, HOP, RATE, frame_count

STEP = HOP // 2  # two pieces of spectrum a frame, 5 ms to each side of its centre
Band = tuple[float, float]  # Hz
Percent = Annotated[float, Field(ge=0, le=100)]
Width = Annotated[int, Field(ge=1, le=3001)]  # frames, or pieces where a spectrum is read


class Spectrum(Settings):
    taper: int = Field(1024, ge=FIELD, le=RATE)  # samples
    beta: float = 12  # Kaiser's: side lobes 90 dB down, so that speech stays out of an empty band
    floor: float = 1e-8  # of the mean power: near 16-bit noise, so float and 16-bit copies agree

    def padded(self, samples: np.ndarray) -> np.ndarray:
        return np.pad(unit_power(samples), ((self.taper - FIELD + STEP) // 2, self.taper))

    def measure(self, window: Window) -> Callable[[float, float], np.ndarray]:
        """A function from a band to its level in dB in each piece."""
        taper, count = np.kaiser(self.taper, self.beta), 2 * frame_count(len(window.samples))
        pieces = sliding_window_view(self.padded(window.samples), self.taper)[::STEP][:count]
        power = np.abs(np.fft.rfft(pieces * taper)) ** 2 / (taper @ taper)
        hz = np.fft.rfftfreq(self.taper, 1 / RATE)
        return lambda a, b: 10 * np.log10(power[:, (hz >= a) & (hz <= b)].mean(axis=1) + self.floor)


def unit_power(samples: np.ndarray) -> np.ndarray:
    audio = samples.astype(np.float64)
    return audio / (np.sqrt(np.mean(audio**2)) or 1.0)


def running(values: np.ndarray, percentile: float, width: int) -> np.ndarray:
    """A percentile of the `width` values around each value."""
    padded = np.pad(values, width // 2, "symmetric")
    return scipy.ndimage.percentile_filter(padded, percentile, width)[width // 2 :][: len(values)]
