"""One shard's Zarr store. docs/stores.md gives the format.

The frames of all segments (`windows.segments` of each clip in turn) lie end to end.
"""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.storage import LocalStore

from trace_audio.audio.clips import Clip
from trace_audio.encoders import Encoded
from trace_audio.errors import InputError
from trace_audio.files import exists
from trace_audio.store.chunks import ChunkWriter, has_every_chunk
from trace_audio.windows import LAGS, segments

FORMAT_VERSION = 1
CHORD_CHUNK = 2**18  # frames
UNIT_CHUNK = 2**12


class DamagedStoreError(InputError):
    """Part of a store is lost. Extracting the shard again mends it."""


def write(
    path: Path,
    clips: Sequence[Clip],
    batches: Iterable[Encoded],
    *,
    key: str,
    layers: int,
    kept: Sequence[int],
    width: int,
    made_with: Mapping[str, Any],
) -> None:
    """Write beside `path` and rename, so that a store either is whole or is not there."""
    partial = path.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    lengths = [cut.frames for clip in clips for cut, _ in segments(clip.samples, clip.channels)]
    total = sum(lengths)
    attributes = {
        "format_version": FORMAT_VERSION,
        "key": key,
        "lags": LAGS,
        "kept_layers": list(kept),
        "made_with": dict(made_with),
        "ids": [clip.id for clip in clips],
        "samples": [clip.samples for clip in clips],
        "channels": [clip.channels for clip in clips],
    }
    try:
        group = zarr.create_group(partial, attributes=attributes)
        with ChunkWriter(group, partial) as writer:
            count = len(lengths) + 1
            writer.create("offsets", (count,), "<i8", axis=0, most=count)
            writer.create("chords", (layers, len(LAGS), total), "<f4", axis=2, most=CHORD_CHUNK)
            writer.create("norms", (len(kept), total), "<f4", axis=1, most=CHORD_CHUNK)
            writer.create("units", (len(kept), total, width), "<f2", axis=1, most=UNIT_CHUNK)
            writer.append("offsets", np.cumsum([0, *lengths]))
            for batch in batches:
                for name, values in vars(batch).items():
                    writer.append(name, values)
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)  # above all when the disk is full
        raise
    shutil.rmtree(path, ignore_errors=True)
    partial.rename(path)


def is_whole(path: Path) -> bool:
    """Whether a store that is named by its key is there, with every chunk."""
    try:
        return exists(path) and bool(Store(path, key=path.stem))
    except DamagedStoreError:
        return False


class _WholeStore(LocalStore):
    """Zarr would read a missing chunk as zeros."""

    async def get(self, key: str, *args: Any, **kwargs: Any) -> Any:
        found = await super().get(key, *args, **kwargs)
        if found is None and "/c/" in key:
            raise FileNotFoundError(key)
        return found


class Store:
    """A shard opened for reading. Opening checks that every chunk is there, at its full size."""

    def __init__(self, path: Path, key: str | None = None) -> None:
        self.path = path
        try:
            group = zarr.open_group(_WholeStore(path, read_only=True), mode="r", zarr_format=3)
        except (OSError, TypeError, ValueError) as error:
            raise self._damaged("it cannot be opened") from error
        attributes: dict[str, Any] = group.attrs.asdict()
        if attributes.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {attributes.get('format_version')}, and this release "
                f"reads version {FORMAT_VERSION}. Upgrade trace-audio, or move the store away."
            )
        if key is not None and attributes.get("key") != key:
            raise InputError(f"{path} was made from other audio or settings. Move it away.")
        try:
            self.ids: list[str] = attributes["ids"]
            self.samples: list[int] = attributes["samples"]
            self.channels: list[list[int]] = attributes["channels"]
            self.kept_layers: list[int] = attributes["kept_layers"]
            self.made_with: dict[str, Any] = attributes["made_with"]
            lags = tuple(attributes["lags"])
            self._arrays: dict[str, Any] = {
                name: group[name] for name in ("offsets", "chords", "units", "norms")
            }
        except (KeyError, TypeError, ValueError) as error:
            raise self._damaged("part of its description is lost") from error
        if lags != LAGS:
            raise InputError(f"{path} holds chords at lags {lags}, not {LAGS}. Move it away.")
        for name, array in self._arrays.items():
            if not has_every_chunk(array, path / name):
                raise self._damaged(f"a chunk of {name} is missing or truncated")
        self.layers: int = self._arrays["chords"].shape[0]
        self.offsets = self._read("offsets", slice(None))  # first frame of each segment, then all

    def chords(self, layers: slice = slice(None), frames: slice = slice(None)) -> np.ndarray:
        """(layers, LAGS, frames)"""
        return self._read("chords", (layers, slice(None), frames))

    def units(self, layer: int, frames: slice = slice(None)) -> np.ndarray:
        """(frames, width) float16"""
        return self._read("units", (self._row(layer), frames))

    def norms(self, layer: int, frames: slice = slice(None)) -> np.ndarray:
        return self._read("norms", (self._row(layer), frames))

    def _row(self, layer: int) -> int:
        if layer not in self.kept_layers:
            raise InputError(f"{self.path} lacks layer {layer}: add it to `keep_layers`")
        return self.kept_layers.index(layer)

    def _read(self, name: str, selection: Any) -> np.ndarray:
        try:
            return np.asarray(self._arrays[name][selection])
        except FileNotFoundError as error:
            raise self._damaged(f"a chunk of {name} is missing") from error
        except ValueError as error:
            raise self._damaged(f"a chunk of {name} fails its checksum") from error

    def _damaged(self, cause: str) -> DamagedStoreError:
        folder = self.path.resolve() if self.path.is_symlink() else self.path
        return DamagedStoreError(f"{folder} is damaged: {cause}. Delete that folder and run again.")
