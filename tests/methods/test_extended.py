from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
import pytest
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import Ridge

from trace_audio.augment.splice import splice
from trace_audio.errors import InputError
from trace_audio.methods.extended import EDITS, Cues, fit, fitting, layers
from trace_audio.methods.extended.linear import Sums, apply, ridge
from trace_audio.methods.extended.probes import marks
from trace_audio.methods.extended.rates import Rarity, hours, peaks
from trace_audio.methods.extended.signals import signals
from trace_audio.methods.extended.tracks import LONGEST, SHORTEST, stretches
from trace_audio.methods.inputs import Example, View, Window
from trace_audio.windows import FIELD, HOP, RATE, frame_count


@cache
def phrases(voice: str) -> list[np.ndarray]:
    paths = sorted((files("trace_audio") / "inserts" / voice).iterdir(), key=str)
    return [soundfile.read(path, dtype="float32")[0] for path in paths]


def window(samples: np.ndarray) -> Window:
    """With a stand-in encoder of one block, whose embedding is the log spectrum below 2 kHz."""
    pieces = sliding_window_view(samples / (samples.std() or 1), FIELD)[::HOP]
    spectrum = np.log(np.abs(np.fft.rfft(pieces * np.hanning(FIELD)))[:, :50] + 0.1)
    units = (spectrum / np.linalg.norm(spectrum, axis=1, keepdims=True)).astype(np.float16)
    view = View("hubert", 1, {0: units, 1: units}, np.zeros((2, 4, len(units)), np.float32))
    return Window(samples, {"toy": view})


def edited(number: int) -> tuple[np.ndarray, tuple[float, float]]:
    host, donor = phrases("john")[number], phrases("ljspeech")[number]
    return splice(host, donor, np.random.default_rng(number), crossfade=0.01)


def example(samples: np.ndarray, source: int, span=None) -> Example:
    return Example(
        dataset="reference",
        reference=True,
        copy="synthetic" if span else None,
        speaker="john",
        source=str(source),
        seconds=len(samples) / RATE,
        spoof=bool(span),
        spans=(span,) if span else (),
        load=lambda: window(samples),
    )


@pytest.fixture(scope="module")
def examples() -> list[Example]:
    """One speaker. Phrases from 21 on are kept for testing."""
    genuine = [example(phrases("john")[n], n) for n in range(21)]
    return genuine + [example(edited(n)[0], n, edited(n)[1]) for n in range(21)]


@pytest.fixture(scope="module")
def cues(examples) -> Cues:
    return fit(examples)[0]


@pytest.mark.parametrize("number", [21, 22, 23])
def test_another_voice_is_found_and_located_in_unseen_speech(cues, number):
    audio, (start, end) = edited(number)
    evidence = cues.evidence(window(audio))
    assert evidence.shape == (len(cues.names), frame_count(len(audio)))
    assert cues.score(evidence) > cues.score(cues.evidence(window(phrases("john")[number])))
    assert start <= cues.frames(evidence).argmax() * HOP / RATE + 0.05 <= end + 0.1
    (span,) = cues.spans(evidence, cues.alarm(evidence).max() - 0.01)
    assert start - 0.25 < span.start < span.end < end + 0.25


def test_an_alarm_at_a_seam_widens_to_its_insert_and_a_lone_one_does_not(cues):
    cues = cues.model_copy(update={"fused": Rarity(heights=(-9,), evidence=(-9,), decade=1)})
    evidence = np.full((5, 500), -3.0)
    insert, click = cues.names.index("insert"), cues.names.index("click")
    evidence[insert, 100:140] = evidence[insert, 200:240] = -0.5
    evidence[click, [140, 400]] = 2.5, 1.5
    assert cues.spans(evidence, 0) == [
        (2.0, pytest.approx(2.82), "click", 2.0),
        (8.0, pytest.approx(8.02), "click", 1.0),
    ]


def test_cues_survive_json_and_ignore_gain(cues):
    audio = edited(21)[0]
    again = Cues.model_validate_json(cues.model_dump_json())
    assert again.evidence(window(audio / 8)) == pytest.approx(cues.evidence(window(audio)))


@pytest.mark.parametrize("samples", [FIELD + HOP, RATE, 30 * RATE])
def test_silence_of_any_length_raises_no_alarm(cues, samples):
    evidence = cues.evidence(window(np.zeros(samples, np.float32)))
    assert np.isfinite(evidence).all()
    assert cues.spans(evidence, -np.log10(2)) == []


def test_a_fake_without_times_is_still_scored(examples):
    unplaced = replace(examples[-1], dataset="dev", reference=False, copy=None, spans=None)
    scores = fit([*examples, unplaced])[1]
    assert scores[-1] == scores[-2]
    assert np.isfinite(scores).all()


def test_examples_beyond_the_budget_are_never_read(examples, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_SECONDS", 40)
    read = set()
    watched = [
        replace(e, load=lambda e=e, i=i: (read.add(i), e.load())[1]) for i, e in enumerate(examples)
    ]
    scores = fit(watched)[1]
    assert set(np.flatnonzero(np.isfinite(scores))) == read
    assert 80 <= sum(examples[i].seconds for i in read) < 90


def test_one_long_recording_is_held_out_window_by_window(examples):
    scores = fit([replace(e, source="interview") for e in examples])[1]
    assert np.median(scores[21:]) > np.quantile(scores[:21], 0.9)


def test_too_little_to_fit_on_is_refused(examples):
    with pytest.raises(InputError, match="at least 60 s"):
        fit(examples[10:])
    with pytest.raises(InputError, match="too few edits"):
        fit(examples[:22])


def test_layers_follow_the_depth():
    assert layers("wav2vec2", 12) == (3, 5, 7, 11)
    assert layers("wavlm", 24) == (6, 10, 14, 22)
    assert layers("whisper", 6) == (0, 1, 2, 4)
    assert layers("hubert", 1) == (0, 1)


def test_every_channel_that_is_edited_also_has_an_unedited_copy():
    unedited = {copy.channel for copy in EDITS if not copy.donors}
    assert {copy.channel for copy in EDITS} == unedited | {None}


def test_ridge_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(5000, 6)) @ rng.normal(size=(6, 6)) + 1
    targets = inputs[:, :2] + rng.normal(size=(5000, 2))
    sums = [Sums(), Sums()]
    for index, rows in enumerate(np.array_split(np.arange(5000), 7)):
        sums[index % 2].add(inputs[rows], targets[rows])
    scaled = inputs / inputs.std(axis=0)
    expected = Ridge(alpha=100 * 6).fit(scaled, targets).predict(scaled)
    expected = (expected - expected.mean(axis=0)) / expected.std(axis=0)
    assert apply(ridge(sums, 100), inputs) == pytest.approx(expected, abs=2e-3)


def test_an_edit_has_no_seam_at_the_windows_edge():
    marked = marks([(-1.0, 0.51)], 50)
    assert not marked["start"].any()
    assert marked["end"].argmax() == 25
    assert marked["inside"].tolist() == [1] * 25 + [0] * 25


def test_stretches_agree_with_a_slow_search():
    start, end, inside = np.random.default_rng(0).normal(size=(3, 200))
    candidates = [
        (start[a] + end[b] + inside[a:b].mean() * min(1, (b - a) / 25) ** 0.5, a, b)
        for a in range(200)
        for b in range(a + SHORTEST, min(a + LONGEST + 1, 200))
    ]
    expected, taken = np.zeros(200), []
    for score, a, b in sorted(candidates, reverse=True):
        if score > 0 and all(a >= last + 3 or b <= first - 3 for first, last in taken):
            expected[a:b] = score
            taken.append((a, b))
    assert stretches(start, end, inside) == pytest.approx(expected)


@pytest.mark.parametrize("per_hour", [300, 30, 3])
def test_rates_hold_on_fresh_noise(per_hour):
    rng = np.random.default_rng(0)
    rarity = Rarity.of([rng.exponential(size=360_000)], 0.1)
    fresh = rarity(rng.exponential(size=3_600_000))
    counted = (peaks(fresh) > -np.log10(per_hour)).sum() / hours(len(fresh))
    assert counted == pytest.approx(per_hour, rel=0.4)


def hiss() -> tuple[np.ndarray, np.ndarray]:
    """Five seconds of 16-bit bursts of noise, in full band and with the top of the band empty."""
    time = np.arange(5 * RATE) / RATE
    full = np.random.default_rng(0).normal(0, 0.1, len(time)) * (0.002 + np.sin(9 * time) ** 4)
    narrow = soxr.resample(soxr.resample(full, RATE, 48_000), 48_000, RATE)
    return np.round(full * 2**15) / 2**15, np.round(narrow * 2**15) / 2**15


@pytest.mark.parametrize("order", [1, -1], ids=["narrow insert", "full insert"])
def test_bandwidth_marks_the_insert_and_not_the_host(order):
    host, donor = hiss()[::order]
    assert signals(host).bandwidth.max() < 6
    host[2 * RATE : 3 * RATE] = donor[2 * RATE : 3 * RATE]
    track = signals(host).bandwidth
    assert np.median(track[100:150]) > 15
    assert np.delete(track, range(90, 160)).max() < 6


def test_a_hard_cut_clicks_but_digital_silence_and_clipping_do_not():
    audio = hiss()[1]
    cut = np.delete(audio, range(round(2.25 * RATE), round(2.95 * RATE)))
    assert signals(cut).click.max() > 1.5
    assert signals(cut).click.argmax() == pytest.approx(2.25 * 50, abs=2)
    muted = np.insert(audio, round(2.25 * RATE), np.zeros(RATE))
    clipped = np.minimum(audio, 0.8 * audio.max())
    assert max(signals(x).click.max() for x in (audio, muted, clipped)) < 0.8
