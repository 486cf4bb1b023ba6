"""The fitted cues: from a window to evidence, and from evidence to alarms, frames and spans.

Evidence is shaped (cues, frames). It and the alarm are in one unit, −log10 of the number of peaks
that high in an hour of genuine speech: 0 is once an hour, and −2 a hundred times.
"""

from typing import ClassVar, NamedTuple

import numpy as np
import scipy
from pydantic import Field

from trace_audio.methods.extended.linear import Linear, apply
from trace_audio.methods.extended.probes import in_context, stacked
from trace_audio.methods.extended.rates import Rarity, hours
from trace_audio.methods.extended.signals import signals
from trace_audio.methods.extended.tracks import NAMES, cue_tracks
from trace_audio.methods.inputs import Window
from trace_audio.settings import Settings
from trace_audio.windows import FRAME_SECONDS

# Taken off each cue's evidence, in the order of NAMES. `insert` finds most edits, so it gets most
# of the false alarms.
_HANDICAP = np.array([[0.0], [0.7], [0.5], [0.5], [0.7]])
_INSERT, _VOICE, _BANDWIDTH = map(NAMES.index, ("insert", "voice", "bandwidth"))
_GAP = 10  # frames: alarms closer than this are one span


class Finding(NamedTuple):
    start: float
    end: float
    cue: str
    strength: float  # the alarm's peak


def strongest(evidence: np.ndarray) -> np.ndarray:
    return (evidence - _HANDICAP).max(axis=0)


class Cues(Settings):
    names: ClassVar[tuple[str, ...]] = NAMES

    probes: dict[str, Linear] = Field(min_length=1)  # by encoder
    readout: Linear
    rarities: tuple[Rarity, ...] = Field(min_length=len(NAMES), max_length=len(NAMES))
    fused: Rarity

    def evidence(self, window: Window) -> np.ndarray:
        readings = [
            apply(self.probes[name].weights, stacked(window.views[name]))
            for name in sorted(self.probes)
        ]
        readout = apply(self.readout.weights, in_context(np.hstack(readings)))
        tracks = cue_tracks(readout, signals(window.samples))
        return np.stack([rate(track) for rate, track in zip(self.rarities, tracks, strict=True)])

    def alarm(self, evidence: np.ndarray) -> np.ndarray:
        """The strongest cue at each frame, rated again because five cues have five chances."""
        return self.fused(strongest(evidence))

    def score(self, evidence: np.ndarray) -> float:
        """−log10 of the peaks this high that a genuine recording of this length would hold."""
        return float(self.alarm(evidence).max() - np.log10(hours(evidence.shape[1])))

    def frames(self, evidence: np.ndarray) -> np.ndarray:
        """A score that is high inside an edit. It ranks frames, and is no rate."""
        band = scipy.ndimage.grey_closing(evidence[_BANDWIDTH], 21) - _HANDICAP[_BANDWIDTH]
        return np.maximum((evidence[_INSERT] + evidence[_VOICE]) / 2, band)

    def spans(self, evidence: np.ndarray, level: float) -> list[Finding]:
        """Where the alarm passes `level`, widened to the insert that each alarm belongs to."""
        alarm = self.alarm(evidence)
        raised = alarm > level
        likely, _ = scipy.ndimage.label(self.fused(evidence[_INSERT]) > level - 1)
        touched = likely[scipy.ndimage.maximum_filter1d(raised, 5)]
        marked = np.pad(raised | np.isin(likely, touched[touched > 0]), _GAP)
        runs, _ = scipy.ndimage.label(scipy.ndimage.grey_closing(marked, _GAP)[_GAP:-_GAP])
        return [
            Finding(
                run.start * FRAME_SECONDS,
                run.stop * FRAME_SECONDS,
                NAMES[(evidence[:, run] - _HANDICAP).max(axis=1).argmax()],
                float(alarm[run].max()),
            )
            for (run,) in scipy.ndimage.find_objects(runs)
        ]
