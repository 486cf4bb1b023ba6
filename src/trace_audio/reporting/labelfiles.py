"""The Audacity and TextGrid files of `score`. They never replace a person's own labels.

Neither format has room for a mark, so a hidden list in the folder holds each file's digest.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import xxhash

from trace_audio.errors import InputError, listing
from trace_audio.files import exists, write_text
from trace_audio.files.escaping import printable

SUFFIXES = {"audacity": ".txt", "textgrid": ".TextGrid"}  # formats that name no recording
LIST = ".trace-audio-labels"  # lines of a name's digest and its content's

# Release 0.1.0 kept no list. Its files hold only its cues, on the 20 ms grid or in its own tiers.
_CUE, _TIME = rb"(?:insert|seam|voice|click|bandwidth|jump)", rb"\d+\.\d[02468]0000"
_UNLISTED = re.compile(
    rb"(?:%b\t%b\t%b\n)*" % (_TIME, _TIME, _CUE)
    + rb'|File type = "ooTextFile"\nObject class = "TextGrid"\n\n(?: *(?:'
    + rb"(?:xmin|xmax|size|intervals: size) = [\d.]+|tiers\? <exists>|(?:item|intervals) \[\d*\]:"
    + rb'|class = "IntervalTier"|name = "edits in channel \d+"|text = "%b?")\n)+' % _CUE
)


def destinations(recordings: Sequence[Path], form: str, folder: Path) -> list[Path]:
    """A file for each recording, whose names differ even where case does not count."""
    paths, taken = [], set[str]()
    for recording in recordings:
        name = recording.name
        while name.lower() in taken:
            name += f".{len(taken)}"
        taken.add(name.lower())
        paths.append(folder / (name + SUFFIXES[form]))
    return paths


def check_replaceable(paths: Sequence[Path], folder: Path) -> None:
    """Raise InputError unless each file that is there is as trace-audio wrote it."""
    lines = (folder / LIST).read_bytes().splitlines() if exists(folder / LIST) else []
    entries, names = set(lines), {line.partition(b" ")[0] for line in lines}

    def is_ours(path: Path) -> bool:
        content = path.read_bytes()
        if _digest(bytes(Path(path.name))) in names:
            return _entry(path, content) in entries
        return bool(_UNLISTED.fullmatch(content))

    if foreign := [printable(str(p)) for p in paths if exists(p) and not is_ours(p)]:
        raise InputError(
            f"these files are not trace-audio's, or have been edited since:{listing(foreign)}\n"
            "Move them, or give another --output-dir."
        )


def write(path: Path, text: str) -> None:
    write_text(path, text)
    with path.with_name(LIST).open("ab") as file:
        file.write(_entry(path, path.read_bytes()) + b"\n")


def _entry(path: Path, content: bytes) -> bytes:
    return _digest(bytes(Path(path.name))) + b" " + _digest(content)


def _digest(data: bytes) -> bytes:
    return xxhash.xxh3_128_hexdigest(data).encode()
