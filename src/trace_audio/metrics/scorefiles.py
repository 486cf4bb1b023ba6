"""Other systems' score files and their keys, in the formats of the ASVspoof challenges."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import numpy as np

from trace_audio.errors import InputError, listing
from trace_audio.files.text import (
    is_label,
    parse_label,
    parse_lines,
    parse_number,
    parse_table,
    read_text,
)

T = TypeVar("T")


def read_trials(scores: Path, key: Path | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The bona fide and the spoof scores. Each trial must have both a score and a label."""
    scored = _by_id(scores, _read_scores(scores))
    own = {name: label for name, (_, label) in scored.items() if label is not None}
    if key is None and len(own) < len(scored):
        raise InputError(f"{scores} has trials without a label: give a key file too")
    labels = own if key is None else _read_key(key, set(scored))
    for names, problem in (
        (labels.keys() - scored.keys(), f"trials of {key} have no score in {scores}"),
        (scored.keys() - labels.keys(), f"trials of {scores} are not in {key}"),
        (
            {n for n in own if labels.get(n, own[n]) != own[n]},
            f"trials have another label in {key}",
        ),
    ):
        if names:
            raise InputError(f"{len(names):,} {problem}:{listing(sorted(names), 5)}")
    values = np.array([score for score, _ in scored.values()])
    spoof = np.array([labels[name] for name in scored])
    return values[~spoof], values[spoof]


def _read_scores(path: Path) -> Iterable[tuple[int, tuple[str, tuple[float, bool | None]]]]:
    columns = "filename", "cm-score"  # ASVspoof 5's header
    if _has_words(path, columns) and not _has_words(path, ["filename cm-score"]):
        return parse_table(path, columns, 2, lambda row: _score_line([row[c] for c in columns]))
    return parse_lines(path, _score_line)


def _has_words(path: Path, words: Iterable[str]) -> bool:
    """Whether one of the first lines holds them all."""
    lines = " ".join(filter(None, read_text(path)[:4096].lower().split(" "))).splitlines()
    return any(all(word in line for word in words) for line in lines)


def _score_line(fields: list[str]) -> tuple[str, tuple[float, bool | None]]:
    """`id score`, or `id attack key score`."""
    labels = [field for field in fields[1:-1] if is_label(field)]
    if len(fields) < 2 or (len(fields) > 2 and not labels and set(fields[1:-1]) != {"-"}):
        raise ValueError("expected `id score` or `id attack bonafide|spoof score`")
    return fields[0], (parse_number(fields[-1]), parse_label(labels[-1]) if labels else None)


def _read_key(path: Path, scored: set[str]) -> dict[str, bool]:
    if _has_words(path, ("path", "label")):
        from trace_audio.corpora.manifest import read_manifest

        entries = enumerate(read_manifest(path), 2)
        return _by_id(path, ((line, (entry.id, entry.spoof)) for line, entry in entries))
    lines = list(parse_lines(path, _key_line))
    # ASVspoof protocols start with the speaker, and other keys with the id.
    column = max((0, 1), key=lambda c: len(scored.intersection(_id(f[c]) for _, (f, _) in lines)))
    return _by_id(path, ((number, (fields[column], spoof)) for number, (fields, spoof) in lines))


def _key_line(fields: list[str]) -> tuple[list[str], bool]:
    if len(fields) < 2:
        raise ValueError("expected an id and bonafide or spoof")
    if len(fields) == 3 and re.match(r"[\d.]+-[\d.]+-[TFtf]", fields[1]):  # HAD and ADD 2023
        return fields, "F" in fields[1].upper()
    return fields, parse_label(next(filter(is_label, fields[1:]), fields[-1]))


def _id(name: str) -> str:
    return unquote(name).replace("\\", "/")


def _by_id(path: Path, lines: Iterable[tuple[int, tuple[str, T]]]) -> dict[str, T]:
    found: dict[str, T] = {}
    twice = []
    for number, (name, value) in lines:
        if _id(name) in found:
            twice.append(f"line {number}: {name}")
        found[_id(name)] = value
    if twice:
        raise InputError(f"{path} repeats ids:{listing(twice, 5)}")
    return found
