"""Cues read from the waveform, at the two edges of its spectrum. Gain changes none of them."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from trace_audio.windows import FIELD, HOP, RATE, frame_count

_STEP = HOP // 2
_TAPER = np.kaiser(1024, 12)  # side lobes 90 dB down, so that speech stays out of an empty band
_FLOOR = 1e-8  # of the mean power: near 16-bit noise, so that float and 16-bit copies agree


@dataclass(frozen=True)
class Signals:
    """One value a frame."""

    click: np.ndarray  # a spike at a band's edge, in units of how much that band usually moves
    bandwidth: np.ndarray  # dB by which the top of the band has dropped out, or has come alive
    loudness: np.ndarray  # 0 for the window's loud frames, down to −1 at 40 dB below them


def signals(samples: np.ndarray) -> Signals:
    frames = frame_count(len(samples))
    audio = samples.astype(np.float64)
    audio /= np.sqrt(np.mean(audio**2)) or 1.0
    # Two pieces a frame, 5 ms to each side of its centre.
    lead = (len(_TAPER) - FIELD + _STEP) // 2
    padded = np.pad(audio, (lead, len(_TAPER)))
    pieces = sliding_window_view(padded, len(_TAPER))[::_STEP][: 2 * frames]
    power = np.abs(np.fft.rfft(pieces * _TAPER)) ** 2 / (_TAPER @ _TAPER)
    hz = np.fft.rfftfreq(len(_TAPER), 1 / RATE)

    def level(low: float, high: float) -> np.ndarray:
        return 10 * np.log10(power[:, (hz >= low) & (hz <= high)].mean(axis=1) + _FLOOR)

    top, under = level(7900, 8000), level(7400, 7700)
    click = np.maximum(_spikes(level(0, 20)), _spikes(top)) * ~_cut_off(padded, 2 * frames)
    bandwidth = np.maximum(np.minimum(_drop(top), _drop(top - under)), _rise(top, under))
    energy = (audio[: frames * HOP].reshape(frames, HOP) ** 2).mean(axis=1) + _FLOOR
    loudness = np.clip(np.log10(energy / np.quantile(energy, 0.95)) / 4, -1, 0.125)
    return Signals(click.reshape(frames, 2).max(axis=1), bandwidth[::2], loudness)


def _spikes(level: np.ndarray) -> np.ndarray:
    """A cut leaks into every band, but stands out only in one that is otherwise still."""
    slow = running(level, 50, 15)
    fast = level - slow
    unrest = running(fast, 90, 301) - running(fast, 10, 301)
    unrest += running(slow, 95, 301) - running(slow, 10, 301)
    return fast / (unrest + 2)


def _drop(level: np.ndarray) -> np.ndarray:
    """How far nearly all of 0.2 s lies below what is usual in the 5 s around it."""
    return running(level, 60, 501) - running(level, 80, 19)


def _rise(top: np.ndarray, under: np.ndarray) -> np.ndarray:
    """How far the top band fills, where elsewhere it stays empty even under loud speech."""
    loud = np.flatnonzero(under > running(under, 10, 501) + 10)
    if not len(loud):
        return np.zeros(len(top))
    slope = top - under
    usual = np.interp(np.arange(len(top)), loud, running(slope[loud], 20, 301))
    filled = np.minimum(top - running(top, 35, 501), slope - usual)
    # An empty band lies flat. Without this, all that surrounds a drop would count as a rise.
    slow = running(top, 50, 15)
    return running(filled, 70, 31) - 1.5 * (running(slow, 50, 501) - running(slow, 5, 501))


def _cut_off(padded: np.ndarray, pieces: int) -> np.ndarray:
    """Pieces that touch digital silence, the clip's ends or its peaks, which may have clipped."""
    blocks = padded[: len(padded) // _STEP * _STEP].reshape(-1, _STEP)
    high, low = blocks.max(axis=1), blocks.min(axis=1)
    suspect = (high == low) | (high >= 0.99 * high.max()) | (low <= 0.99 * low.min())
    reach = len(_TAPER) // _STEP + 1
    return sliding_window_view(np.pad(suspect, 1), reach + 2)[:pieces].max(axis=1)


def running(values: np.ndarray, percentile: float, width: int) -> np.ndarray:
    """A percentile of the `width` values around each value."""
    padded = np.pad(values, width // 2, "symmetric")
    return scipy.ndimage.percentile_filter(padded, percentile, width)[width // 2 : -(width // 2)]
