import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats
from slow_ways import WINDOWS, slow_statistics

from trace_audio import InputError, metrics, statistics
from trace_audio.methods.paper import fusion
from trace_audio.settings import FusionSettings
from trace_audio.tracks import Tracks


def walk(frames, seed=0, rows=1):
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(rows, frames, 16)) * rng.uniform(0.05, 1, (rows, frames, 1))
    return (3 + steps.cumsum(axis=1)).astype(np.float32)


@given(st.integers(2, 120), st.integers(0, 99))
@example(2, 0)
@example(3, 0)
@example(9, 0)
@example(10, 0)
def test_every_statistic_matches_its_formula(frames, seed):
    embeddings = walk(frames, seed, rows=2)
    found = statistics.compute(Tracks.from_embeddings(embeddings))
    assert len(found) >= 43
    for row in range(2):
        expected = slow_statistics(embeddings[row])
        assert {n: v[row] for n, v in found.items()} == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_a_clip_does_not_depend_on_its_neighbours():
    clips = [
        Tracks.from_embeddings(walk(n, i, rows=3))._chords for i, n in enumerate([9, 40, 9, 2])
    ]
    table = statistics.tabulate(clips, WINDOWS, {})
    for index, chords in enumerate(clips):
        for name, alone in statistics.compute(Tracks(chords)).items():
            np.testing.assert_allclose(table[name][index], alone, rtol=1e-6)


def test_a_still_trajectory_gives_zeros():
    found = statistics.compute(Tracks.from_embeddings(np.ones((30, 4))))
    assert {float(value[0]) for value in found.values()} == {0}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def mine(t): return t.f1.max()", "one number a row"),
        ("def mine(t): return t.f1[:, 0] * float('nan')", "not finite"),
        ("def mine(t): t.f1.sort(); return t.f1[:, 0]", "read-only"),
        ("def f1_rms(t): return t.f1[:, 0]", "taken"),
        ("def mine(t)", "fails to load"),
        ("x = 1", "no public function"),
    ],
)
def test_a_faulty_plugin_is_named(tmp_path, source, cause):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        plugins = statistics.load_plugins([tmp_path / "mine.py"])
        statistics.compute(Tracks.from_embeddings(walk(20)), plugins=plugins)


def test_fusion_orients_drops_constants_and_finds_the_best_sum():
    rng = np.random.default_rng(0)
    spoof = np.arange(400) % 2 == 1
    columns = {
        "up": rng.normal(size=400) + spoof,
        "down": 100 * (rng.normal(size=400) - spoof),
        "noise": rng.normal(size=400),
        "flat": np.full(400, 0.3),
    }
    singles = fusion.singles(columns, spoof)
    signs = {fit.terms[0].statistic: fit.terms[0].weight for fit in singles}
    assert signs.keys() == {"up", "down", "noise"}
    assert (signs["up"], signs["down"]) == (1, -1)

    z = [signs[name] * stats.zscore(columns[name]) for name in signs]
    sums = [a * z[0] + b * z[1] + (10 - a - b) * z[2] for a in range(11) for b in range(11 - a)]
    best = fusion.search(singles, columns, spoof, FusionSettings())
    fused = fusion.fuse(best.terms, columns)
    assert best.eer == min(metrics.eer(s[~spoof], s[spoof]) for s in sums)
    assert best.eer == metrics.eer(fused[~spoof], fused[spoof]) < min(fit.eer for fit in singles)


def test_constant_statistics_make_no_detector():
    from trace_audio.methods.paper.ablations import fit_variants

    with pytest.raises(InputError, match="constant"):
        fit_variants({"flat": np.ones((40, 3), np.float32)}, np.arange(40) < 20, FusionSettings())
