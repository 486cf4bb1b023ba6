"""Writing files so that no reader ever sees half of one, and naming content by its digest."""

import json
import os
from collections.abc import Callable, Iterator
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


def digest(*parts: Any) -> str:
    """Of JSON-like values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, default=str).encode())
