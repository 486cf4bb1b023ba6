"""PartialSpoof v1.2."""

from collections.abc import Iterator
from typing import Literal

from trace_audio.corpora.asvspoof import read_protocol
from trace_audio.corpora.base import Corpus, Download, Entry, Spans, first_folder, zenodo
from trace_audio.corpora.segment_labels import read_segment_labels
from trace_audio.files import exists
from trace_audio.settings import UserPath

MD5 = {
    "train": "c4853ddd831e8e96b0e279fc0a512e7e",
    "dev": "ddd4cd3221b7210ac879f67452fb209e",
    "eval": "79c7c834d0d9979ecd374a98a059ea19",
    "protocols": "699d81f020e4b7fa8f33747010e1cba8",
    "segment_labels_v1.2": "c2bf6638e59ec7a5cf93c4a510fe4efe",
}
RESOLUTIONS = (0.01, 0.02, 0.04, 0.08)  # coarser labels would blur a 20 ms frame metric


class PartialSpoof(Corpus):
    format: Literal["partialspoof"]
    root: UserPath
    split: Literal["train", "dev", "eval"]

    def entries(self) -> Iterator[Entry]:
        root = first_folder(self.root / "database", self.root)
        protocols = root / "protocols" / "PartialSpoof_LA_cm_protocols"
        spans: dict[str, Spans] = {}
        for resolution in RESOLUTIONS:
            path = root / "segment_labels" / f"{self.split}_seglab_{resolution}.npy"
            if exists(path):
                spans = read_segment_labels(path, resolution)
                break
        protocol = protocols / f"PartialSpoof.LA.cm.{self.split}.trl.txt"
        for entry in read_protocol(protocol, root / self.split / "con_wav", ".wav"):
            known = spans.get(entry.id) if entry.spoof else ()
            yield entry._replace(subset="", spans=known, columns={})

    def downloads(self) -> list[Download]:
        parts = (self.split, "protocols", "segment_labels_v1.2")
        # The archives hold the folder `database`, which `root` may be or may contain.
        folder = self.root.parent if self.root.name == "database" else self.root
        return [zenodo(5766198, f"database_{part}.tar.gz", MD5[part], folder) for part in parts]

    def published_eer(self, n_bonafide: int, n_spoof: int) -> float | None:
        return 8.08 if (n_bonafide, n_spoof) == (7_355, 63_882) else None
