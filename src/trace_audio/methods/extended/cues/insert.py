import numpy as np

from trace_audio.methods.extended.cues import Cue, CueWindow
from trace_audio.methods.extended.cues.click import Click
from trace_audio.methods.extended.signals import Width


class Insert(Cue):
    name: str = "insert"
    about = "A join, a stretch that does not belong, and another join."
    handicap, min_decade = 0.0, 1.0  # it finds most edits, so it gets most of the false alarms

    lengths: tuple[Width, Width] = (8, 70)  # frames, shortest and longest
    full_length: Width = 25  # frames, under which the inside counts for less
    apart: Width = 3  # frames between stretches, so that one seam cannot serve two
    inside_weight: float = 2
    click: Click | None = Click()
    click_weight: float = 8
    click_floor: float = 0.8  # genuine clicks seldom pass it, so only higher ones bound an insert
    click_cap: float = 0.75

    def measure(self, window: CueWindow) -> np.ndarray:
        clicks = window.shared(self.click) - self.click_floor if self.click else 0
        bound = self.click_weight * np.clip(clicks, 0, self.click_cap)
        inside = self.inside_weight * window.inside
        return self.stretches(window.start + bound, window.end + bound, inside)

    def stretches(self, start: np.ndarray, end: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """Give each frame the score of the stretch that claims it, best stretch first, or 0.

        Frames a to b score start[a] + end[b] + the mean of inside[a:b].
        """
        frames, (shortest, longest) = len(start), sorted(self.lengths)
        first = np.arange(frames)[:, None]
        lengths = np.arange(shortest, longest + 1)
        last = np.minimum(first + lengths, frames - 1)
        total = np.append(0, np.cumsum(inside))
        mean = (total[last] - total[first]) / np.sqrt(lengths * lengths.clip(self.full_length))
        scores = np.where(first + lengths < frames, start[first] + end[last] + mean, 0)

        track = np.zeros(frames)
        while scores.max() > 0:
            a, length = np.unravel_index(scores.argmax(), scores.shape)
            b = last[a, length]
            track[a:b] = scores[a, length]
            near = slice(max(a - longest - self.apart, 0), b + self.apart)
            scores[near][last[near] > a - self.apart] = 0
        return track
