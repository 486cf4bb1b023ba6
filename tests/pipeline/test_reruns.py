"""What each kind of change redoes. `project` has been moved, so each test covers that too."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from project import ODD, REPO, SPEECH

from trace_audio import InputError
from trace_audio.results import Results


@pytest.fixture
def checkout(project, tmp_path):
    """Options that run the project on a copy of this repository."""
    copy = tmp_path / "checkout"
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(REPO / name, copy / name, ignore=shutil.ignore_patterns("demo"))
    shutil.copy(REPO / "Snakefile", copy)
    return copy, {"env": os.environ | {"PYTHONPATH": str(copy / "src")}}


def test_batch_size_device_and_a_fresh_checkout_redo_nothing(project, checkout):
    copy, options = checkout
    assert "extract" not in project.jobs(**options)  # the report names the new place
    project.configure(batch_seconds=3, device="cpu")
    for path in [
        *copy.rglob("*"),
        *project.folder.glob("[admt]*/*"),
        *project.folder.glob("*.csv"),
    ]:
        path.touch()
    assert not project.jobs(**options)


def test_editing_a_statistic_reruns_stage_2_alone(project, checkout):
    copy, options = checkout
    source = copy / "src/trace_audio/statistics/trajectory.py"
    source.write_text(source.read_text().replace('"f1_rms": f1.rms', '"f1_rms": 2 * f1.rms'))
    path = project.results / "statistics/dev/tiny.parquet"
    before = pd.read_parquet(path)["f1_rms"]
    jobs = project.jobs(**options)
    assert set(jobs) == {"statistics", "calibrate_paper", "ablate", "score", "report"}
    assert pd.read_parquet(path)["f1_rms"].equals(2 * before)


def test_a_plugin_is_a_column_and_its_edits_are_noticed(project):
    plugin, target = project.folder / "mine.py", "results/statistics/dev/tiny.parquet"
    project.configure(statistics={"plugins": ["mine.py"]})
    for factor in (1, 3):
        plugin.write_text(f"def mine(tracks):\n    return {factor} * tracks.f1.max(axis=-1)\n")
        assert project.jobs(target) == {"statistics": 1}
        table = pd.read_parquet(project.folder / target)
        np.testing.assert_allclose(table["mine"], factor * table["f1_max"])


@pytest.mark.parametrize(
    ("changes", "first"),
    [({"statistics": {"windows": [7]}}, {"statistics"}), ({"fusion": {"terms": 2}}, set())],
)
def test_new_settings_rerun_stage_2_alone(project, changes, first):
    project.configure(**changes)
    assert set(project.jobs("-n")) == first | {"calibrate_paper", "ablate", "score", "report"}


def test_corrected_calibration_labels_refit_the_detector(project):
    project.edit_manifest("dev", lambda m: m.assign(label=m["label"].where(m.index > 0, "spoof")))
    assert set(project.jobs("-n")) == {"calibrate_paper", "ablate", "score", "report"}


def test_scrambled_test_labels_leave_the_detector_unchanged(project):
    detector, before = project.results / "detectors/paper.json", project.table()
    project.run("--forcerun", "calibrate_paper", "--until", "calibrate_paper")
    fitted = detector.read_text()
    project.edit_manifest("test", lambda m: m.assign(path=np.roll(m["path"], 1), spans=""))
    assert "extract" not in project.jobs("--forcerun", "calibrate_paper")
    assert detector.read_text() == fitted
    assert project.table()["auc"][3] == pytest.approx(1 - before["auc"][3])


def test_a_new_encoder_or_dataset_extracts_only_itself(project):
    shards, config = len(project.stores()), project.config
    project.configure(encoders=config["encoders"] | {"new": {"model": "model", "keep_layers": [1]}})
    assert project.jobs("-n")["extract"] == shards
    (project.folder / "more").mkdir()
    shutil.copy(SPEECH[-1], project.folder / "more")
    added = {"more": {"format": "folder", "root": "more", "label": "bonafide"}}
    project.configure(encoders=config["encoders"], datasets=config["datasets"] | added)
    assert project.jobs("-n")["extract"] == 1


def test_replaced_audio_redoes_its_shard_and_prune_clears_the_old_one(project):
    project.run("-n")
    before, path = project.stores(), project.folder / "audio/test-0-bonafide.wav"
    assert len(before) >= 4
    status = path.stat()
    soundfile.write(path, soundfile.read(path)[0][::-1], 16_000)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # the same size and time
    assert project.jobs("--until", "extract") == {"extract": 1}
    assert before.items() < project.stores().items()
    project.run("prune")
    assert (
        len(project.stores()) == len(before) == len(before.items() & project.stores().items()) + 1
    )


def test_added_audio_redoes_its_shard(project):
    soundfile.write(project.folder / "new.wav", soundfile.read(SPEECH[-1])[0][:4000], 16_000)
    project.edit_manifest("test", lambda m: pd.concat([m, m[:1].assign(path="new.wav")]))
    assert project.jobs("-n")["extract"] == 1


def test_moved_audio_results_and_model_redo_no_extraction(project, tmp_path):
    for name in ("audio", "results", "model"):
        (project.folder / name).rename(tmp_path / name)
    for name in ("dev", "test"):
        project.edit_manifest(name, lambda m: m.assign(path=f"{tmp_path}/" + m["path"]))
    project.configure(results=str(tmp_path / "results"), encoders={"tiny": {"model": "../model"}})
    jobs = project.jobs("-n")
    assert "report" in jobs
    assert "extract" not in jobs


def test_a_lost_chunk_is_extracted_again_and_forcing_redoes_nothing_whole(project):
    before = project.stores()
    damaged = next(store for store in before if ODD in store.parts)
    next(f for f in (project.results / damaged / "chords/c").rglob("*") if f.is_file()).unlink()
    assert "is damaged" in project.run("--forceall", "--until", "extract").stderr
    assert [store for store, time in project.stores().items() if time != before[store]] == [damaged]


def test_a_store_of_other_weights_is_never_read(project):
    (card,) = project.results.glob("models/*.json")
    results = Results(project.results)
    card.write_text(card.read_text().replace(results.checkpoint("tiny").weights, "0" * 64))
    with pytest.raises(InputError, match="other weights"):
        next(results.layer_chords("dev", "tiny", 0))
