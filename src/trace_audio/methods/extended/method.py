"""The extended cues as a detector's model: scores, and decisions for short and long recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import scipy

from trace_audio.methods.extended import Cues
from trace_audio.methods.extended.rates import hours
from trace_audio.methods.inputs import Window
from trace_audio.methods.verdict import Decision, Span, Verdict
from trace_audio.settings import Settings
from trace_audio.windows import FRAME_SECONDS

LONG_SECONDS = 90  # where 2 false alarms an hour flag as many recordings as a 5% threshold
TOO_MANY = 0.01  # the chance under which a count of alarms is more than false alarms explain


class Extended(Settings):
    """Its tracks are the cues' evidence, (cues, frames)."""

    method: Literal["extended"] = "extended"
    cues: Cues

    def tracks(self, window: Window) -> np.ndarray:
        return self.cues.evidence(window).astype(np.float32)

    def scores(self, clips: Sequence[np.ndarray], plugins: Sequence[Path]) -> np.ndarray:
        return np.array([self.cues.score(evidence) for evidence in clips])

    def cue_scores(self, clip: np.ndarray) -> dict[str, float]:
        """The score that each cue alone would give (channels, cues, frames) of evidence."""
        scores = clip.max(axis=(0, 2)) - np.log10(hours(clip.shape[-1]))
        return dict(zip(self.cues.names, scores.tolist(), strict=True))

    def frames(self, tracks: np.ndarray) -> np.ndarray:
        return self.cues.frames(tracks).astype(np.float32)

    def cue_tracks(self, tracks: np.ndarray) -> dict[str, np.ndarray]:
        """Each cue as the alarm that it would raise alone."""
        alone = np.where(np.eye(len(tracks), dtype=bool)[..., None], tracks, np.float32(-np.inf))
        return dict(zip(self.cues.names, map(self.cues.alarm, alone), strict=True))

    def judge(
        self, tracks: np.ndarray, score: float, threshold: float, alarms_per_hour: float
    ) -> Verdict:
        """A clip is held to the threshold, and a long recording to the false alarms per hour.

        An hour of genuine speech is then expected to show some spans. It is called a spoof only
        if the strongest is rare for that length, or if there are too many.
        """
        length, long = hours(tracks.shape[-1]), tracks.shape[-1] * FRAME_SECONDS > LONG_SECONDS
        level = float(-np.log10(alarms_per_hour) if long else threshold + np.log10(length))
        spans = [Span(*finding) for finding in self.cues.spans(tracks, level)]
        decision: Decision = "bonafide"
        if spans:
            chance = scipy.special.pdtrc(len(spans) - 1, alarms_per_hour * length)
            decision = "spoof" if score > threshold or chance < TOO_MANY else "undecided"
        return Verdict(decision, spans, level)


def threshold_for(false_alarm_rate: float) -> float:
    """The score that this percentage of genuine recordings pass, as their peaks are Poisson."""
    return float(-np.log10(-np.log1p(-false_alarm_rate / 100)))
