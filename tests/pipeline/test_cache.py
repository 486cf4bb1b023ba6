"""Results folders that share their stores."""

import errno
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
from filelock import FileLock
from project import COMMAND, ODD, Project
from tiny_models import save_tiny

from trace_audio import InputError
from trace_audio.encoders import checkpoints
from trace_audio.pipeline.cache import Cache
from trace_audio.pipeline.steps import extract, prune, render
from trace_audio.results import Results
from trace_audio.store import is_whole

OTHER = {"tiny": {"model": "model", "keep_layers": [1]}}


@pytest.fixture
def cache(project, tmp_path):
    project.configure(cache=str(tmp_path / "cache"))
    return tmp_path / "cache"


def held(cache):
    files = cache.glob("stores/*/*.zarr/zarr.json")
    return {file.parent.name: file.stat().st_mtime_ns for file in files}


def second(project, **changes):
    """A new results folder for the same audio, under other names."""
    folder = project.folder.with_name("second")
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns("results"))
    other, sets = Project(folder), project.config["datasets"]
    names = {"datasets": {"a": sets["dev"], "b": sets[ODD]}, "calibrate_on": ["a"]}
    other.configure(**names | {"encoders": {"mine": {"model": "model"}}} | changes)
    return other


def pruned(project, **changes):
    project.configure(**changes)
    project.plan()
    with chdir(project.folder):
        results = Results(Path("results"))
        shutil.copy(results.plan_file, results.prune_file)
        prune.run(results, 1)


@pytest.mark.parametrize("other_disk", [False, True])
def test_adding_a_cache_moves_the_stores_and_runs_nothing(project, cache, other_disk, monkeypatch):
    before, rename = project.stores(), Path.rename

    def across(source, target):
        if not source.is_relative_to(cache):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    if other_disk:
        monkeypatch.setattr(Path, "rename", across)
    assert not project.plan(dry_run=True)
    assert not cache.exists()
    assert not project.plan()
    assert project.stores() == before
    assert held(cache) == {store.name: time for store, time in before.items()}
    assert all((project.results / store).is_symlink() for store in before)
    project.configure(cache=None)
    assert not project.plan()


def test_a_full_cache_disk_loses_no_store(project, cache, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = project.stores()
    monkeypatch.setattr(Path, "rename", full)
    with pytest.raises(OSError, match="No space"):
        project.plan()
    assert project.stores() == before
    assert all(is_whole(project.results / store) for store in before)
    assert not list(cache.rglob("*.zarr"))


def test_another_folder_extracts_nothing_and_scores_alike(finished, project, cache):
    project.plan()
    other, before = second(project), held(cache)
    assert "extract" not in other.plan(dry_run=True)
    assert "extract" not in {job[0] for job in other.catch_up()}
    assert held(cache) == before
    assert other.table()["auc"].equals(finished.table()["auc"])


def test_another_precision_is_not_served(project, cache):
    project.plan()
    other = second(project, encoders={"mine": {"model": "model", "precision": "int8"}})
    assert other.plan()["extract"] == len(held(cache))


def test_a_hub_name_is_served_only_with_the_same_weights(project, cache, monkeypatch):
    today = checkpoints.fetch(str(project.folder / "model"))
    tomorrow = checkpoints.fetch(str(save_tiny(project.folder / "new", "wav2vec2", seed=1)))
    monkeypatch.setattr(checkpoints, "fetch", lambda *_: today)
    project.configure(encoders={"hub": {"model": "some/name"}})
    project.catch_up()
    other = second(project, encoders={"mine": {"model": "some/name"}})
    assert "extract" not in other.plan()
    other.forget_results()
    monkeypatch.setattr(checkpoints, "fetch", lambda *_: tomorrow)
    assert other.plan()["extract"] == len(held(cache))


def test_a_store_goes_with_its_last_user(project, cache):
    project.plan()
    other, before = second(project), held(cache)
    other.plan()
    pruned(project, encoders=OTHER)
    assert not project.stores()
    assert held(cache) == before
    other.configure(encoders={"renamed": OTHER["tiny"]})
    pruned(other)  # which leaves alone an encoder that its config does not name
    assert held(cache) == before
    shutil.rmtree(other.results / "embeddings/a/mine")
    pruned(other)
    assert held(cache).keys() == {store.name for store in other.stores()} < before.keys()


@pytest.mark.parametrize("shared", [False, True])
def test_a_saved_detectors_own_stores_go_with_its_entry(project, tmp_path, shared):
    shutil.copy(project.results / "detectors/paper.json", project.folder / "saved.json")
    project.configure(
        cache=str(tmp_path / "cache") if shared else None,
        datasets={ODD: project.config["datasets"][ODD]},
        calibrate_on=None,
        encoders=None,
        methods={"saved": {"type": "detector", "path": "saved.json"}},
    )
    unnamed = project.stores()
    project.catch_up()
    pruned(project)
    (brought,) = project.results.glob("embeddings/*/saved~*")
    assert list(brought.glob("*.zarr/zarr.json"))
    ids = Results(project.results).manifest(ODD)["id"]
    (project.folder / "theirs.txt").write_text("".join(f"{name} 0.5\n" for name in ids))
    pruned(project, methods={"theirs": {"type": "scores", "files": {ODD: "theirs.txt"}}})
    assert not list(brought.iterdir())
    assert project.stores() == unnamed
    assert held(tmp_path / "cache").keys() <= {store.name for store in unnamed}


@pytest.mark.parametrize("event", ["moved", "replaced", "copied"])
def test_prune_keeps_what_a_folder_out_of_sight_may_use(project, cache, event, capsys):
    project.plan()
    before, away = held(cache), Project(project.folder.with_name("away"))
    shutil.copytree(project.folder, away.folder, symlinks=True)
    if event == "replaced":
        project.forget_results()
    elif event == "moved":
        shutil.rmtree(project.folder)
        project = second(away)
    else:
        away.plan()
    pruned(project, encoders=OTHER)
    assert held(cache) == before
    assert len(away.stores()) == len(before)
    if event != "copied":
        claims = (
            capsys.readouterr().out.rpartition("delete ")[2].removesuffix(" and prune again.\n")
        )
        shutil.rmtree(claims)
        pruned(project)
        assert not held(cache)


def test_prune_keeps_a_locked_store_and_any_that_it_did_not_put_there(project, cache):
    project.plan()
    busy, changed, *_ = sorted(cache.glob("stores/*/*.zarr"))
    (changed / "notes.txt").touch()
    shutil.copytree(busy, busy.with_name("my-copy.zarr"))
    with FileLock(busy.with_suffix(".lock")):
        pruned(project, encoders=OTHER)
    assert held(cache).keys() == {busy.name, "my-copy.zarr"}
    assert (changed / "notes.txt").exists()
    shutil.rmtree(cache / "users")
    pruned(project)
    assert is_whole(busy)


def test_a_run_claims_rendered_audios_store_before_it_knows_its_name(project, cache):
    project.edit_manifest("test", lambda m: m[:2])
    noisy = {"format": "manifest", "path": "test.csv", "channel": {"noise_snr_db": 20}}
    sets = project.config["datasets"]
    project.configure(datasets=sets | {"n": noisy})

    def store_of(project, dataset):
        results = Results(project.results)
        (shard,), ((encoder, recipe),) = results.plan.shards[dataset], results.plan.recipes.items()
        render.run(results, 1, dataset, shard)
        extract.run(results, 1, dataset, encoder, shard, recipe)
        return results.store(dataset, encoder, shard, recipe).resolve()

    project.plan()
    store = store_of(project, "n")
    made = held(cache)[store.name]
    other = second(project, datasets={"a": sets["dev"], "noisy": noisy})
    other.plan()
    pruned(project, encoders=OTHER)
    assert store_of(other, "noisy") == store
    assert held(cache)[store.name] == made


def test_a_damaged_store_is_mended_in_the_cache_and_a_new_cache_takes_copies(project, cache):
    project.plan()
    store = next(cache.glob("stores/*/*.zarr"))
    next(f for f in (store / "chords/c").rglob("*") if f.is_file()).unlink()
    assert [job[0] for job in project.catch_up()].count("extract") == 1
    assert is_whole(store)
    project.configure(cache=str(cache.with_name("new")))
    assert "extract" not in project.plan()
    assert held(cache.with_name("new")) == held(cache)


def test_where_locks_fail_the_first_store_to_be_finished_stays(finished, project, cache):
    store = project.results / next(iter(project.stores()))
    source, shared = (
        finished.results / store.relative_to(project.results),
        Cache(cache, Results(project.results)),
    )
    shutil.rmtree(store)

    def make_second(work):
        shutil.copytree(source, shared.place(store, "weights"))
        (shutil.copytree(source, work) / "late").touch()

    assert shared.link(store, "weights", make_second)
    assert is_whole(store)
    assert not list(cache.rglob("late"))


def test_the_cache_may_not_lie_among_the_audio(project):
    folder = {"format": "folder", "root": "audio", "label": "bonafide"}
    project.configure(cache="audio/cache", datasets=project.config["datasets"] | {"f": folder})
    with pytest.raises(InputError, match="cache lies inside the folder of dataset f"):
        project.plan()


@pytest.mark.slow
def test_two_runs_at_once_extract_each_store_once_while_a_third_prunes(finished, project, cache):
    project.forget_results()
    other = second(project)
    third = Project(shutil.copytree(other.folder, other.folder.with_name("third")))
    runs = [
        subprocess.Popen([*COMMAND, *p.arguments("tables")], cwd=p.folder) for p in (project, other)
    ]
    while any(run.poll() is None for run in runs):
        third.configure(encoders={"tiny": {"model": "model"}})
        third.plan()
        pruned(third, encoders=OTHER)
    assert [run.returncode for run in runs] == [0, 0]
    logs = [
        log.read_text() for p in (project, other) for log in p.results.glob("logs/extract/*/*/*")
    ]
    assert sum("100% of" in log for log in logs) == len(held(cache)) == len(finished.stores())
    assert project.tables() == finished.tables()
    assert other.table()["auc"].equals(finished.table()["auc"])
