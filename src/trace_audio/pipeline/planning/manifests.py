"""Turn each configured dataset into the one table that every later step reads.

Columns: id, path, spoof, speaker, subset, spans (from the corpus); digest, sound, samples,
channels (from the audio); problem and shard (a skipped clip has a problem and no shard);
source, start and recipe (a rendered clip's original, its first sample there, and how it is made);
and the corpus's other columns (see `corpora.columns`). Without labels, spoof is NA throughout.
"""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trace_audio.augment.splice import SHORTEST_CLIP
from trace_audio.config import Config
from trace_audio.corpora.base import AbsentError, Corpus, Entry, is_labelled
from trace_audio.corpora.columns import PREFIX
from trace_audio.corpora.folder import Folder, Splice
from trace_audio.errors import InputError
from trace_audio.files import atomic, exists
from trace_audio.pipeline.planning import derive, shards
from trace_audio.pipeline.planning.scan import scan
from trace_audio.windows import RATE

SPAN_SLACK = 0.1  # seconds: corpora round their labels
INSERTS = Folder.model_validate({"format": "folder", "root": "package:inserts", "label": "spoof"})
SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("id", "path", "speaker", "subset")]
    + [("spoof", pa.bool_()), ("spans", pa.list_(pa.list_(pa.float64())))]
    + [("start", pa.int64()), ("samples", pa.int64()), ("channels", pa.list_(pa.int64()))]
    + [(name, pa.string()) for name in ("digest", "sound", "problem", "shard", "source", "recipe")]
)


def read_all(
    config: Config, cache: Path, threads: int
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """Each dataset's files, checked; and under `<name>~inserts`, the donors that it needs.

    Then the optional datasets that are not there, each with what is missing.
    """
    corpora: dict[str, Corpus] = dict(config.datasets)
    for name, dataset in config.datasets.items():
        if isinstance(dataset, Splice) and dataset.donors == "inserts":
            corpora[f"{name}~inserts"] = INSERTS.model_copy(update={"root": dataset.inserts})
    if any(method.copies for method in config.entries().values()):
        corpora["~inserts"] = INSERTS
    tables, problems, absent = {}, [], {}
    for name, corpus in corpora.items():
        try:
            entries = corpus.read()
            if corpus.optional and entries and not any(exists(e.path) for e in entries):
                raise AbsentError(f"none of its audio is there, such as {entries[0].path}")
            tables[name] = _table(entries)
        except InputError as error:
            no_file = isinstance(error.__cause__, FileNotFoundError)
            if corpus.optional and (no_file or isinstance(error, AbsentError)):
                absent[name] = str(error)
                continue
            hint = "\n  (The target `download` fetches this corpus.)" if corpus.downloads() else ""
            problems.append(f"dataset {name}: {error}{hint}")
    if problems:
        raise InputError("\n".join(problems))
    audio = scan(
        [path for rows in tables.values() for path in rows["path"].tolist()], cache, threads
    )
    return {name: _join(rows, audio, corpora[name]) for name, rows in tables.items()}, absent


def _table(entries: list[Entry]) -> pd.DataFrame:
    rows = pd.DataFrame(entries, columns=Entry._fields)
    if not is_labelled(rows):
        rows["spoof"] = rows["spoof"].astype("boolean")
    others = pd.DataFrame(map(dict, rows.pop("columns")), dtype=str)
    return rows.join(others.add_prefix(PREFIX))


def _join(rows: pd.DataFrame, audio: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    rows = rows.join(audio, on="path")
    rows = rows.assign(source=rows["digest"], recipe="", start=0)
    sound = rows["problem"] == ""
    ends = pd.Series([spans[-1][1] if spans else 0 for spans in rows["spans"]])
    for index in rows.index[sound & (ends > rows["samples"] / RATE + SPAN_SLACK)]:
        rows.loc[index, "problem"] = (
            f"a span ends at {ends[index]:g} s, after the audio's "
            f"{rows.loc[index, 'samples'] / RATE:.2f} s ({rows.loc[index, 'origin']})"
        )
    if isinstance(corpus, Splice):
        rows.loc[sound & ~derive.spliceable(rows), "problem"] = (
            f"under {SHORTEST_CLIP:g} s: too short to splice"
        )
    return rows


def usable(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["problem"] == ""]


def in_shards(rows: pd.DataFrame, shard_minutes: float) -> pd.DataFrame:
    """In an order that the labels have no part in."""
    rows = rows.assign(shard=shards.assign(usable(rows).sort_values("id"), shard_minutes))
    return rows.fillna({"shard": ""}).sort_values(["shard", "id"], ignore_index=True)


def write(rows: pd.DataFrame, path: Path) -> None:
    schema = pa.schema([*SCHEMA, *((n, pa.string()) for n in rows if n.startswith(PREFIX))])
    with atomic(path) as temporary:
        pq.write_table(pa.Table.from_pandas(rows, schema, preserve_index=False), temporary)
