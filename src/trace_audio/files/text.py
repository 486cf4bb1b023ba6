"""Label, manifest and score files, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from trace_audio.errors import InputError, listing

T = TypeVar("T")

MAX_BYTES = 2**30
MAX_LINES = 5_000_000
LABELS = {
    **dict.fromkeys(("bonafide", "genuine", "real"), False),
    **dict.fromkeys(("spoof", "spoofed", "fake", "deepfake"), True),
}
_DECIMAL_COMMA = re.compile(r"[^\s,]\s+[-+]?\d+,\d+(?:[\sEe-]|$)")
_TWO_WORDS = re.compile(r"bona fide", re.IGNORECASE)
_LIKE_DATA = re.compile(r"_\w*\d|\.wav|\b(spoof|bonafide|nan|inf)$", re.IGNORECASE)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_BYTES >> 30} GiB for a text file")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path} is past the limit of {MAX_LINES:,} lines")
    return text


def is_label(word: str) -> bool:
    return _label_key(word) in LABELS


def _label_key(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "").replace(" ", "")


def parse_label(word: str) -> bool:
    """True for spoof."""
    spoof = LABELS.get(_label_key(word))
    if spoof is not None:
        return spoof
    if word in ("0", "1", "0.0", "1.0"):
        raise ValueError(
            f"the label {word} is ambiguous, as corpora differ on which of 0 and 1 is fake: "
            "write bonafide or spoof"
        )
    raise ValueError(f"the label {word!r} is neither bonafide nor spoof")


def parse_number(word: str) -> float:
    try:
        number = float(word.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{word!r} is not a finite number")
    return number


def _fields(line: str) -> list[str]:
    line = _TWO_WORDS.sub("bonafide", line)
    for delimiter in "\t;,":
        if delimiter in line and not (delimiter == "," and _DECIMAL_COMMA.search(line)):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            return [cell.strip() for cell in cells if cell.strip()]
    return line.strip('"').split()


def parse_lines(path: Path, parse: Callable[[list[str]], T]) -> Iterator[tuple[int, T]]:
    """(line number, `parse` of its fields) for a file of one record a line.

    Titles and headers above the first record are passed over. Every other line on which `parse`
    raises ValueError is reported, all of them together.
    """
    problems, titles, started = [], [], False
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.strip()
        try:
            fields = [] if line.startswith("#") else _fields(line)
            if not fields:
                continue
            record = parse(fields)
        except (ValueError, csv.Error) as error:
            problem = f"line {number}: {error}"
            if started or _LIKE_DATA.search(line):
                problems.append(problem)
            else:
                titles.append((problem, len(fields) if re.search(r"\d", line) else 0))
            continue
        if not started:
            # A line with digits and a record's width is a damaged record, and no title.
            problems += [problem for problem, width in titles if width == len(fields)]
            started = True
        yield number, record
    if not started:
        problems = [problem for problem, _ in titles] + problems or ["it has no entries"]
    if problems:
        raise InputError(f"{path} cannot be read:{listing(problems)}")


def parse_table(
    path: Path, columns: tuple[str, ...], required: int, parse: Callable[[dict[str, str]], T]
) -> Iterator[tuple[int, T]]:
    """The same for a CSV file whose header names at least the first `required` of `columns`."""
    lines = read_text(path).split("\n")
    skipped, delimiter, header = _find_header(path, lines, columns[:required])
    absent = [name for name in columns if name not in header]
    for name in header:
        if name in columns and header.count(name) > 1:
            raise InputError(f"{path}, line {skipped}: the column {name} is given twice")
        if name not in columns and (meant := get_close_matches(name, absent, 1, 0.82)):
            raise InputError(f"{path}, line {skipped}: rename the column {name!r} to {meant[0]}")
    rows = csv.reader(
        (line + "\n" for line in lines[skipped:]), delimiter=delimiter, skipinitialspace=True
    )
    problems, count = [], 0
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if not any(cells) or [cell.lower() for cell in cells] == header:
                continue
            count += 1
            try:
                if any(cells[len(header) :]):
                    raise ValueError(
                        f"{len(cells)} cells under {len(header)} columns: "
                        f"put quotes around a cell that holds {delimiter!r}"
                    )
                named = dict.fromkeys(columns, "") | dict(zip(header, cells, strict=False))
                yield skipped + rows.line_num, parse(named)
            except ValueError as error:
                problems.append(f"line {skipped + rows.line_num}: {error}")
    except csv.Error as error:
        problems.append(f"line {skipped + rows.line_num}: {error}")
    if problems or not count:
        raise InputError(f"{path} cannot be read:{listing(problems or ['it has no entries'])}")


def _find_header(
    path: Path, lines: list[str], required: tuple[str, ...]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:50], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:4096]], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip().lower() for cell in cells]
            if set(required) <= set(names):
                return number, delimiter, names
    raise InputError(f"{path} has no header line with the columns {' and '.join(required)}")
