"""From evidence to frame scores, spans and a decision. A cue that a detector lacks is skipped."""

import numpy as np
import scipy
from pydantic import Field

from trace_audio.methods.extended.fusion import Evidence, Fusion
from trace_audio.methods.extended.rates import hours
from trace_audio.methods.extended.signals import Width
from trace_audio.methods.verdict import Decision, Span, Verdict
from trace_audio.metrics.localisation import runs
from trace_audio.settings import Settings
from trace_audio.windows import FRAME_SECONDS


class Rules(Settings):
    averaged: tuple[str, ...] = ("insert", "voice")  # into the frame score
    bridged: dict[str, Width] = Field({"bandwidth": 21})  # raise it too, over dips this wide
    widen_to: str = "insert"  # an alarm takes in the stretch of this cue that it touches
    slack: float = 1  # by which that stretch may lie under the level
    reach: Width = 5  # frames around an alarm that count as touching
    gap: Width = 10  # frames: alarms closer than this are one span
    long_seconds: float = 90  # where 2 false alarms an hour flag as many as a 5% threshold
    too_many: float = 0.01  # the chance under which false alarms cannot explain a count of spans

    def frames(self, fusion: Fusion, evidence: Evidence) -> np.ndarray:
        """A score that is high inside an edit. It ranks frames, and is no rate."""
        tracks = evidence.tracks
        averaged = [tracks[cue] for cue in self.averaged if cue in tracks] or [fusion.alarm(tracks)]
        bridged = [
            scipy.ndimage.grey_closing(tracks[cue], width) - fusion.handicaps[cue]
            for cue, width in self.bridged.items()
            if cue in tracks
        ]
        return np.max([np.mean(averaged, axis=0), *bridged], axis=0)

    def spans(self, fusion: Fusion, evidence: Evidence, level: float) -> list[Span]:
        tracks, alarm = evidence.tracks, fusion.alarm(evidence.tracks)
        raised = alarm > level
        if self.widen_to in tracks:
            widening = fusion.alarm({self.widen_to: tracks[self.widen_to]})
            likely, _ = scipy.ndimage.label(widening > level - self.slack)
            touched = likely[scipy.ndimage.maximum_filter1d(raised, self.reach)]
            raised |= np.isin(likely, touched[touched > 0])
        joined = scipy.ndimage.grey_closing(np.pad(raised, self.gap), self.gap)
        spans = []
        for a, b in runs(joined[self.gap : -self.gap]):
            cue = max(tracks, key=lambda cue: tracks[cue][a:b].max() - fusion.handicaps[cue])
            spans.append(Span(a * FRAME_SECONDS, b * FRAME_SECONDS, cue, float(alarm[a:b].max())))
        return spans

    def judge(
        self, fusion: Fusion, evidence: Evidence, threshold: float, alarms_per_hour: float
    ) -> Verdict:
        """A clip is held to the threshold, and a long recording to the false alarms per hour.

        An hour of genuine speech is then expected to show some spans. It is called a spoof only
        if the strongest is rare for that length, or if there are too many.
        """
        rare = threshold + fusion.offset(evidence)
        long = evidence.hours > hours(self.long_seconds / FRAME_SECONDS)
        level = float(-np.log10(alarms_per_hour)) if long else rare
        spans = self.spans(fusion, evidence, level)
        peaks = [*(span.strength for span in spans), *fusion.number_alarms(evidence).values()]
        chance = scipy.special.pdtrc(len(spans) - 1, alarms_per_hour * evidence.hours)
        decision: Decision = "undecided" if spans else "bonafide"
        if max(peaks, default=rare) > rare or (spans and chance < self.too_many):
            decision = "spoof"
        return Verdict(decision, spans, level)
