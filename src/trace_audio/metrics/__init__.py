"""Detection metrics. A higher score means spoof. Rates are in percent, and AUC is in [0, 1].

FAR(t) = P(score > t | bona fide) and FRR(t) = P(score ≤ t | spoof). Ties are never split, so
all-equal scores give an EER of 50.
"""

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trace_audio.errors import InputError

MIN_SPEAKERS = 10  # fewer give too coarse a bootstrap


def eer(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    """(FAR + FRR) / 2 at the lowest threshold that minimises |FAR − FRR|."""
    return sorted_eer(*_sorted(bonafide, spoof))


def auc(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    """The chance that a spoof outscores a bona fide trial, a tie counting half."""
    return sorted_auc(*_sorted(bonafide, spoof))


def eer_threshold(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    """The EER's threshold, midway between the scores on its two sides."""
    genuine, fake = _sorted(bonafide, spoof)
    alarms, misses = _equal_errors(genuine, fake)
    passed = len(genuine) - alarms
    below = [*genuine[:passed][-1:], *fake[:misses][-1:]]
    above = [*genuine[passed:][:1], *fake[misses:][:1]]
    return (float(max(below or above)) + float(min(above or below))) / 2


def far(bonafide: ArrayLike, threshold: float) -> float:
    return 100 * float(np.mean(np.asarray(bonafide, float) > threshold))


def frr(spoof: ArrayLike, threshold: float) -> float:
    return 100 * float(np.mean(np.asarray(spoof, float) <= threshold))


def eer_interval(
    scores: np.ndarray, spoof: np.ndarray, speakers: np.ndarray, repeats: int
) -> tuple[float, float, str]:
    """A 95% percentile bootstrap, and what it resampled: speakers, or files within each class."""
    order = np.argsort(scores, kind="stable")
    classes = [order[~spoof[order]], order[spoof[order]]]
    names, speaker = np.unique(speakers.astype(str), return_inverse=True)
    by_speaker = "" not in names and all(len(set(speaker[c])) >= MIN_SPEAKERS for c in classes)
    genuine, fake = (scores[rows] for rows in classes)
    genuine_speaker, fake_speaker = (speaker[rows] for rows in classes)
    rng = np.random.default_rng(0)

    def draw(count: int) -> np.ndarray:
        return np.bincount(rng.integers(count, size=count), minlength=count)

    found: list[float] = []
    while len(found) < repeats:
        if by_speaker:
            times = draw(len(names))
            sample = genuine.repeat(times[genuine_speaker]), fake.repeat(times[fake_speaker])
        else:
            sample = genuine.repeat(draw(len(genuine))), fake.repeat(draw(len(fake)))
        if all(map(len, sample)):
            found.append(sorted_eer(*sample))
    low, high = np.percentile(found, [2.5, 97.5])
    return float(low), float(high), "speakers" if by_speaker else "files"


def sorted_eer(bonafide: np.ndarray, spoof: np.ndarray) -> float:
    alarms, misses = _equal_errors(bonafide, spoof)
    # One division, so that equal EERs are equal floats.
    return 50 * (alarms * len(spoof) + misses * len(bonafide)) / (len(bonafide) * len(spoof))


def sorted_auc(bonafide: np.ndarray, spoof: np.ndarray) -> float:
    beaten = (
        spoof.searchsorted(bonafide, "left").sum() + spoof.searchsorted(bonafide, "right").sum()
    )
    return 1 - float(beaten) / (2 * len(bonafide) * len(spoof))


def _sorted(bonafide: ArrayLike, spoof: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    genuine, fake = np.sort(np.ravel(bonafide)), np.sort(np.ravel(spoof))
    if not (len(genuine) and len(fake)):
        raise InputError("this metric needs both bona fide and spoof trials")
    if np.isnan(genuine[-1]) or np.isnan(fake[-1]):
        raise InputError("a score is NaN")
    common = np.result_type(genuine, fake)
    return genuine.astype(common, copy=False), fake.astype(common, copy=False)


def _equal_errors(bonafide: np.ndarray, spoof: np.ndarray) -> tuple[int, int]:
    """The counts of false alarms and misses at the EER. FAR − FRR only falls, so bisect it."""

    def errors(t: Any, side: Any = "right") -> tuple[int, int]:
        return len(bonafide) - int(bonafide.searchsorted(t, side)), int(spoof.searchsorted(t, side))

    def gap(counts: tuple[int, int]) -> int:
        return counts[0] * len(spoof) - counts[1] * len(bonafide)

    def crossed(t: Any) -> bool:
        return gap(errors(t)) <= 0

    i = bisect_left(bonafide, True, key=crossed)
    low = errors(bonafide[i - 1])[1] if i else 0
    high = errors(bonafide[i], "left")[1]
    j = bisect_left(spoof, True, low, high, key=crossed)
    first = spoof[j] if j < high else bonafide[i]
    return min(errors(first, "left"), errors(first), key=lambda counts: abs(gap(counts)))
