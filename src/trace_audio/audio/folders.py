"""Find the recordings in a folder."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from trace_audio.audio.playback import has_sound
from trace_audio.errors import listing
from trace_audio.files import exists, identity
from trace_audio.files.escaping import printable
from trace_audio.settings import PACKAGE

# A file of such a name is a recording, and an error if it cannot be read.
SUFFIXES = frozenset(
    {".wav", ".w64", ".rf64", ".bwf", ".aif", ".aiff", ".aifc", ".caf", ".sph", ".flac", ".wv"}
    | {".ape", ".tta", ".ogg", ".oga", ".opus", ".spx", ".mp2", ".mp3", ".aac", ".ac3", ".eac3"}
    | {".m4a", ".m4b", ".m4r", ".qta", ".3ga", ".mka", ".weba", ".wma", ".amr", ".awb", ".gsm"}
    | {".g722", ".dss", ".ds2", ".3gp", ".3g2", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"}
    | {".wmv", ".asf", ".flv", ".mpg", ".mpeg", ".m2ts", ".ogv"}
)
# Any other file must begin as a container does, for FFmpeg alone finds sound in much that has none.
SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|riff|FORM|caff|\.snd|NIST_1A|fLaC|OggS|ID3|#!AMR|wvpk|FLV\x01|\.RMF|\.ra\xfd"
    rb"|Creative Voice|nut/|\x1aE\xdf\xa3|0&\xb2u|\x06\x0e\+4|\0\0\x01\xba|\x0bw|\x7f\xfe\x80\x01"
    rb"|\xff[\xe2\xe3\xf0-\xf5\xf8-\xfd]|.{4}(ftyp|moov|mdat|wide)|G.{187}G.{187}G|.{4}G.{191}G",
    re.DOTALL,
)


def find_audio(folder: Path) -> list[Path]:
    """The recordings at any depth. Other visible files are named on stderr."""
    found: list[Path] = []
    others: list[Path] = []
    for path in sorted(_visible(folder), key=str):
        (found if _is_audio(path) else others).append(path)
    if others and not folder.is_relative_to(PACKAGE):  # whose audio comes with its credits
        names = [printable(str(path.relative_to(folder))) for path in others]
        print(
            f"Passed over in {printable(str(folder))}, as not audio:{listing(names)}",
            file=sys.stderr,
        )
    return found


def _visible(root: Path) -> Iterator[Path]:
    """The files, and the folders that cannot be listed. Each folder is entered once."""
    seen = {identity(parent) for parent in root.resolve().parents}
    waiting, linked = [root], list[Path]()
    while waiting or linked:
        folder = (waiting or linked).pop(0)  # links last, so that a folder keeps its own name
        if identity(folder) in seen:
            continue
        seen.add(identity(folder))
        try:
            names = sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
        except OSError:
            yield folder
            continue
        for path in map(folder.joinpath, names):
            if not path.is_dir():
                yield path
            elif not path.is_symlink():
                waiting.append(path)
            elif not folder.resolve().is_relative_to(path.resolve()):
                linked.append(path)


def _is_audio(path: Path) -> bool:
    """True also of what cannot be opened, so that reading it names the cause."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        if not (exists(path) and (path.is_file() or path.is_dir())):
            return False
        with path.open("rb") as file:
            return bool(SIGNATURE.match(file.read(400))) and has_sound(path)
    except OSError:
        return True
