"""Detection metrics. A higher score means spoof. Rates are in percent, and AUC is in [0, 1].

FAR(t) = P(score > t | bona fide) and FRR(t) = P(score ≤ t | spoof). Ties are never split, so
all-equal scores give an EER of 50. The `sorted_` functions serve the fusion search and the
bootstrap, where scikit-learn's curves would take tens of times as long.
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
    """A 95% interval, and what its bootstrap resampled: speakers, or files within each class.

    Percentiles of a bootstrap collapse where errors are few. So this is Korn and Graubard's (1998)
    interval: Clopper and Pearson's, for as many independent trials as the bootstrap's variance
    implies, and never more than the files amount to.
    """
    from scipy.special import betaincinv, ndtri, stdtrit  # slow to import, and seldom needed

    order = np.argsort(scores, kind="stable")
    classes = [order[~spoof[order]], order[spoof[order]]]
    names, speaker = np.unique(speakers.astype(str), return_inverse=True)
    fewest = min(len(set(speaker[rows])) for rows in classes)
    by_speaker = "" not in names and fewest >= MIN_SPEAKERS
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
    rate, variance = sorted_eer(genuine, fake) / 100, np.var(found) / 100**2
    if by_speaker:  # a variance from few speakers is itself uncertain
        variance *= (stdtrit(fewest - 1, 0.975) / ndtri(0.975)) ** 2
    trials = 4 / (1 / len(genuine) + 1 / len(fake))  # of the mean of two rates
    if variance > 0 and 0 < rate < 1:
        trials = min(trials, rate * (1 - rate) / variance)
    wrong, right = rate * trials, (1 - rate) * trials
    low = betaincinv(wrong, right + 1, 0.025) if wrong else 0
    high = betaincinv(wrong + 1, right, 0.975) if right else 1
    return 100 * float(low), 100 * float(high), "speakers" if by_speaker else "files"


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
