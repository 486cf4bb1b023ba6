"""Make one shard of spliced or degraded audio."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile

from trace_audio.audio.clips import Probe, probe_file, read_whole
from trace_audio.augment.recipes import Recipe
from trace_audio.files import atomic
from trace_audio.pipeline.fingerprints import store_name
from trace_audio.results import Results, clips
from trace_audio.windows import RATE, WINDOW_SAMPLES


@dataclass(frozen=True, order=True)
class Excerpt:
    path: Path
    start: int
    samples: int
    channels: int = 1


def run(results: Results, threads: int, dataset: str, shard: str) -> None:
    rows = results.planned(dataset, shard).drop_duplicates("digest")
    index, probe = results.rendered_file(dataset, shard), cache(probe_file)
    orders, made = [], []
    for clip, start, text in zip(clips(rows), rows["start"], rows["recipe"], strict=True):
        recipe, rng = Recipe.model_validate_json(text), np.random.default_rng(int(clip.id, 16))
        host = Excerpt(clip.path, start, clip.samples, len(clip.channels))
        donors = [_donor(path, probe(path).samples, rng) for path in map(Path, recipe.donors)]
        orders.append((clip, recipe, rng, host, donors))
    read = _read([excerpt for *_, host, donors in orders for excerpt in (host, *donors)], probe)
    for clip, recipe, rng, host, donors in orders:
        audio, spans = recipe.follow(read[host], [read[donor][0] for donor in donors], rng)
        encoded = io.BytesIO()  # libsndfile would not say why a write to a full disk failed
        soundfile.write(encoded, audio.T / max(1, np.abs(audio).max()), RATE, format="FLAC")
        with atomic(index.with_name(f"{clip.id}.flac")) as temporary:
            temporary.write_bytes(encoded.getvalue())
        channels = list(range(len(audio)))
        made.append(
            {"digest": clip.id, "samples": audio.shape[1], "channels": channels, "spans": spans}
        )
    store = {"store": store_name(results, dataset, shard, rows["digest"])}
    with atomic(index) as temporary:
        pq.write_table(pa.Table.from_pylist([row | store for row in made]), temporary)


def _donor(path: Path, samples: int, rng: np.random.Generator) -> Excerpt:
    """At most one window of it, since the splicer searches all that it is given."""
    spare = samples - WINDOW_SAMPLES
    return Excerpt(path, int(rng.integers(spare)) if spare > 0 else 0, min(samples, WINDOW_SAMPLES))


def _read(excerpts: list[Excerpt], probe: Callable[[Path], Probe]) -> dict[Excerpt, np.ndarray]:
    """File by file, since a long one has many excerpts and takes seconds to decode."""
    read: dict[Excerpt, np.ndarray] = {}
    for path, wanted in groupby(sorted(set(excerpts)), lambda excerpt: excerpt.path):
        audio = read_whole(path, probe(path))
        read |= {e: audio[: e.channels, e.start : e.start + e.samples].copy() for e in wanted}
    return read
