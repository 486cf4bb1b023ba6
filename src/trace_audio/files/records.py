"""Long files of records, read at the cost of their few different lines.

Lines that differ only in their digits have the same cells in the same places. So one line of each
such shape is parsed, with all the care that odd files need, and the others are cut like it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

import numpy as np

from trace_audio.errors import InputError
from trace_audio.files.rows import HEADER_WITHIN

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_DIGIT = re.compile("[0-9]")


class Parsed(Protocol):
    @property
    def cells(self) -> list[str]: ...


# From lines to (line number, record). Which digits a line has must play no part in it.
type Reader[T: Parsed] = Callable[[list[str]], Iterable[tuple[int, T]]]


@dataclass(frozen=True)
class Records[T: Parsed]:
    numbers: np.ndarray  # each record's line
    parsed: list[T]
    shapes: np.ndarray  # for each record, the one of `parsed` that it is like
    places: Sequence[Sequence[slice | str]] = ()  # each parsed cell's place, or its fixed text
    lines: list[str] | None = None  # each record's, to be cut at those places

    def values(self, of: Callable[[T], Any], dtype: type) -> np.ndarray:
        """Of each record, something that its digits play no part in."""
        return np.array([of(record) for record in self.parsed], dtype)[self.shapes]

    def column(self, index: Callable[[T], int | None]) -> list[str]:
        """Each record's cell at this index, or "" where there is none."""
        rows = self.places or [record.cells for record in self.parsed]
        cells: list[Any] = [
            "" if at is None else row[at]
            for at, row in zip(map(index, self.parsed), rows, strict=True)
        ]
        if self.lines is None:
            return cells
        pairs = zip(self.lines, np.array(cells, object)[self.shapes].tolist(), strict=True)
        return [line[cell] if type(cell) is slice else cell for line, cell in pairs]


def read_records[T: Parsed](text: str, read: Reader[T]) -> Records[T]:
    lines = text.split("\n")
    with suppress(InputError):  # the full reading names every faulty line, by its own number
        if found := _by_shape(text, lines, read):
            return found
    numbers, parsed = zip(*read(lines), strict=True)
    return Records(np.array(numbers), list(parsed), np.arange(len(parsed)))


def _by_shape[T: Parsed](text: str, lines: list[str], read: Reader[T]) -> Records[T] | None:
    """None where it gains little, or might not give what a full reading does."""
    shapes: list[Any] = text.encode().translate(_ZEROS).split(b"\n")
    shapes[:HEADER_WITHIN] = range(min(HEADER_WITHIN, len(lines)))  # titles count by their place
    first: dict[Any, int] = {}
    like = np.fromiter(map(first.setdefault, shapes, count()), int, len(shapes))
    if 2 * len(first) > len(lines):
        return None
    samples = list(first.values())
    found = {samples[number - 1]: record for number, record in read([lines[n] for n in samples])}
    start = min(found)
    # A line with a quote and no record may be the end of a cell that began above it.
    if start >= HEADER_WITHIN or any(n > start and '"' in lines[n] for n in {*samples} - {*found}):
        return None
    places = [_places(lines[n], record.cells) for n, record in found.items()]
    if not all(places):
        return None
    shape_of = np.full(len(lines), -1)
    shape_of[list(found)] = range(len(found))
    kept = np.flatnonzero(shape_of[like] >= 0)
    own = [lines[n] for n in kept.tolist()]
    return Records(kept + 1, list(found.values()), shape_of[like[kept]], places, own)


def _places(line: str, cells: list[str]) -> list[slice | str]:
    """Empty unless the line holds each cell with a digit just as it was read."""
    places: list[slice | str] = []
    end = 0
    for cell in cells:
        if _DIGIT.search(cell):
            if (start := line.find(cell, end)) < 0 or _DIGIT.search(line, end, start):
                return []
            end = start + len(cell)
            places.append(slice(start, end))
        else:
            places.append(cell)
    return places
