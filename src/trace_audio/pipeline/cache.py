"""Stores that several results folders share. Each folder has links where its own would lie.

    stores/<weights>/<store>.zarr    under the name that it has in any results folder
    users/<id>/<shard>-<recipe>      a folder's claim on those stores, which it alone withdraws

A folder claims a store before it looks for it. Making, linking and deleting take the store's lock.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from trace_audio.files import atomic, digest, exists, write_text
from trace_audio.results import Results
from trace_audio.store import Store, is_whole

_OWNER = "folder.txt"
_EVER = "ever"  # has every claim that was made, so that a store put here by hand is never pruned


class Cache:
    def __init__(self, root: Path, results: Results) -> None:
        self._results, self.stores, self._users = results, root / "stores", root / "users"

    @classmethod
    def of(cls, results: Results) -> "Cache | None":
        return cls(results.config.cache, results) if results.config.cache else None

    @cached_property
    def _mine(self) -> Path:
        """A copy, a moved folder and a new one in an old place each have claims of their own."""
        root = self._results.root
        if not _token(root).exists():
            write_text(_token(root), secrets.token_hex(16))
        mine = self._users / _identity(root)
        if not (mine / _OWNER).exists():
            write_text(mine / _OWNER, str(root.resolve()))
        return mine

    def links(self) -> list[Path]:
        return [p for p in self._results.root.glob("embeddings/*/*/*.zarr") if p.is_symlink()]

    def claim(self, stores: Iterable[Path]) -> None:
        names = set(map(_claim, stores))
        for folder in (self._mine, self._users / _EVER):
            folder.mkdir(exist_ok=True)
            for name in names - {path.name for path in folder.iterdir()}:
                (folder / name).touch()

    def shares(self, dataset: str, link: Path) -> bool:
        """Not rendered audio's store while its name says only how the audio was to be made."""
        return dataset not in self._results.plan.rendered or link.stem != _claim(link)

    def place(self, link: Path, weights: str) -> Path:
        """By weights too, since two folders may have pinned one hub name at different times."""
        return self.stores / weights[:16] / link.name

    def link(self, link: Path, weights: str, make: Callable[[Path], None] | None = None) -> bool:
        """Point `link` at the shared store, and say whether it does.

        If there is none, the folder's own store becomes it, or else what `make` writes. Without
        `make`, another folder's extraction is not waited for.
        """
        shared = self.place(link, weights)
        if not (make or link.exists() or shared.exists()):
            return False
        shared.parent.mkdir(parents=True, exist_ok=True)
        with suppress(Timeout), _lock(shared, wait=bool(make) or shared.exists()):
            if link.is_symlink() and link.readlink() == shared and not make:
                return shared.exists()
            whole = is_whole(link)
            own = whole and Store(link).made_with["checkpoint"]["weights"] == weights
            if whole and not own and not link.is_symlink():
                return False  # reading it will say that it is of other weights
            if shared.exists() and not is_whole(shared):
                shutil.rmtree(shared)
            if not (own or make or shared.exists()):
                return False
            with atomic(link) as temporary:
                temporary.symlink_to(shared)  # first, as some file systems have no links
                if own and not shared.exists():
                    self._adopt(link, shared)
                elif make and not shared.exists():
                    self._publish(make, shared)
                if link.is_dir() and not link.is_symlink():
                    shutil.rmtree(link)
            return True
        return False

    def _adopt(self, store: Path, shared: Path) -> None:
        """Move it where that is a rename. What a link leads to is another's, and is copied."""

        def copy(work: Path) -> None:
            shutil.copytree(store, work)
            os.sync()  # before the original goes

        if not store.is_symlink():
            with suppress(OSError):
                store.rename(shared)
                return
        self._publish(copy, shared)

    def _publish(self, make: Callable[[Path], None], shared: Path) -> None:
        """Write apart and rename, which harms no store even where a lock reaches no other node."""
        work = self._mine / "work" / shared.name
        shutil.rmtree(work, ignore_errors=True)
        try:
            make(work)
            work.rename(shared)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or not shared.exists():
                raise
        finally:
            shutil.rmtree(work, ignore_errors=True)

    def release(self, planned: Iterable[Path]) -> Iterator[Path]:
        """Keep the claims of the folder's links and `planned` stores, and withdraw the rest.

        Then yield each store that no folder uses, under its lock.
        """
        linked = {link.name for link in self.links()}
        awaited = {_claim(store) for store in planned if not store.exists()}
        kept = {_claim(Path(name)) for name in linked} | awaited
        shutil.rmtree(self._mine / "work", ignore_errors=True)
        for file in self._mine.iterdir():
            if file.name not in (*kept, _OWNER):
                file.unlink()
        for store in sorted(self.stores.glob("*/*-*.zarr")):
            if store.name in linked or _claim(store) in awaited or store.is_symlink():
                continue
            with suppress(Timeout), _lock(store, wait=False):
                users = [user for user in self._users.iterdir() if _has(user / _claim(store))]
                if {user.name for user in users} - {self._mine.name} == {_EVER}:
                    yield store

    def absent(self) -> Iterator[tuple[str, Path]]:
        """The results folders that are not where they last ran, each with its claims."""
        for owner in sorted(self._users.glob(f"*/{_OWNER}")):
            folder = owner.read_text(encoding="utf-8")
            with suppress(OSError):
                if _identity(Path(folder)) == owner.parent.name:
                    continue
            yield folder, owner.parent


def _token(root: Path) -> Path:
    return root / "plan" / "cache.id"


def _identity(root: Path) -> str:
    return digest(_token(root).read_bytes(), root.resolve())[:16]


def _claim(store: Path) -> str:
    """Without the digest of rendered samples, which is not known before they are rendered."""
    parts = store.stem.split("-")
    return f"{parts[0]}-{parts[-1]}"


def _lock(store: Path, *, wait: bool) -> FileLock:
    return FileLock(store.with_suffix(".lock"), blocking=wait)


def _has(claim: Path) -> bool:
    """One that may not be looked at may be there."""
    try:
        return exists(claim)
    except OSError:
        return True
