"""The chunk files of Zarr arrays that grow along one axis: writing them, and finding them whole.

A file is a chunk's bytes and then their CRC-32C. Zarr's own writer copies and checksums every chunk
on one thread and leaves it in the page cache, so the files are written here, and read by Zarr.
"""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from math import ceil, prod
from pathlib import Path
from typing import Any, Self

import google_crc32c
import numpy as np
import zarr
from zarr.codecs import Crc32cCodec

CHECKSUM_BYTES = 4
THREADS = 8
BACKLOG = 64  # chunks that may wait for the disk


@dataclass
class _Growing:
    shape: tuple[int, ...]
    dtype: str
    axis: int
    step: int
    length: int = 0
    pieces: list[np.ndarray] = field(default_factory=list)  # of the chunks being filled


class ChunkWriter:
    """Writes in the background. Leaving the `with` block waits until all is on the disk."""

    def __init__(self, group: zarr.Group, folder: Path) -> None:
        self._group, self._folder = group, folder
        self._arrays: dict[str, _Growing] = {}
        self._pool = ThreadPoolExecutor(THREADS)
        self._writes: deque[Future[None]] = deque()

    def create(self, name: str, shape: tuple[int, ...], dtype: str, axis: int, most: int) -> None:
        """A chunk spans up to `most` along `axis`, and one layer if that is a later axis."""
        # Chunks of nearly equal length leave almost nothing to pad in the last.
        step = ceil(shape[axis] / ceil(shape[axis] / most)) if shape[axis] else 1
        chunks = [1, *shape[1:]]
        chunks[axis] = step
        self._group.create_array(
            name, shape=shape, chunks=tuple(chunks), dtype=dtype, compressors=Crc32cCodec()
        )
        self._arrays[name] = _Growing(shape, dtype, axis, step)

    def append(self, name: str, values: np.ndarray) -> None:
        """`values` must not change afterwards."""
        array = self._arrays[name]
        fitted = list(values.shape)
        fitted[array.axis] = array.shape[array.axis]
        if tuple(fitted) != array.shape:
            raise RuntimeError(f"{values.shape} does not fit {name}, of shape {array.shape}")
        if not values.shape[array.axis]:
            return
        ends = range(array.step - array.length % array.step, values.shape[array.axis], array.step)
        for piece in np.split(values, ends, array.axis):
            array.pieces.append(piece)
            array.length += piece.shape[array.axis]
            if array.length % array.step == 0 or array.length == array.shape[array.axis]:
                self._flush(name, array)

    def _flush(self, name: str, array: _Growing) -> None:
        pieces, array.pieces = array.pieces, []
        for first in range(array.shape[0] if array.axis else 1):
            index = [first] + [0] * (len(array.shape) - 1)
            index[array.axis] = (array.length - 1) // array.step
            file = self._folder.joinpath(name, "c", *map(str, index))
            chunk = [piece[first : first + 1] for piece in pieces] if array.axis else pieces
            self._writes.append(self._pool.submit(_write, file, chunk, array))
            if len(self._writes) > BACKLOG:
                self._writes.popleft().result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._pool.shutdown(cancel_futures=failure is not None)
        if failure:
            return
        for write in self._writes:
            write.result()
        for name, array in self._arrays.items():
            if array.length != array.shape[array.axis]:
                raise RuntimeError(f"{name} got {array.length} of {array.shape[array.axis]} frames")


def _write(file: Path, pieces: list[np.ndarray], array: _Growing) -> None:
    padding = list(pieces[0].shape)
    padding[array.axis] = array.step - sum(piece.shape[array.axis] for piece in pieces)
    pieces = [*pieces, np.zeros(padding, array.dtype)]
    if array.axis > 1:  # along an earlier axis the pieces already follow one another in the file
        pieces = [np.concatenate(pieces, array.axis)]
    file.parent.mkdir(parents=True, exist_ok=True)
    checksum = 0
    with file.open("wb") as stream:
        for piece in pieces:
            data: Any = np.ascontiguousarray(piece, array.dtype).reshape(-1).view(np.uint8)
            stream.write(data)
            checksum = google_crc32c.extend(checksum, data)
        stream.write(checksum.to_bytes(CHECKSUM_BYTES, "little"))
        stream.flush()
        os.fsync(stream.fileno())


def has_every_chunk(array: zarr.Array, folder: Path) -> bool:
    size = prod(array.chunks) * array.dtype.itemsize + CHECKSUM_BYTES
    grid = (map(str, range(ceil(n / c))) for n, c in zip(array.shape, array.chunks, strict=True))
    try:
        return all(Path(folder, "c", *index).stat().st_size == size for index in product(*grid))
    except (FileNotFoundError, NotADirectoryError):
        return False
