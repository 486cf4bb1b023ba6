"""Turn a cue's values into evidence: −log10 of how often genuine speech reaches them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy
from pydantic import Field, FiniteFloat, model_validator

from trace_audio.settings import Settings
from trace_audio.windows import FRAME_SECONDS

_APART = 50  # frames: peaks closer than this are one event
_TAIL = 0.03  # the share of the peaks, and at least _MIN_TAIL, that the tail is fitted to
_MIN_TAIL = 20


def hours(frames: float) -> float:
    return frames * FRAME_SECONDS / 3600


def peaks(track: np.ndarray) -> np.ndarray:
    padded = np.pad(track, 1, constant_values=-np.inf)
    return padded[scipy.signal.find_peaks(padded, distance=_APART)[0]]


class Rarity(Settings):
    """Counted rates up to the last height, and an exponential tail beyond it."""

    heights: tuple[FiniteFloat, ...] = Field(min_length=1)
    evidence: tuple[FiniteFloat, ...]
    decade: FiniteFloat = Field(gt=0)  # the height that makes a peak ten times rarer in the tail

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if len(self.heights) != len(self.evidence) or (np.diff(self.heights) <= 0).any():
            raise ValueError("heights must rise, each with its evidence")
        return self

    @classmethod
    def of_tracks(cls, genuine: Sequence[np.ndarray], min_decade: float) -> Self:
        """Rates are of peaks an hour."""
        found = np.concatenate([peaks(track) for track in genuine])
        return cls.of(found, hours(sum(map(len, genuine))), min(map(np.min, genuine)), min_decade)

    @classmethod
    def of_numbers(cls, genuine: Sequence[float], min_decade: float) -> Self:
        """Rates are shares of the recordings."""
        return cls.of(np.array(genuine), len(genuine), min(genuine), min_decade)

    @classmethod
    def of(cls, found: np.ndarray, exposure: float, lowest: float, min_decade: float) -> Self:
        """`min_decade` keeps very uniform genuine speech from making every ripple a rarity."""
        found = np.sort(found)[::-1]
        tail = min(max(round(_TAIL * len(found)), _MIN_TAIL), len(found))
        ranks = np.geomspace(len(found), tail, 24).round()
        heights, kept = np.unique(found[ranks.astype(int) - 1], return_index=True)
        evidence = -np.log10(ranks[kept] / exposure)
        # From the median, so that a mislabelled recording or two cannot blunt the cue.
        decade = np.log2(10) * (np.median(found[:tail]) - heights[-1])
        return cls(
            heights=(lowest - min_decade, *heights),  # below the lowest peak, keep frames in order
            evidence=(evidence[0] - 1, *evidence),
            decade=max(decade, min_decade),
        )

    def __call__(self, track: np.ndarray) -> np.ndarray:
        beyond = np.maximum(track - self.heights[-1], 0) / self.decade
        return np.interp(track, self.heights, self.evidence) + beyond
