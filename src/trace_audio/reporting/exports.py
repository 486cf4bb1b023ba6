"""Scores and labels in the text formats that the field's own tools read."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trace_audio.files import atomic, write_text
from trace_audio.files.escaping import token
from trace_audio.windows import HOP, RATE


def write_scores(path: Path, ids: Sequence[str], scores: Sequence[float]) -> None:
    """ASVspoof's `id score`, where a higher score means bona fide."""
    write_text(path, "".join(f"{token(i)} {-s!r}\n" for i, s in zip(ids, scores, strict=True)))


def write_spans(
    path: Path, clips: Iterable[tuple[str, int, bool, Iterable[Sequence[float]] | None]]
) -> None:
    """LlamaPartialSpoof's label lines, from (id, samples, spoof, spans)."""
    lines = []
    for name, samples, spoof, spans in clips:
        seconds, done = samples / RATE, 0.0
        fields = [token(name), f"{seconds:.4f}", "spoof" if spoof else "bonafide"]
        if spans is not None:
            for start, end in (*spans, (seconds, seconds)):
                for kind, until in (
                    ("bonafide", min(start, seconds)),
                    ("spoof", min(end, seconds)),
                ):
                    if until > done:
                        fields.append(f"{done:.4f}-{until:.4f}-{kind}")
                        done = until
        lines.append(" ".join(fields) + "\n")
    write_text(path, "".join(lines))


def write_frames(
    path: Path, ids: Sequence[str], samples: Sequence[int], frames: Sequence[np.ndarray]
) -> None:
    """`id frame score` for each whole 20 ms, where a higher score means spoof."""
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    with atomic(path) as temporary, temporary.open("wb") as file:
        for first in range(0, len(ids), 1000):
            block = slice(first, first + 1000)
            counts = np.array(samples[block]) // HOP
            indices = [np.arange(count) for count in counts]
            # The encoders give up to one frame fewer than that; the last score stands in for it.
            scores = [s.take(i, mode="clip") for s, i in zip(frames[block], indices, strict=True)]
            names = pa.array(map(token, ids[block])).take(np.arange(len(counts)).repeat(counts))
            columns = [names, np.concatenate(indices), np.concatenate(scores).astype(np.float32)]
            pyarrow.csv.write_csv(pa.table(columns, ["id", "frame", "score"]), file, options)
