"""Shortcuts that can separate a corpus's classes without hearing any edit."""

from collections.abc import Iterable

import numpy as np

from trace_audio.windows import HOP, RATE, frame_count, stitch

CONTROLS = ("duration", "silence", "level")
SILENCE_DB = 30  # below the clip's 95th percentile of frame power


def frame_power(samples: np.ndarray) -> np.ndarray:
    frames = samples[: frame_count(len(samples)) * HOP].reshape(-1, HOP)
    return np.vecdot(frames, frames) / HOP


def measure(segments: Iterable[np.ndarray], samples: int) -> dict[str, float]:
    """Seconds, the share of silent frames, and the RMS level in dB."""
    power = stitch([frame_power(segment) for segment in segments], samples).mean(axis=0)
    floor = np.percentile(power, 95) * 10 ** (-SILENCE_DB / 10)
    return {
        "duration": samples / RATE,
        "silence": float(np.mean(power <= floor)),
        "level": float(10 * np.log10(power.mean() + 1e-20)),
    }
