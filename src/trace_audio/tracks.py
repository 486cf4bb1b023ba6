"""Per-frame tracks of an embedding trajectory, all derived from its chords.

Every array is (rows, frames). A row is one layer of one clip, and the rows of one `Tracks` are
equally long, so there is no padding. A track that a clip is too short for is a single 0.
"""

from functools import cached_property

import numpy as np

from trace_audio.errors import InputError
from trace_audio.windows import LAGS


class Tracks:
    def __init__(self, chords: np.ndarray) -> None:
        """`chords` is (rows, LAGS, frames), as the stores hold them."""
        self._chords = _locked(chords.view())

    @classmethod
    def from_embeddings(cls, embeddings: np.ndarray) -> "Tracks":
        """From (rows, frames, width), or from the (frames, width) of a single row."""
        vectors = np.array(embeddings, np.float32, ndmin=3)
        norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
        if not np.isfinite(norms).all():
            raise InputError("the embeddings hold NaN or infinite values: cut off any such padding")
        if not norms.all():
            row, frame, _ = np.argwhere(norms == 0)[0]
            raise InputError(
                f"frame {frame} of row {row} is all zeros, which looks like padding and has no "
                "direction: cut each clip to its own length, and pass the clips one at a time"
            )
        units = vectors / norms
        chords = np.zeros((len(units), len(LAGS), units.shape[1]), np.float32)
        for i, k in enumerate(LAGS):
            chords[:, i, :-k] = np.linalg.norm(units[:, k:] - units[:, :-k], axis=-1)
        return cls(chords)

    def __len__(self) -> int:
        return len(self._chords)

    def lag(self, k: int) -> np.ndarray:
        """‖u[t+k] − u[t]‖, for k in LAGS."""
        return self._filled(self._chords[:, LAGS.index(k), :-k])

    def dt(self, k: int) -> np.ndarray:
        """F1[t+k] − F1[t]"""
        return self._filled(self.f1[:, k:] - self.f1[:, :-k])

    @cached_property
    def f1(self) -> np.ndarray:
        """‖u[t+1] − u[t]‖"""
        return _locked(np.ascontiguousarray(self.lag(1)))

    @cached_property
    def f2(self) -> np.ndarray:
        """F1[t+1] − F1[t]"""
        return self.dt(1)

    @cached_property
    def angle(self) -> np.ndarray:
        """Radians between successive steps, by the law of cosines; 0 beside a step of length 0."""
        a, b, c = self.f1[:, :-1], self.f1[:, 1:], self._chords[:, LAGS.index(2), :-2]
        product = 2 * a * b
        cosine = np.divide(c * c - a * a - b * b, product, np.ones_like(a), where=product > 0)
        return self._filled(np.arccos(cosine.clip(-1, 1, cosine), cosine))

    def _filled(self, track: np.ndarray) -> np.ndarray:
        return _locked(track if track.shape[-1] else np.zeros((len(self), 1), np.float32))


def _locked(array: np.ndarray) -> np.ndarray:
    """All statistics share the tracks, so none may change one in place."""
    array.flags.writeable = False
    return array
