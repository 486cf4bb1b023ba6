import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import cli
from sklearn.metrics import roc_auc_score
from slow_ways import slow_eer

from trace_audio import InputError, metrics
from trace_audio.metrics import localisation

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


def test_frame_metrics_on_a_worked_example():
    fake = np.r_[localisation.frame_labels([(0.16, 0.2)], 10), np.zeros(6, bool)]
    assert np.flatnonzero(fake).tolist() == [8, 9]
    values = np.array([0] * 8 + [5, 1] + [2] + [0] * 5, float)
    found = localisation.measure(values, fake, values > 1.5, np.array([10, 6]))
    assert found == pytest.approx(
        {"frame_eer_20ms": 100 / 28, "frame_eer_160ms": 0, "span_precision": 50, "span_recall": 50}
    )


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
    assert found == pytest.approx(expected, abs=1e-6)


def test_missing_scores_give_no_result(shared):
    files = "scores/ps_lcnn_net_lpc.txt", "labels/PartialSpoof.LA.cm.eval.trl.txt"
    done = cli("eval", *files, cwd=shared, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "7,560 trials" in done.stderr
