"""ASVspoof 2019 LA, 2021 LA and DF, and 5. PartialSpoof shares the first one's protocol format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from trace_audio.corpora.base import AbsentError, Corpus, Entry, audio_path, first_folder, located
from trace_audio.errors import InputError
from trace_audio.files import exists
from trace_audio.files.rows import parse_lines
from trace_audio.files.text import parse_label
from trace_audio.settings import UserPath

# A protocol's fields. Those named - are unused.
FIELDS_2019 = "speaker id - attack key"
FIELDS_LA = "speaker id codec transmission attack key trim phase"
FIELDS_DF_STAGE_1 = "speaker id codec source attack key trim phase"
FIELDS_DF = f"{FIELDS_DF_STAGE_1} vocoder task team gender_pair language"
FIELDS_5 = "speaker id gender codec codec_quality codec_seed attack_tag attack key -"


def read_protocol(path: Path, audio: Path, suffix: str, *layouts: str) -> Iterator[Entry]:
    """The subset is the attack, or in DF, which has over 100 of them, the vocoder."""
    by_width = {len(names): names for names in map(str.split, layouts or [FIELDS_2019])}

    def parse(fields: list[str]) -> Entry:
        if len(fields) not in by_width:
            width, names = next(iter(by_width.items()))
            raise ValueError(f"{len(fields)} fields where `{' '.join(names)}` has {width}")
        row = dict(zip(by_width[len(fields)], fields, strict=True))
        name, speaker, spoof = row.pop("id"), row.pop("speaker"), parse_label(row.pop("key"))
        if row.get("codec") == "-":
            row["codec"] = "none"
        columns = {k: "" if v in ("-", "bonafide") else v for k, v in row.items() if k != "-"}
        subset = columns.get("vocoder", columns["attack"]) if spoof else ""
        file = audio_path(audio, name + suffix)
        return Entry(name, file, spoof, speaker, subset, columns=columns)

    return located(path, parse_lines(path, parse))


def _first_file(*candidates: Path, advice: str) -> Path:
    for path in candidates:
        if exists(path) and path.is_file():
            return path
    raise AbsentError(f"there is no file {candidates[0]}: {advice}")


class ASVspoof2019(Corpus):
    format: Literal["asvspoof2019"]
    root: UserPath
    split: Literal["train", "dev", "eval"]

    def entries(self) -> Iterator[Entry]:
        root = first_folder(self.root / "LA", self.root)
        name = f"ASVspoof2019.LA.cm.{self.split}.{'trn' if self.split == 'train' else 'trl'}.txt"
        audio = root / f"ASVspoof2019_LA_{self.split}" / "flac"
        return read_protocol(root / "ASVspoof2019_LA_cm_protocols" / name, audio, ".flac")


class ASVspoof2021(Corpus):
    format: Literal["asvspoof2021"]
    root: UserPath
    track: Literal["la", "df"]
    phase: Literal["eval", "progress", "hidden", "all"] = "eval"
    key: UserPath | None = None

    def entries(self) -> list[Entry]:
        name = f"ASVspoof2021_{self.track.upper()}_eval"
        audio = first_folder(self.root / name / "flac", self.root / "flac", self.root)
        # DF comes in four archives, which may each have been unpacked into a folder of its own.
        parts = {file.stem: str(file) for file in self.root.glob(f"{name}*/{name}/flac/*.flac")}
        layouts = [FIELDS_LA] if self.track == "la" else [FIELDS_DF, FIELDS_DF_STAGE_1]
        key = self.key or self._find_key()
        found = [
            entry._replace(path=parts[entry.id]) if entry.id in parts else entry
            for entry in read_protocol(key, audio, ".flac", *layouts)
            if self.phase in ("all", entry.columns["phase"].removesuffix("_track"))
        ]
        if not found:
            raise InputError(f"{key} has no trial of the phase {self.phase}")
        return found

    def _find_key(self) -> Path:
        track = self.track.upper()
        folders = (f"keys/{track}", f"{track}-keys-full/keys/{track}", "keys")
        roots = [self.root, *([self.root.parent] if (self.root / "flac").is_dir() else [])]
        return _first_file(
            *(root / folder / "CM" / "trial_metadata.txt" for root in roots for folder in folders),
            advice=f"unpack {track}-keys-full.tar.gz into `root`, or name the file with `key`",
        )


class ASVspoof5(Corpus):
    format: Literal["asvspoof5"]
    root: UserPath
    split: Literal["train", "dev", "eval"]

    def entries(self) -> Iterator[Entry]:
        name = f"ASVspoof5.{self.split}{'' if self.split == 'train' else '.track_1'}.tsv"
        places = self.root / name, self.root / "ASVspoof5_protocols" / name
        protocol = _first_file(*places, advice="unpack ASVspoof5_protocols.tar.gz into `root`")
        folder = {"train": "flac_T", "dev": "flac_D", "eval": "flac_E_eval"}[self.split]
        return read_protocol(protocol, self.root / folder, ".flac", FIELDS_5)
