"""ASVspoof 2019 LA, whose protocol format PartialSpoof shares."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from trace_audio.corpora.base import Corpus, Entry, audio_path, first_folder, located
from trace_audio.files.rows import parse_lines
from trace_audio.files.text import parse_label
from trace_audio.settings import UserPath


def read_protocol(path: Path, audio: Path, suffix: str) -> Iterator[Entry]:
    """Lines of `speaker id - attack key`; the attack becomes the subset."""

    def parse(fields: list[str]) -> Entry:
        if len(fields) != 5:
            raise ValueError(f"{len(fields)} fields where `speaker id - attack key` has 5")
        speaker, name, _, attack, key = fields
        spoof = parse_label(key)
        return Entry(
            name, audio_path(audio, name + suffix), spoof, speaker, attack if spoof else ""
        )

    return located(path, parse_lines(path, parse))


class ASVspoof2019(Corpus):
    format: Literal["asvspoof2019"]
    root: UserPath
    split: Literal["train", "dev", "eval"]

    def entries(self) -> Iterator[Entry]:
        root = first_folder(self.root / "LA", self.root)
        name = f"ASVspoof2019.LA.cm.{self.split}.{'trn' if self.split == 'train' else 'trl'}.txt"
        audio = root / f"ASVspoof2019_LA_{self.split}" / "flac"
        return read_protocol(root / "ASVspoof2019_LA_cm_protocols" / name, audio, ".flac")
