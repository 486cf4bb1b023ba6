"""A results folder as stage 1 would leave it, at any size, with generated chords and no audio.

The audio files are empty, and the record of checked files says how long each is meant to be. All
layers and encoders of a shard share one layer's chunk files through hard links, since the paper's
grid would otherwise take over 100 GB. Chords are therefore read from the page cache.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from trace_audio import store
from trace_audio.config import load_config
from trace_audio.encoders import Encoded
from trace_audio.encoders.checkpoints import Checkpoint
from trace_audio.files import atomic
from trace_audio.metrics.localisation import frame_labels
from trace_audio.pipeline.planning import scan
from trace_audio.pipeline.planning.commit import commit
from trace_audio.pipeline.planning.plan import make_plan
from trace_audio.results import Results, clips
from trace_audio.windows import LAGS, RATE, cuts


def generate(
    folder: Path, datasets: dict[str, tuple[int, float]], depths: dict[str, int]
) -> Results:
    """`datasets` gives each one's clips and mean seconds, and the first is calibrated on."""
    os.chdir(folder)
    rng = np.random.default_rng(0)
    checked = [_dataset(name, *size, rng) for name, size in datasets.items()]
    results = Results(Path("results"))
    results.plan_file.parent.mkdir(parents=True)
    pd.concat(checked).to_parquet(results.plan_file.with_name("scan.parquet"), index=False)
    config = {
        "datasets": {name: {"format": "manifest", "path": f"{name}.csv"} for name in datasets},
        "encoders": {name: {"model": f"none/{name}", "keep_layers": "none"} for name in depths},
        "calibrate_on": list(datasets)[:1],
        "shard_minutes": 1200,
        "export_frames": False,
    }
    Path("config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    draft = make_plan(load_config([Path("config.yaml")]), threads=1, dry_run=False)
    commit(draft)
    plan = draft.results.plan

    for name, depth in depths.items():
        card = Checkpoint(
            model=name, revision=None, family="wavlm", depth=depth, width=1, weights="0"
        )
        results.model_file(plan.recipes[name]).parent.mkdir(exist_ok=True)
        results.model_file(plan.recipes[name]).write_text(card.model_dump_json())
    for dataset in datasets:
        manifest = results.manifest(dataset)
        controls = pd.DataFrame(
            rng.random((len(manifest), 3)), columns=["duration", "silence", "level"]
        )
        key, file = plan.keys[f"controls/{dataset}"], results.controls_file(dataset)
        with draft.ledger.recording(key), atomic(file) as temporary:
            controls.to_parquet(temporary)
        for shard, rows in manifest.groupby("shard"):
            _one_layer(Path("one.zarr"), rows, rng)
            for name, depth in depths.items():
                place = dataset, name, shard, plan.recipes[name]
                _link_layers(Path("one.zarr"), results.store(*place), depth + 1)
                results.marker(*place).touch()
    return results


def _dataset(name: str, count: int, mean: float, rng: np.random.Generator) -> pd.DataFrame:
    seconds = (mean * rng.lognormal(-0.1, 0.45, count)).clip(0.5, mean * 18 / 3.5)
    spoof = rng.random(count) < 0.9
    Path(name).mkdir()
    paths = [str(Path(f"{name}/{n}.wav").absolute()) for n in range(count)]
    for path in paths:
        Path(path).touch()
    manifest = {
        "path": paths,
        "id": [f"{name}_{n:07}" for n in range(count)],
        "label": np.where(spoof, "spoof", "bonafide"),
        "speaker": rng.integers(60, size=count),
        "subset": rng.choice(list("abcd"), count) if name == "llama" else "",
        "spans": np.where(spoof, [f"{0.3 * s:.2f}-{0.5 * s:.2f}" for s in seconds], ""),
    }
    pd.DataFrame(manifest).to_csv(f"{name}.csv", index=False)
    digests = [rng.bytes(16).hex() for _ in paths]
    values = (
        paths,
        scan.stamps(paths),
        digests,
        digests,
        (seconds * RATE).astype(int),
        [[0]] * count,
        "",
    )
    return pd.DataFrame(dict(zip(scan.COLUMNS, values, strict=True)))


def _one_layer(path: Path, rows: pd.DataFrame, rng: np.random.Generator) -> None:
    fake = np.concatenate(
        [
            frame_labels(spans if cut.start == 0 else (), cut.frames)
            for spans, samples in zip(rows["spans"], rows["samples"], strict=True)
            for cut in cuts(samples)
        ]
    )
    chords = 0.3 + 0.3 * rng.random((1, len(LAGS), len(fake)), np.float32) + np.float32(0.08) * fake
    nothing = np.empty((0, len(fake), 1), np.float16), np.empty((0, len(fake)), np.float32)
    batches, made_with = [Encoded(chords, *nothing)], {"checkpoint": {"weights": "0"}}
    store.write(path, clips(rows), batches, key="", layers=1, kept=(), width=1, made_with=made_with)


def _link_layers(source: Path, target: Path, layers: int) -> None:
    shutil.copytree(source, target, copy_function=os.link)
    for layer in range(1, layers):
        shutil.copytree(source / "chords/c/0", target / f"chords/c/{layer}", copy_function=os.link)
    group, chords = (
        json.loads((source / f).read_text()) for f in ("zarr.json", "chords/zarr.json")
    )
    group["attributes"]["key"], chords["shape"][0] = target.stem, layers
    for name, content in (("zarr.json", group), ("chords/zarr.json", chords)):
        (target / name).unlink()
        (target / name).write_text(json.dumps(content))
