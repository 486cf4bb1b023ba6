"""Ridge regression in closed form, from running sums whose size does not grow with the data."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import scipy
from pydantic import FiniteFloat, model_validator

from trace_audio.settings import Settings

_BATCH = 4096  # rows summed at once: a product over one clip's rows would be bound by memory


class Linear(Settings):
    """An affine map as a detector file holds it: a row per output, its offset first."""

    rows: tuple[tuple[FiniteFloat, ...], ...]

    @model_validator(mode="after")
    def _is_a_matrix(self) -> Self:
        if len(set(map(len, self.rows))) != 1:
            raise ValueError("rows must be of one length")
        return self

    @classmethod
    def mean_of(cls, weights: Sequence[np.ndarray], **fields: Any) -> Self:
        rows = np.mean(weights, axis=0).T
        return cls(rows=tuple(tuple(float(f"{v:.5g}") for v in row) for row in rows), **fields)

    @property
    def weights(self) -> np.ndarray:
        return np.array(self.rows, np.float32).T


def apply(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(1 + inputs, outputs) weights on (frames, inputs) give (frames, outputs)."""
    return inputs @ weights[1:] + weights[0]


class Sums:
    """XᵀX and XᵀY over the rows added so far, where X starts with a column of ones."""

    def __init__(self) -> None:
        self._pending: list[tuple[np.ndarray, np.ndarray]] = []
        self._xx = self._xy = np.zeros(())

    def add(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        self._pending.append((inputs, targets))
        if sum(len(rows) for rows, _ in self._pending) >= _BATCH:
            self.totals()

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        if self._pending:
            x, y = (np.concatenate(parts) for parts in zip(*self._pending, strict=True))
            x = np.column_stack([np.ones(len(x), x.dtype), x])
            self._xx, self._xy = self._xx + (x.T @ x), self._xy + (x.T @ y)
            self._pending = []
        return self._xx, self._xy


def ridge(sums: Iterable[Sums], shrinkage: float) -> np.ndarray:
    """Weights whose outputs have mean 0 and variance 1 on the summed rows.

    Each input's variance is raised by `shrinkage` × inputs ÷ rows of itself, so that the less data
    there is, the less the correlations between inputs are trusted.
    """
    xx, xy = (np.asarray(sum(p), np.float64) for p in zip(*(s.totals() for s in sums), strict=True))
    rows = xx[0, 0]
    mean = xx[0, 1:] / rows
    covariance = xx[1:, 1:] / rows - np.outer(mean, mean)
    with_targets = (xy[1:] - np.outer(mean, xy[0])) / rows
    variance = covariance.diagonal()
    # The second term covers the rounding of single-precision products.
    penalty = shrinkage * len(mean) / rows * variance + 1e-4 * (variance + mean**2).mean()
    factor = scipy.linalg.cho_factor(covariance + np.diag(penalty), overwrite_a=True)
    weights = scipy.linalg.cho_solve(factor, with_targets)
    weights /= np.sqrt(np.abs((covariance @ weights * weights).sum(axis=0))) + 1e-12
    return np.vstack([-mean @ weights, weights]).astype(np.float32)
