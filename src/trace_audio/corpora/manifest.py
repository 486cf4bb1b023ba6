"""A CSV file of the user's own: path,label[,id,speaker,subset,spans]."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from trace_audio.corpora.base import Corpus, Entry, Spans, audio_path, located, tidy_spans
from trace_audio.errors import InputError
from trace_audio.files import identity
from trace_audio.files.rows import find_header, parse_rows, table_rows
from trace_audio.files.text import number_parser, parse_label, parse_number, read_text
from trace_audio.settings import UserPath

COLUMNS = ("path", "label", "id", "speaker", "subset", "spans")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d*)?)")


def read_manifest(path: Path) -> Iterator[Entry]:
    rows = _read_rows(path)
    number = number_parser(word for _, row in rows for word in re.findall(r"[\d.,]+", row["spans"]))
    seen: dict[object, str] = {}

    def parse(row: dict[str, str]) -> Entry:
        name = row["path"].replace("\\", "/")
        if not name:
            raise ValueError("the path is empty")
        if any("\n" in row[column] for column in COLUMNS):
            raise ValueError('a cell runs on to the next line: is a quote (") left open?')
        audio = audio_path(path.parent, name)
        if (file := identity(audio)) in seen:
            raise ValueError(f"{name} is the same file as {seen[file]}, which is listed above")
        seen[file] = name
        spoof = parse_label(row["label"])
        if spoof and row["subset"].lower() == "all":
            raise ValueError("the subset name `all` is kept for the whole set")
        spans = _parse_spans(row["spans"], number)
        return Entry(row["id"] or name, audio, spoof, row["speaker"], row["subset"], spans)

    return located(path, parse_rows(path, rows, parse))


def _read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    lines = read_text(path).split("\n")
    header = find_header(lines, lambda names: {"path", "label"} <= set(names))
    if header is None:
        raise InputError(f"{path} has no header line with the columns path and label")
    where, absent = f"{path}, line {header.line}", [c for c in COLUMNS if c not in header.names]
    for name in header.names:
        if name in COLUMNS and header.names.count(name) > 1:
            raise InputError(f"{where}: the column {name} is given twice")
        if name not in COLUMNS and (meant := get_close_matches(name, absent, 1, 0.82)):
            raise InputError(f"{where}: rename the column {name!r} to {meant[0]}")
    return [
        (number, dict.fromkeys(absent, "") | dict(zip(header.names, cells, strict=True)))
        for number, cells in table_rows(path, lines, header)
    ]


def _parse_spans(text: str, number: Callable[[str], float]) -> Spans | None:
    def seconds(time: str) -> float:
        if clock := _CLOCK.fullmatch(time):
            minutes = 60 * int(clock[1] or 0) + int(clock[2])
            return round(60 * minutes + parse_number(clock[3]), 9)
        return number(time)

    spans = []
    for span in filter(str.strip, text.split(";")):
        times = [time.strip() for time in re.split("[-–—−]", span)]
        if len(times) != 2 or any(":" in time and not _CLOCK.fullmatch(time) for time in times):
            raise ValueError(f"the span {span!r} is not start-end, as in 62.5-64 or 1:02.5-1:04")
        spans.append((seconds(times[0]), seconds(times[1])))
    return tidy_spans(spans) or None


class Manifest(Corpus):
    format: Literal["manifest"]
    path: UserPath

    def entries(self) -> Iterator[Entry]:
        return read_manifest(self.path)
