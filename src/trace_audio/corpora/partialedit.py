"""PartialEdit v1.1. Subsets are E1 (VoiceCraft) and E2 (SSR-Speech)."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Literal

from trace_audio.corpora.base import Corpus, Entry, audio_path, located, tidy_spans
from trace_audio.corpora.folder import read_folder
from trace_audio.files.rows import parse_lines
from trace_audio.files.text import parse_number
from trace_audio.settings import UserPath


class PartialEdit(Corpus):
    format: Literal["partialedit"]
    root: UserPath
    genuine: UserPath | None = None  # VCTK, a folder a speaker: the corpus has no genuine audio

    def entries(self) -> Iterator[Entry]:
        path = self.root / "PartialEdit_E1E2.csv"
        yield from located(path, parse_lines(path, self._parse))
        if self.genuine:
            yield from read_folder(self.genuine, spoof=False)

    def _parse(self, fields: list[str]) -> Entry:
        if len(fields) < 4 or len(fields) % 2:
            raise ValueError(f"{len(fields)} fields are not a path, start,end pairs and a duration")
        name = PurePosixPath(fields[0].replace("\\", "/"))  # base names repeat between subsets
        times = [parse_number(field) for field in fields[1:]]
        spans = tidy_spans(zip(times[:-1:2], times[1::2], strict=True))
        path = audio_path(self.root, str(name))
        return Entry(str(name), path, True, name.parent.name, name.parts[0], spans)
