"""Ways to reduce a (rows, frames) track to one number a row, sharing sorts and sums."""

from functools import cached_property

import numpy as np


class Reductions:
    def __init__(self, track: np.ndarray) -> None:
        self.track = track
        self.frames = track.shape[-1]
        self._sums = {1: track}

    @cached_property
    def mean(self) -> np.ndarray:
        return np.einsum("rt->r", self.track) / self.frames

    @cached_property
    def rms(self) -> np.ndarray:
        return np.sqrt(np.vecdot(self.track, self.track) / self.frames)

    @cached_property
    def std(self) -> np.ndarray:
        return np.sqrt(np.vecdot(self._centred, self._centred) / self.frames)

    @cached_property
    def max(self) -> np.ndarray:
        return self._at(self.track, self.track.argmax(axis=-1))

    def moment(self, order: int) -> np.ndarray:
        """The third or fourth standardised moment."""
        square = self._centred * self._centred
        central = np.vecdot(square, square if order == 4 else self._centred) / self.frames
        # The spread of a constant track is rounding error, which has no shape.
        return ratio(central, np.where(self.std > 1e-6 * self.rms, self.std, 0) ** order)

    def top(self, count: int) -> np.ndarray:
        """Mean of the `count` largest values."""
        return np.einsum("rt->r", self._sorted[:, -count:]) / min(count, self.frames)

    def percentile(self, percent: float) -> np.ndarray:
        below, fraction = divmod((self.frames - 1) * percent / 100, 1)
        low, high = (
            self._sorted[:, int(below)],
            self._sorted[:, min(int(below) + 1, self.frames - 1)],
        )
        return low + (high - low) * fraction

    def winmax(self, width: int) -> np.ndarray:
        """Highest mean of `width` consecutive frames, or the mean of all where there are fewer."""
        width = min(width, self.frames)
        sums = self._window_sums(width)
        return self._at(sums, sums.argmax(axis=-1)) / width

    def winmin(self, width: int) -> np.ndarray:
        width = min(width, self.frames)
        sums = self._window_sums(width)
        return self._at(sums, sums.argmin(axis=-1)) / width

    def _at(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """On short rows, NumPy finds a maximum's place three times faster than its value."""
        return values[np.arange(len(values)), places]

    def _window_sums(self, width: int) -> np.ndarray:
        """From two windows of half the width: a running sum is slower, and drifts in float32."""
        if width not in self._sums:
            left, right = width // 2, width - width // 2
            self._sums[width] = (
                self._window_sums(left)[:, :-right] + self._window_sums(right)[:, left:]
            )
        return self._sums[width]

    @cached_property
    def _centred(self) -> np.ndarray:
        return self.track - self.mean[:, None]

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(self.track, axis=-1)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where `bottom` is 0."""
    return np.divide(top, bottom, np.zeros_like(top), where=bottom > 0)
