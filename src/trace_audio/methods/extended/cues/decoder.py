import numpy as np

from trace_audio.methods.extended.cues import Cue, CueWindow
from trace_audio.methods.extended.grid import Grid


class Decoder(Cue):
    name: str = "decoder"
    about = "The speech as a whole bears the frame grid of a neural decoder."
    located = False
    handicap, min_decade = 1.5, 1.0  # a decoder passes by far, so it needs few false alarms

    grid: Grid = Grid()

    def measure(self, window: CueWindow) -> float:
        """How far the median block agrees with the others, which one pasted word cannot move."""
        agreement = window.shared(self.grid)[:, self.grid.spoken(window)]
        partners = np.count_nonzero(agreement, axis=2).clip(1)
        if not partners.size:
            return 0.0
        each = agreement.sum(axis=2) / np.sqrt(partners)
        return float(np.median(each, axis=1).max() * np.sqrt(partners.mean() / 2))
