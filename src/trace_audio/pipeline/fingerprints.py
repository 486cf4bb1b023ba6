"""Name a rendered shard's stores by its samples, so that only the same audio reuses them."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from trace_audio.files import digest, write_text
from trace_audio.results import Results

_STREAM_INFO = slice(18, 42)  # of a FLAC file: its rate, channels, length, and its samples' MD5


def store_name(results: Results, dataset: str, shard: str, clips: Iterable[str]) -> str:
    audio, note = _fingerprint(results, dataset, shard, clips), _note(results, dataset, shard)
    return shard if note.exists() and note.read_text() == audio else f"{shard}-{audio}"


def note_first_audio(results: Results, dataset: str, shard: str) -> None:
    """Release 0.1.0 named a store by its shard alone. Keep what that stood for, before a render."""
    if results.has_audio(dataset, shard):
        index = pd.read_parquet(results.rendered_file(dataset, shard))
        if "store" not in index:
            audio = _fingerprint(results, dataset, shard, index["digest"])
            write_text(_note(results, dataset, shard), audio)


def _note(results: Results, dataset: str, shard: str) -> Path:
    return results.root / "embeddings" / dataset / f".{shard}.audio"


def _fingerprint(results: Results, dataset: str, shard: str, clips: Iterable[str]) -> str:
    found = []
    for clip in sorted(clips):
        with results.rendered_file(dataset, shard).with_name(f"{clip}.flac").open("rb") as file:
            found.append(file.read(_STREAM_INFO.stop)[_STREAM_INFO].hex())
    return digest(found)[:16]
