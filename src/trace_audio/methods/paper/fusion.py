"""Orient, standardise and fuse the statistics of one layer, on the calibration set alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise

import numpy as np
from pydantic import Field, FiniteFloat

from trace_audio import metrics
from trace_audio.settings import FusionSettings, Settings

Columns = Mapping[str, np.ndarray]  # statistic -> one value a clip
CANDIDATES_AT_ONCE = 16


class Term(Settings):
    """weight × (statistic − mean) / std. The weight's sign is the statistic's orientation."""

    statistic: str
    mean: FiniteFloat
    std: FiniteFloat = Field(gt=0)
    weight: FiniteFloat


Terms = tuple[Term, ...]


@dataclass(frozen=True)
class Fit:
    terms: Terms
    eer: float
    auc: float

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better."""
        return self.eer, -self.auc


def fuse(terms: Terms, columns: Columns) -> np.ndarray:
    parts = [t.weight * (columns[t.statistic].astype(float) - t.mean) / t.std for t in terms]
    return np.sum(parts, axis=0)


def singles(columns: Columns, spoof: np.ndarray) -> list[Fit]:
    """Each statistic on its own, oriented by the class means. Constant ones are left out."""
    fits = []
    for name, column in columns.items():
        values = column.astype(float)
        mean, std = values.mean(), values.std()
        if std <= 1e-6 * abs(mean):  # below that, float32 rounding is all that varies
            continue
        sign = 1 if values[spoof].mean() >= values[~spoof].mean() else -1
        term = Term(statistic=name, mean=mean, std=std, weight=sign)
        genuine, fake = np.sort(sign * column[~spoof]), np.sort(sign * column[spoof])
        fits.append(
            Fit((term,), metrics.sorted_eer(genuine, fake), metrics.sorted_auc(genuine, fake))
        )
    return fits


def search(fits: list[Fit], columns: Columns, spoof: np.ndarray, settings: FusionSettings) -> Fit:
    """The best weighted sum of the `singles` with the highest AUC."""
    pool = [fit.terms[0] for fit in sorted(fits, key=lambda fit: -fit.auc)[: settings.pool]]
    z = np.array([fuse((term,), columns) for term in pool], np.float32)
    grid = weight_grid(len(pool), settings.terms, settings.steps)
    best, eer, auc = best_weights(grid, z[:, ~spoof], z[:, spoof])
    terms = tuple(
        term.model_copy(update={"weight": term.weight * round(float(weight), 6)})
        for term, weight in zip(pool, grid[best], strict=True)
        if weight
    )
    return Fit(terms, eer, auc)


@cache
def weight_grid(pool: int, terms: int, steps: int) -> np.ndarray:
    """(candidates, pool): each way to share `steps` among up to `terms`, fewest terms first."""
    rows = []
    for count in range(1, terms + 1):
        for chosen in combinations(range(pool), count):
            for splits in combinations(range(1, steps), count - 1):
                row = np.zeros(pool, np.float32)
                row[list(chosen)] = [(b - a) / steps for a, b in pairwise((0, *splits, steps))]
                rows.append(row)
    return np.array(rows)


def best_weights(
    grid: np.ndarray, bonafide: np.ndarray, spoof: np.ndarray
) -> tuple[int, float, float]:
    """The row of `grid` with the lowest EER, then the highest AUC, then the lowest index.

    `bonafide` and `spoof` are (pool, clips). Returns that index with its EER and AUC.
    """
    bonafide, spoof = np.ascontiguousarray(bonafide), np.ascontiguousarray(spoof)
    best = (np.inf, 0.0, 0)
    for start in range(0, len(grid), CANDIDATES_AT_ONCE):
        weights = grid[start : start + CANDIDATES_AT_ONCE]
        genuine_sums, fake_sums = np.sort(weights @ bonafide), weights @ spoof
        for index, (genuine, fake) in enumerate(zip(genuine_sums, fake_sums, strict=True), start):
            fake.sort()
            eer = metrics.sorted_eer(genuine, fake)
            if eer <= best[0]:
                best = min(best, (eer, -metrics.sorted_auc(genuine, fake), index))
    return best[2], best[0], -best[1]
