"""The EER's interval, on normal scores whose true EER is known."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from trace_audio import metrics


def simulate(eer, files, speakers=0, runs=100, repeats=100):
    """The percent of runs that cover `eer`, and the mean width over a percentile bootstrap's."""
    rng = np.random.default_rng(0)
    spoof = np.arange(2 * files) >= files
    speaker = np.arange(2 * files) % files % (speakers or files)
    names = speaker if speakers else np.full(2 * files, "")
    share = (
        0.3 if speakers else 0
    )  # of each class's variance, that a speaker's files have in common
    covered, widths = 0, np.zeros(2)
    for _ in range(runs):
        common = rng.normal(size=(2, files))[spoof.astype(int), speaker]
        scores = share**0.5 * common + (1 - share) ** 0.5 * rng.normal(size=2 * files)
        scores += 2 * norm.isf(eer / 100) * spoof
        low, high, _ = metrics.eer_interval(scores, spoof, names, repeats)
        covered += low <= eer <= high
        if files == 1000:
            widths += high - low, percentile_width(scores, speakers, repeats, rng)
    return 100 * covered / runs, widths[0] / widths[1] if widths[1] else None


def percentile_width(scores, speakers, repeats, rng):
    classes, found = scores.reshape(2, -1, speakers or len(scores) // 2), []
    for _ in range(repeats):
        picks = rng.integers(classes.shape[2], size=(2, classes.shape[2]))
        found.append(
            metrics.eer(classes[0][:, picks[0]], classes[1][:, picks[0 if speakers else 1]])
        )
    return np.ptp(np.percentile(found, [2.5, 97.5]))


@pytest.mark.parametrize("files", [10, 31, 100, 1000])
@pytest.mark.parametrize("eer", [1, 10, 30])
def test_the_interval_covers_the_truth_and_stays_narrow(eer, files):
    coverage, width = simulate(eer, files)
    assert coverage >= 90
    assert files < 1000 or width <= 1.25


@pytest.mark.slow
@pytest.mark.parametrize(("files", "speakers"), [(100, 10), (1000, 10), (1000, 40)])
@pytest.mark.parametrize("eer", [1, 10, 30])
def test_the_interval_covers_the_truth_when_speakers_differ(eer, files, speakers):
    assert simulate(eer, files, speakers, runs=400)[0] >= 90


@pytest.mark.parametrize("speakers", [[""] * 40, np.arange(40) % 10])
def test_a_perfectly_separated_set_gets_the_exact_binomial_bound(speakers):
    scores, spoof = np.arange(40.0), np.arange(40) >= 20
    bound = 100 * binomtest(0, 40).proportion_ci().high
    found = metrics.eer_interval(scores, spoof, np.array(speakers), 50)[:2]
    assert found == pytest.approx((0, bound))
    found = metrics.eer_interval(-scores, spoof, np.array(speakers), 50)[:2]
    assert found == pytest.approx((100 - bound, 100))
