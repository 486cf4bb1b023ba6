"""What every corpus reader yields. Spoof is True, and spans are the fake stretches in seconds."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from trace_audio.augment.channel import Channel
from trace_audio.errors import InputError, listing
from trace_audio.files import exists
from trace_audio.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

Spans = tuple[tuple[float, float], ...]
FORMATS: list[type["Corpus"]] = []


class AbsentError(InputError):
    """A corpus is not there, as against being there with a fault."""


class Entry(NamedTuple):
    id: str
    path: str
    spoof: bool | None  # None throughout a dataset that has no labels
    speaker: str = ""
    subset: str = ""
    spans: Spans | None = None  # None where the corpus does not say
    origin: str = ""  # the file and line that named it, for messages
    columns: Mapping[str, str] = MappingProxyType({})  # whatever else the corpus says of it


@dataclass(frozen=True)
class Download:
    url: str
    md5: str
    folder: Path


class Corpus(Settings):
    """A dataset's entry in the config."""

    channel: Channel | None = None
    optional: bool = False  # a run leaves it out if it is not there

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "format" in cls.model_fields:
            FORMATS.append(cls)

    @abstractmethod
    def entries(self) -> Iterable[Entry]: ...

    def downloads(self) -> list[Download]:
        return []

    def published_eer(self, n_bonafide: int, n_spoof: int) -> float | None:
        """The TRACE paper's EER, if these are the trial counts of the corpus that it used."""
        return None

    def read(self) -> list[Entry]:
        found: dict[str, Entry] = {}
        problems = []
        for entry in self.entries():
            if entry.id in found:
                first = found[entry.id].origin
                problems.append(f"{entry.origin}: the id {entry.id} is also at {first}")
            if entry.spans and not entry.spoof:
                problems.append(f"{entry.origin}: {entry.id} is bona fide but has fake spans")
            found[entry.id] = entry._replace(spans=()) if entry.spoof is False else entry
        if problems:
            raise InputError(f"the labels are ambiguous:{listing(problems)}")
        return list(found.values())


def is_labelled(manifest: "pd.DataFrame") -> bool:
    return not manifest["spoof"].hasnans


def located(path: Path, lines: Iterable[tuple[int, Entry]]) -> Iterator[Entry]:
    return (entry._replace(origin=f"{path}, line {number}") for number, entry in lines)


def audio_path(folder: Path, name: str) -> str:
    return os.path.join(folder, name.replace("\\", "/"))  # noqa: PTH118 (Path is 5 times slower)


def first_folder(*candidates: Path) -> Path:
    """The first that exists, for corpora that people unpack in more than one way."""
    for folder in candidates:
        if exists(folder) and folder.is_dir():
            return folder
    raise AbsentError(f"there is no folder {candidates[-1]}")


def tidy_spans(spans: Iterable[tuple[float, float]]) -> Spans:
    """Sorted, with touching spans joined and empty ones dropped."""
    joined: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if not 0 <= start <= end:
            raise ValueError(f"the span {start:g}-{end:g} starts before 0 or ends before it starts")
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif end > start:
            joined.append((start, end))
    return tuple(joined)


def zenodo(record: int, name: str, md5: str, folder: Path) -> Download:
    return Download(f"https://zenodo.org/records/{record}/files/{name}", md5, folder)
