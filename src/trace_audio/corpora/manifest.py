"""A CSV file of the user's own: path,label[,id,speaker,subset,spans]."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from trace_audio.corpora.base import Corpus, Entry, Spans, audio_path, located, tidy_spans
from trace_audio.files.text import parse_label, parse_number, parse_table
from trace_audio.settings import UserPath

COLUMNS = ("path", "label", "id", "speaker", "subset", "spans")


def _parse_spans(text: str) -> Spans | None:
    spans = []
    for span in filter(str.strip, text.split(";")):
        times = re.split("[-–]", span)
        if len(times) != 2:
            raise ValueError(f"the span {span!r} is not start-end in seconds")
        spans.append((parse_number(times[0]), parse_number(times[1])))
    return tidy_spans(spans) or None


def read_manifest(path: Path) -> Iterator[Entry]:
    def parse(row: dict[str, str]) -> Entry:
        name = row["path"].replace("\\", "/")
        if not name:
            raise ValueError("the path is empty")
        spoof = parse_label(row["label"])
        if spoof and row["subset"].lower() == "all":
            raise ValueError("the subset name `all` is kept for the whole set")
        spans = _parse_spans(row["spans"])
        audio = audio_path(path.parent, name)
        return Entry(row["id"] or name, audio, spoof, row["speaker"], row["subset"], spans)

    return located(path, parse_table(path, COLUMNS, 2, parse))


class Manifest(Corpus):
    format: Literal["manifest"]
    path: UserPath

    def entries(self) -> Iterator[Entry]:
        return read_manifest(self.path)
