"""Writing files so that no reader ever sees half of one, and telling files and values apart."""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import xxhash

Watcher = Callable[[Path, Path], None]
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda temporary, path: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """In the block, `watcher(temporary, path)` sees each finished file before it takes its name."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.{path.name[-100:]}")
    try:
        yield temporary
        _watcher.get()(temporary, path)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def exists(path: str | Path) -> bool:
    """Unlike `Path.exists`, it raises where it may not look, so that is not taken for absence."""
    try:
        Path(path).stat()
    except ValueError:  # a name that no file can have
        return False
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            raise
        return False
    return True


def identity(path: str | Path) -> Hashable:
    """Equal for all names of one file or folder: through links, and in any case that finds it."""
    try:
        status = os.stat(path)  # noqa: PTH116 (Path is several times slower)
    except OSError:
        return os.path.normpath(path)
    # Some network file systems give every file the inode 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def digest(*parts: Any) -> str:
    """Of JSON-like values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, default=str).encode())


def file_digest(path: Path, algorithm: str | Callable[[], Any] = xxhash.xxh3_128) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
