import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import cli
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score, roc_curve
from slow_ways import slow_eer

from trace_audio import InputError, metrics
from trace_audio.metrics.ratios import PRIOR, RatioMap
from trace_audio.metrics.weighted import Ranking

scores = st.lists(st.integers(0, 6) | st.floats(-3, 9, width=32), min_size=1, max_size=30)


@given(scores, scores)
def test_eer_and_auc_match_their_definitions(genuine, fake):
    assert metrics.eer(genuine, fake) == pytest.approx(slow_eer(genuine, fake))
    labels = [0] * len(genuine) + [1] * len(fake)
    assert metrics.auc(genuine, fake) == pytest.approx(roc_auc_score(labels, genuine + fake))


@given(scores, scores)
def test_the_threshold_gives_the_eer(genuine, fake):
    threshold = metrics.eer_threshold(genuine, fake)
    mean = (metrics.far(genuine, threshold) + metrics.frr(fake, threshold)) / 2
    assert mean == pytest.approx(metrics.eer(genuine, fake))


@given(scores, scores)
def test_costs_and_miss_rates_match_a_roc_curve(genuine, fake):
    labels = [0] * len(genuine) + [1] * len(fake)
    alarms, hits, _ = roc_curve(labels, genuine + fake, drop_intermediate=False)
    cost = (1 * 0.95 * alarms + 10 * 0.05 * (1 - hits)) / min(1 * 0.95, 10 * 0.05)
    assert metrics.min_dcf(genuine, fake) == pytest.approx(cost.min())
    for rate in (0, 5, 20, 100):
        missed = 100 * (1 - hits[alarms <= rate / 100].max())
        assert metrics.miss_rate(genuine, fake, rate) == pytest.approx(missed)
    chances = 1 / (1 + np.exp(-np.array(genuine + fake, float)))
    weights = [1 / len(genuine)] * len(genuine) + [1 / len(fake)] * len(fake)
    bits = log_loss(labels, chances, sample_weight=weights) / np.log(2)
    assert metrics.cllr(genuine, fake) == pytest.approx(bits)


def test_costs_on_a_worked_example():
    genuine, fake = np.log([1 / 7, 1 / 3, 1, 3]), np.log([1 / 3, 1, 7, 7, 15])
    # Bayes' threshold is a ratio of 1.9: it flags one genuine file, and misses two fakes.
    assert metrics.act_dcf(genuine, fake) == pytest.approx(1.9 / 4 + 2 / 5)
    assert metrics.min_dcf(genuine, fake) == pytest.approx(2 / 5)
    bits = np.log2(8 / 7 * 4 / 3 * 2 * 4) / 4, np.log2(4 * 2 * 8 / 7 * 8 / 7 * 16 / 15) / 5
    assert metrics.cllr(genuine, fake) == pytest.approx(np.mean(bits))
    assert metrics.ratio_metrics([0], [0]) == {"act_dcf": 1, "cllr": 1}
    assert metrics.act_dcf([np.log(1.9)], [np.log(1.9)]) == 1  # a tie passes as bona fide
    assert metrics.cllr([1000], [1000]) == pytest.approx(500 / np.log(2))


@given(scores, scores, st.randoms())
def test_a_weight_counts_as_so_many_trials(genuine, fake, random):
    classes = np.array(genuine, float), np.array(fake, float)
    weights = [np.array([1, *random.choices(range(4), k=len(c) - 1)]) for c in classes]
    ranking = Ranking(*classes)
    found = ranking.eer(*(w[order] for w, order in zip(weights, ranking.orders, strict=True)))
    assert found == pytest.approx(slow_eer(*map(list, map(np.repeat, classes, weights))))


def test_the_map_finds_the_true_ratios_whatever_the_sizes_of_the_classes():
    rng = np.random.default_rng(0)
    genuine, fake = rng.normal(500, 10, 4_000), rng.normal(520, 10, 40_000)
    at = np.array([500, 510, 520])
    found = RatioMap.fit(genuine, fake)(at)
    assert found == pytest.approx([-2, 0, 2], abs=0.08)
    labels = np.r_[np.zeros(len(genuine)), np.ones(len(fake))]
    weights = np.where(labels, PRIOR / len(fake), (1 - PRIOR) / len(genuine)) * len(labels)
    plain = LogisticRegression(alpha=1e-12).fit(
        np.r_[genuine, fake][:, None] - 510, labels, weights
    )
    odds = plain.decision_function(at[:, None] - 510)
    assert found == pytest.approx(odds + np.log(1.9), abs=0.02)


def test_the_map_is_modest_on_few_separable_scores_and_keeps_their_order():
    low, high = np.zeros(10), np.ones(10)
    sure = np.log(11) * np.array([-1, 1]) + np.log(1.9)  # odds of 11 to 1, less the prior's
    assert RatioMap.fit(low, high)([0, 1]) == pytest.approx(sure, abs=1e-4)
    for classes in ((high, low), (low, low)):
        ratios = RatioMap.fit(*classes)([0, 1])
        assert -0.2 < ratios[0] < ratios[1] < 0.2


def test_equal_scores_are_chance():
    assert (metrics.eer([1] * 3, [1] * 9), metrics.auc([1] * 3, [1] * 9)) == (50, 0.5)


@pytest.mark.parametrize(("fake", "cause"), [([], "both"), ([np.nan, 1], "NaN")])
def test_degenerate_input_is_refused(fake, cause):
    with pytest.raises(InputError, match=cause):
        metrics.eer([1.0], fake)


def test_intervals_widen_when_speakers_differ():
    rng = np.random.default_rng(0)
    speakers, spoof = np.arange(12).repeat(200), np.tile([False, True], 1200)
    values = rng.normal(size=2400) + spoof * rng.uniform(0, 3, 12)[speakers]
    low, high, unit = metrics.eer_interval(values, spoof, speakers, 300)
    narrow_low, narrow_high, few = metrics.eer_interval(values, spoof, speakers % 3, 300)
    eer = metrics.eer(values[~spoof], values[spoof])
    assert (unit, few) == ("speakers", "files")
    assert low < narrow_low < eer < narrow_high < high
    # The binomial standard error of the mean of two rates.
    expected = 2 * 1.96 * np.sqrt(eer * (100 - eer) / 2400)
    assert narrow_high - narrow_low == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize(
    ("files", "eer", "auc"),
    [
        (
            ["scores/ps_se_resnet34_w2v2.txt", "labels/PartialSpoof.LA.cm.eval.trl.txt"],
            5.669721,
            0.985162,
        ),
        (["scores/la19_softmax.txt"], 5.057773, 0.985349),
        (["scores/la19_softmax.txt", "labels/ASVspoof2019.LA.cm.eval.trl.txt"], 5.057773, 0.985349),
    ],
)
def test_published_score_files(shared, files, eer, auc):
    found = json.loads(cli("eval", *files, "--json", cwd=shared).stdout)
    expected = {"eer": eer, "auc": auc, "n_bonafide": 7355, "n_spoof": 63882}
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def test_missing_scores_give_no_result(shared):
    files = "scores/ps_lcnn_net_lpc.txt", "labels/PartialSpoof.LA.cm.eval.trl.txt"
    done = cli("eval", *files, cwd=shared, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "7,560 trials" in done.stderr
