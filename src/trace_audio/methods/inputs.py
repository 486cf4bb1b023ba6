"""What a detector looks at: one window of one channel, with the encoders' view of it.

The workflow fills these from the stores and `score` straight from the encoders, so that both
reach a score through the same functions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class View:
    """One encoder's output for one window."""

    family: str
    depth: int  # blocks in the whole encoder
    units: Mapping[int, np.ndarray]  # layer -> (frames, width) float16 unit vectors
    # (layers from 0, LAGS, frames) float32. Only the paper's method reads them.
    chords: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Window:
    samples: np.ndarray  # float32 at 16 kHz, at most 30 s
    views: Mapping[str, View]  # by encoder name, in the config's order


@dataclass(frozen=True)
class Example:
    """A window to fit on. `load` reads it from disk on each call, so that memory stays bounded."""

    dataset: str
    reference: bool  # the reference or a copy of it, as against a labelled calibration set
    copy: str | None  # which of the reference's copies this is
    speaker: str  # "" where unknown
    source: str  # the same for a clip, its windows and its copies: keep these in one fold
    seconds: float
    spoof: bool
    spans: tuple[tuple[float, float], ...] | None  # seconds into the window; None if unknown
    load: Callable[[], Window]
