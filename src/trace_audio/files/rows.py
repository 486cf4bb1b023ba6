"""The rows of label, manifest and score files. No row is dropped: each is read or reported."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from trace_audio.errors import InputError, listing
from trace_audio.files.text import is_label, is_number, read_text

Row = tuple[int, list[str]]  # a line's number, and its cells

HEADER_WITHIN = 50  # lines
_COMMA_IN_NUMBER = re.compile(r"[^\s,]\s+[-+]?(\d+,\d+([\sEe-]|$)|\d{1,3}(,\d{3})+\.\d)")
_TWO_WORDS = re.compile(r"bona fide", re.IGNORECASE)
_LIKE_DATA = re.compile(r"_\w*\d|\.wav|\b(spoof|bonafide|nan|inf)$", re.IGNORECASE)
_RECORDING = re.compile(r"\.(wav|flac|mp3|mp4|m4a|aac|ogg|opus|webm)$", re.IGNORECASE)
_STRAY_QUOTE = 'a quote (") opens here and is not closed on this line: remove it, or close it'


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]  # in lower case

    def spelt(self, lines: list[str]) -> list[str]:
        """The names in their own case."""
        return _cells(lines[self.line - 1].removeprefix("#"), self.delimiter)


def parse_rows[R, T](
    path: Path, rows: Iterable[tuple[int, R]], parse: Callable[[R], T]
) -> Iterator[tuple[int, T]]:
    """(line number, `parse` of the row). Every ValueError is reported, all of them together."""
    problems, count = [], 0
    for number, row in rows:
        count += 1
        try:
            yield number, parse(row)
        except ValueError as error:
            problems.append(f"line {number}: {error}")
    if problems or not count:
        raise _unreadable(path, problems or ["it has no entries"])


def _unreadable(path: Path, problems: list[str]) -> InputError:
    return InputError(f"{path} cannot be read:{listing(problems)}")


def parse_lines[T](
    path: Path, parse: Callable[[list[str]], T], lines: list[str] | None = None
) -> Iterator[tuple[int, T]]:
    """`parse_rows` for a file of one record a line, under any titles. `lines` are its own."""

    def parses(line: str) -> bool:
        try:
            parse(_fields(line))
        except ValueError:
            return False
        return True

    def parse_line(line: str) -> T:
        if line.startswith("#"):
            raise ValueError("put a space after the # of a comment, or quotes around an id with #")
        return parse(_fields(line))

    rows = [
        (number, line)
        for number, line in enumerate(map(str.strip, lines or read_text(path).split("\n")), 1)
        if line.strip(' \t;,|"') and (line[0] != "#" or (line[1:2].isalnum() and parses(line)))
    ]
    first = next((index for index, (_, line) in enumerate(rows) if parses(line)), 0)
    damaged = [row for row in rows[:first] if _resembles(row[1], _fields(rows[first][1]))]
    return parse_rows(path, damaged + rows[first:], parse_line)


def _resembles(line: str, record: list[str]) -> bool:
    """Whether a line above the first record is a damaged record, and no title."""
    fields = _fields(line)
    return bool(
        _LIKE_DATA.search(line)
        or (len(fields) == len(record) and re.search(r"\d", line))
        or re.sub(r"\d+", "0", fields[0]) == re.sub(r"\d+", "0", record[0])
        or any(is_label(a) and is_label(b) for a, b in zip(fields, record, strict=False))
    )


def _fields(line: str) -> list[str]:
    line = _TWO_WORDS.sub("bonafide", line)
    for delimiter in "\t;,":
        if delimiter in line and not (delimiter == "," and _COMMA_IN_NUMBER.search(line)):
            return [cell for cell in _cells(line, delimiter) if cell]
    return [cell for cell in _cells(line, "|" if "|" in line else " ") if cell]


def _cells(line: str, delimiter: str) -> list[str]:
    """Of one line. A space as the delimiter stands for any run of white space."""
    if '"' not in line:
        return line.split() if delimiter == " " else [c.strip() for c in line.split(delimiter)]
    cells = next(csv.reader([line[:100_000].strip()], delimiter=delimiter, skipinitialspace=True))
    # A spreadsheet saves a line of spaced fields as one quoted cell.
    return cells[0].split() if delimiter == " " and len(cells) == 1 else [c.strip() for c in cells]


def find_header(lines: list[str], fits: Callable[[list[str]], bool]) -> Header | None:
    """The line whose names `fits` accepts. A title can hold such names, but no row follows it."""
    top = [(n, line) for n, line in enumerate(lines[:HEADER_WITHIN], 1) if line.strip(" \t;,|")]
    possible = []
    for index, (number, line) in enumerate(top):
        below = next((text for _, text in top[index + 1 :] if not text.startswith("# ")), line)
        for delimiter in ",;\t| ":
            names = _cells(line.lower().removeprefix("#"), delimiter)
            row = _cells(_TWO_WORDS.sub("bonafide", below), delimiter)
            if len(names) < 2 or _has_values(names) or not fits(names):
                continue
            if _has_values(row) and (len(row) > 1 if delimiter != " " else len(row) == len(names)):
                return Header(number, delimiter, names)
            if delimiter != " " and delimiter in below:
                possible.append(Header(number, delimiter, names))
    return possible[-1] if possible else None


def lone_header(lines: list[str], name: str) -> Header | None:
    """Of a table that has this one column."""
    top = enumerate(lines[:HEADER_WITHIN], 1)
    found = (Header(n, "\t", _cells(line.lower(), "\t")) for n, line in top)
    return next((header for header in found if header.names == [name]), None)


def _has_values(cells: list[str]) -> bool:
    return any(is_number(cell) or is_label(cell) for cell in cells)


def table_rows(path: Path, lines: list[str], header: Header) -> list[Row]:
    """Each row with one cell for each of the header's names, empty cells in their places."""
    width, delimiter = len(header.names), header.delimiter

    def fitted(cells: list[str]) -> list[str]:
        # An unquoted 1,200 can push nothing but an empty cell past the last column.
        too_many = len(cells) > width and (any(cells[width:]) or _may_be_split(cells, delimiter))
        if too_many or (delimiter == " " and len(cells) < width):
            advice = f": put quotes around a cell that holds {delimiter!r}" * (len(cells) > width)
            raise ValueError(f"{len(cells)} cells under {width} columns{advice}")
        return cells[:width] + [""] * (width - len(cells))

    above = ((n, _cells(line, delimiter)) for n, line in enumerate(lines[: header.line - 1], 1))
    rows = (
        (number, cells)
        for number, cells in chain(
            # Sorting a file can move its header down.
            (row for row in above if len(row[1]) == width and any(map(is_label, row[1]))),
            _rows_below(path, lines, header),
        )
        if any(cells) and [cell.lower() for cell in cells[:width]] != header.names
    )
    return list(parse_rows(path, rows, fitted))


def _may_be_split(cells: list[str], delimiter: str) -> bool:
    return delimiter == "," and bool(re.search(r"(^|,)-?\d+,\d+(\.\d+)?,", ",".join(cells)))


def _rows_below(path: Path, lines: list[str], header: Header) -> Iterator[Row]:
    """A quoted cell may run over several lines, unless it takes in another row."""
    body = ["" if line.startswith("# ") else line for line in lines[header.line :]]
    if header.delimiter == " ":
        for number, line in enumerate(body, header.line + 1):
            yield number, _cells(_TWO_WORDS.sub("bonafide", line), " ")
        return
    # Only a quote that never closes takes in the extra, empty line.
    source = (line + "\n" for line in [*body, ""])
    reader = csv.reader(source, delimiter=header.delimiter, skipinitialspace=True)
    while (start := reader.line_num) < len(body):
        number = header.line + start + 1
        try:
            cells = next(reader)
        except csv.Error as error:  # a cell past the limit of its length
            raise _unreadable(path, [f"line {number}: {error}. Is a quote left open?"]) from error
        if reader.line_num > len(body) or (
            reader.line_num > start + 1 and any(_holds_row(c, header.delimiter) for c in cells)
        ):
            raise _unreadable(path, [f"line {number}: {_STRAY_QUOTE}"])
        yield number, [cell.strip() for cell in cells]


def _holds_row(cell: str, delimiter: str) -> bool:
    """Where rows have no labels, the name of a recording gives one away."""
    if "\n" not in cell or delimiter not in cell:
        return False
    pieces = [piece.strip(' "') for piece in cell.replace("\n", delimiter).split(delimiter)]
    return any(map(is_label, pieces)) or any(map(_RECORDING.search, pieces[1:]))
