"""From the cues' evidence to one alarm track and one score.

A track's evidence and the alarm are −log10 of the peaks that high in an hour of genuine speech:
0 is once an hour, and −2 a hundred times. A number's evidence and the score are −log10 of how
often a genuine recording reaches it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import FiniteFloat

from trace_audio.methods.extended.rates import Rarity
from trace_audio.settings import Settings


class Evidence(NamedTuple):
    """Of one channel of a recording, by cue."""

    tracks: dict[str, np.ndarray]
    numbers: dict[str, float]
    hours: float


class Fusion(Settings):
    handicaps: dict[str, FiniteFloat]  # taken off each cue's evidence
    rarity: Rarity  # of the strongest track, rated again because each cue is another chance

    @classmethod
    def fit(cls, handicaps: dict[str, float], genuine: Sequence[Evidence]) -> Self:
        strongest = [_strongest(evidence.tracks, handicaps) for evidence in genuine]
        return cls(handicaps=handicaps, rarity=Rarity.of_tracks(strongest, 1.0))

    def alarm(self, tracks: Mapping[str, np.ndarray]) -> np.ndarray:
        return self.rarity(_strongest(tracks, self.handicaps))

    def number_alarms(self, evidence: Evidence) -> dict[str, float]:
        """Each number as the height of an alarm that would give the same score."""
        length = np.log10(evidence.hours)
        return {cue: n - self.handicaps[cue] + length for cue, n in evidence.numbers.items()}

    def offset(self, evidence: Evidence) -> float:
        """An alarm's height less its score: a longer recording and each number add chances."""
        chances = 1 + sum(10 ** -self.handicaps[cue] for cue in evidence.numbers)
        return float(np.log10(evidence.hours * chances))

    def score(self, evidence: Evidence) -> float:
        peaks = [self.alarm(evidence.tracks).max(), *self.number_alarms(evidence).values()]
        return float(max(peaks) - self.offset(evidence))


def _strongest(tracks: Mapping[str, np.ndarray], handicaps: Mapping[str, float]) -> np.ndarray:
    return np.max([track - handicaps[cue] for cue, track in tracks.items()], axis=0)
