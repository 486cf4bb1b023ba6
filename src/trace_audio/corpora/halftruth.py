"""HAD (Half-Truth) and ADD 2023 Track 2, which share one label format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from trace_audio.corpora.base import (
    Corpus,
    Download,
    Entry,
    audio_path,
    first_folder,
    located,
    tidy_spans,
    zenodo,
)
from trace_audio.files.rows import parse_lines
from trace_audio.files.text import parse_label, parse_number
from trace_audio.settings import UserPath


def read_labels(path: Path, audio: Path) -> Iterator[Entry]:
    """Lines of `id 0.00-1.26-T/1.26-2.12-F 0`. F is fake, and in the last field 0 is fake."""

    def parse(fields: list[str]) -> Entry:
        if len(fields) != 3:
            raise ValueError(f"{len(fields)} fields where `id spans label` has 3")
        name, stretches, label = fields
        fake = []
        for stretch in stretches.upper().split("/"):
            *times, kind = stretch.split("-")
            if len(times) != 2 or kind not in ("T", "F"):
                raise ValueError(f"{stretch!r} is not start-end-T or start-end-F")
            if kind == "F":
                fake.append((parse_number(times[0]), parse_number(times[1])))
        spoof = label == "0" if label in ("0", "1") else parse_label(label)
        if spoof != bool(fake):
            raise ValueError(f"the label {label} contradicts the spans (here 0 is fake)")
        name = name.removesuffix(".wav")
        return Entry(name, audio_path(audio, name + ".wav"), spoof, spans=tidy_spans(fake))

    return located(path, parse_lines(path, parse))


class HalfTruth(Corpus):
    format: Literal["had"]
    root: UserPath
    split: Literal["train", "dev", "test"]

    def entries(self) -> Iterator[Entry]:
        name = f"HAD_{self.split}"
        folder = first_folder(self.root / "HAD" / name, self.root / name)
        audio = folder / ("test" if self.split == "test" else "conbine")
        if (audio / audio.name).is_dir():
            audio /= audio.name
        return read_labels(folder / f"{name}_label.txt", audio)

    def downloads(self) -> list[Download]:
        return [zenodo(10377492, "HAD.zip", "4daef62a7cf20c71b052635c968ece1c", self.root)]

    def published_eer(self, n_bonafide: int, n_spoof: int) -> float | None:
        return 20.92 if self.split == "dev" and n_bonafide + n_spoof == 17_824 else None


class ADD2023(Corpus):
    format: Literal["add2023"]
    root: UserPath
    split: Literal["train", "dev", "test"]
    labels: UserPath | None = None

    def entries(self) -> Iterator[Entry]:
        folder = first_folder(self.root / f"ADD2023_Track2_{self.split}", self.root)
        return read_labels(self.labels or folder / "label.txt", folder / "wav")

    def published_eer(self, n_bonafide: int, n_spoof: int) -> float | None:
        return 33.43 if self.split == "test" and n_bonafide + n_spoof == 50_000 else None
