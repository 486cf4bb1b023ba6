"""Delete the stores and rendered audio that the configured datasets and encoders have outgrown.

A file goes only if both its name and its content show it to be the workflow's.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from trace_audio.pipeline.cache import Cache
from trace_audio.pipeline.ledger import Ledger
from trace_audio.pipeline.planning.jobs import extractions
from trace_audio.results import Plan, Results

_SHARD = "[0-9a-f]{16}"
_STORE = re.compile(rf"({_SHARD})(-{_SHARD})?-([0-9a-f]{{12}})\.(zarr|partial|done|lock)")
_STORE_PARTS = ("offsets", "chords", "norms", "units", "zarr.json")


def run(results: Results, threads: int) -> None:
    results = results.under(Plan.model_validate(json.loads(results.prune_file.read_bytes())))
    for dataset in results.plan.shards:
        for path, parts in [*_stores(results, dataset), *_audio(results, dataset)]:
            _delete(path, parts)
    if cache := Cache.of(results):
        for store in cache.release(results.store(*job[1:]) for job in extractions(results.plan)):
            if _key(store) == store.stem:
                _delete(store, [store / part for part in _STORE_PARTS])
        for folder, claims in cache.absent():
            print(
                f"The cache keeps the stores of {folder}, which has been moved or deleted, or "
                f"cannot be reached. If it needs them no more, delete {claims} and prune again."
            )


def _delete(path: Path, parts: list[Path]) -> None:
    print(f"Deleting {path}")
    for part in parts:
        is_folder = part.is_dir() and not part.is_symlink()
        shutil.rmtree(part) if is_folder else part.unlink(missing_ok=True)
    with suppress(OSError):  # it holds something else
        path.rmdir()


def _stores(results: Results, dataset: str) -> Iterator[tuple[Path, list[Path]]]:
    shards, rendered = results.plan.shards[dataset], dataset in results.plan.rendered
    # Only a saved detector brings such an encoder. Once its entry is gone, no recipe matches.
    brought = {f.name: "" for f in (results.root / "embeddings" / dataset).glob("saved~*")}
    for encoder, recipe in (brought | results.plan.recipes).items():
        wanted = {shard: results.store(dataset, encoder, shard, recipe) for shard in shards}
        for path in sorted(results.marker(dataset, encoder, "", recipe).parent.glob("*")):
            if not (name := _STORE.fullmatch(path.name)):
                continue
            if name[1] in shards and name[3] == recipe:
                # Until a shard is rendered, any of its stores may prove to be the one.
                unknown = rendered and not results.has_audio(dataset, name[1])
                if unknown or name[4] == "done" or path.stem == wanted[name[1]].stem:
                    continue
            if path.is_symlink():
                if path.readlink().match(f"stores/*/{path.name}"):  # a cache's
                    yield path, [path]
            elif path.is_file() and not path.stat().st_size:
                yield path, [path]
            elif _key(path) == path.stem:
                yield path, [path / part for part in _STORE_PARTS]


def _key(store: Path) -> object:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads((store / "zarr.json").read_bytes())["attributes"]["key"]
    return None


def _audio(results: Results, dataset: str) -> Iterator[tuple[Path, list[Path]]]:
    for folder in sorted((results.root / "audio" / dataset).glob("*")):
        index = results.rendered_file(dataset, folder.name)
        if folder.name in results.plan.shards[dataset] or not re.fullmatch(_SHARD, folder.name):
            continue
        if index.is_file() and index.stat().st_size and Ledger(results).owns(index):
            clips = [folder / f"{clip}.flac" for clip in pd.read_parquet(index)["digest"]]
            yield folder, [*clips, index]
