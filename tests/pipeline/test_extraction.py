"""Audio files to a store."""

import tracemalloc

import numpy as np
import pytest
import soundfile
from encoders.test_packed import DEVICES, chords_of, noise, plain
from tiny_models import DEPTH, save_tiny

from trace_audio.audio.clips import Clip, probe_file
from trace_audio.encoders.checkpoints import fetch
from trace_audio.errors import InputError
from trace_audio.pipeline import extraction as stage
from trace_audio.settings import EncoderSettings
from trace_audio.store import Store
from trace_audio.windows import MIN_SAMPLES, RATE, cuts, frame_count, stitch


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("model"), "wav2vec2")


def saved(folder, waves):
    clips = []
    for i, wave in enumerate(waves):
        soundfile.write(folder / f"{i}.wav", wave, RATE, "FLOAT")
        probe = probe_file(folder / f"{i}.wav")
        clips.append(Clip(f"clip {i}", folder / f"{i}.wav", probe.samples, probe.channels))
    return clips


def run(model, clips, path, device="cpu", batch_seconds=None, threads=1, **settings):
    settings = EncoderSettings(model=str(model), precision="fp32", **settings)
    stage.extract(
        clips,
        fetch(str(model)),
        settings,
        path,
        key="k",
        device=device,
        batch_seconds=batch_seconds,
        threads=threads,
    )
    return Store(path, "k")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("batch_seconds", [0.01, None])
def test_a_store_holds_every_window_of_every_channel(
    model, tmp_path, device, batch_seconds, monkeypatch
):
    monkeypatch.setattr(stage, "TASK_SAMPLES", RATE)
    monkeypatch.setattr(stage, "EARLY_SEGMENTS", 2)
    short, tiny, long, left, right = noise([9_000, MIN_SAMPLES, 70 * RATE + 7, 20_000, 20_000])
    clips = saved(tmp_path, [short, tiny, long, np.stack([left, right], axis=1)])
    store = run(model, clips, tmp_path / "0.zarr", device, batch_seconds, keep_layers=(2,))

    windows = [long[cut.start : cut.stop] for cut in cuts(len(long))]
    expected = plain(model, [short, tiny, *windows, left, right])
    assert store.ids == ["clip 0", "clip 1", "clip 2", "clip 3"]
    assert np.diff(store.offsets).tolist() == [part.shape[1] for part in expected]
    chords = np.concatenate([chords_of(part) for part in expected], axis=2)
    np.testing.assert_allclose(store.chords(), chords, atol=1e-4)
    embeddings = store.units(2) * store.norms(2)[:, None]
    np.testing.assert_allclose(embeddings, np.concatenate(expected, axis=1)[2], atol=3e-3)
    parts = np.split(store.chords(), store.offsets[1:-1], axis=2)[2:-2]
    steps = stitch(parts, len(long))[0, :, 0]
    assert steps.shape == (DEPTH + 1, frame_count(len(long))) and steps[:, :-1].min() > 0


def test_a_store_says_what_made_it_and_the_log_reads_well(model, tmp_path, capsys):
    store = run(model, saved(tmp_path, noise([2 * RATE])), tmp_path / "7.zarr", keep_layers="none")
    assert store.kept_layers == []
    assert store.made_with["checkpoint"] == fetch(str(model)).model_dump()
    assert store.made_with["settings"]["precision"] == "fp32"
    assert store.made_with["versions"]["numpy"] == np.__version__
    assert (store.made_with["device"], store.made_with["arithmetic"]) == ("cpu", "float32")
    log = capsys.readouterr().err
    assert log.startswith("7: 100% of 2 s of audio in ") and "\r" not in log


def test_batches_on_several_cores_give_the_same_store(model, tmp_path):
    clips = saved(tmp_path, noise([RATE + 999 * n for n in range(12, 0, -1)]))
    one, three = (run(model, clips, tmp_path / f"{n}.zarr", "cpu", 3, threads=n) for n in (1, 3))
    np.testing.assert_allclose(one.chords(), three.chords(), atol=1e-5)
    np.testing.assert_allclose(one.units(DEPTH), three.units(DEPTH), atol=1e-3)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_failure_names_the_file_and_leaves_no_store(model, tmp_path, threads):
    waves = noise([RATE] * 3)
    clips = saved(tmp_path, waves)
    waves[1][5] = np.inf
    soundfile.write(clips[1].path, waves[1], RATE, "FLOAT")
    with pytest.raises(InputError, match=r"1\.wav: .* NaN or infinite"):
        run(model, clips, tmp_path / "out" / "0.zarr", "cpu", 1, threads)
    clips[0].path.unlink()
    with pytest.raises(InputError, match=r"0\.wav: no such file"):
        run(model, clips, tmp_path / "out" / "0.zarr", "cpu", 1, threads)
    assert not list((tmp_path / "out").iterdir())


def test_decoding_holds_little_of_a_long_file_or_a_long_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "EARLY_SEGMENTS", 2)
    monkeypatch.setattr(stage, "TASK_SAMPLES", 10 * RATE)
    long, short = saved(tmp_path, [np.ones(n * RATE, np.float32) for n in (900, 5)])
    tracemalloc.start()
    count = sum(1 for _ in stage._decoded([long] + [short] * 200, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == len(cuts(long.samples)) + 200
    assert peak < 20e6  # of 120 MB decoded
