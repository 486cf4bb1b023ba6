import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trace_audio.methods.extended.cues import Cue, CueWindow
from trace_audio.methods.extended.signals import STEP, Band, Percent, Spectrum, Width, running


class Click(Cue):
    name: str = "click"
    about = "A spike at an edge of the spectrum, as a hard cut leaves."
    handicap, min_decade = 0.5, 0.15

    spectrum: Spectrum = Spectrum()
    bands: tuple[Band, ...] = ((0, 20), (7900, 8000))
    trend: tuple[Percent, Width] = (50, 15)
    # A band's unrest is the sum of these ranges, of its spikes and its trend, over `context`.
    fast_range: tuple[Percent, Percent] = (10, 90)
    slow_range: tuple[Percent, Percent] = (10, 95)
    context: Width = 301
    still_db: float = 2  # added to the unrest
    clipped: float = 0.99  # of the peak

    def measure(self, window: CueWindow) -> np.ndarray:
        level = window.shared(self.spectrum)
        spikes = np.max([self._spikes(level(*band)) for band in self.bands], axis=0)
        spikes *= ~self._cut_off(self.spectrum.padded(window.samples), len(spikes))
        return spikes.reshape(-1, 2).max(axis=1)

    def _spikes(self, level: np.ndarray) -> np.ndarray:
        """A cut leaks into every band, but stands out only in one that is otherwise still."""
        slow = running(level, *self.trend)
        unrest = sum(
            running(part, high, self.context) - running(part, low, self.context)
            for part, (low, high) in ((level - slow, self.fast_range), (slow, self.slow_range))
        )
        return (level - slow) / (unrest + self.still_db)

    def _cut_off(self, padded: np.ndarray, pieces: int) -> np.ndarray:
        """Pieces that touch digital silence, the clip's ends or its peaks, which may be clipped."""
        blocks = padded[: len(padded) // STEP * STEP].reshape(-1, STEP)
        high, low = blocks.max(axis=1), blocks.min(axis=1)
        peak = (high >= self.clipped * high.max()) | (low <= self.clipped * low.min())
        reach = self.spectrum.taper // STEP + 1
        return sliding_window_view(np.pad(peak | (high == low), 1), reach + 2)[:pieces].max(axis=1)
