"""Share clips among shards, so that a new or changed file leaves the other shards alone."""

import numpy as np
import pandas as pd
import xxhash

from trace_audio.files import digest
from trace_audio.windows import RATE


def assign(rows: pd.DataFrame, minutes: float) -> pd.Series:
    """Each row's shard, named by a digest of the audio in it.

    Clips lie on a line by a hash, and a stretch of the line is halved until it fits `minutes`.
    The hash is led by the file's base name, which neither moving nor replacing the file changes.
    """
    unique = rows.drop_duplicates("digest")
    digests = np.array(unique["digest"].tolist(), object)
    places = np.array(
        [
            xxhash.xxh32_intdigest(name.rpartition("/")[2].encode()) << 32 | int(content[:8], 16)
            for name, content in zip(unique["id"].tolist(), digests, strict=True)
        ],
        np.uint64,
    )
    sizes = unique["samples"].to_numpy() * unique["channels"].map(len).to_numpy() / (60 * RATE)
    shard: dict[str, str] = {}

    def split(members: np.ndarray, bit: int) -> None:
        if sizes[members].sum() <= minutes or len(members) < 2 or bit < 0:
            contents = sorted(digests[members])
            shard.update(dict.fromkeys(contents, digest(contents)[:16]))
        else:
            upper = (places[members] >> bit & 1).astype(bool)
            split(members[~upper], bit - 1)
            split(members[upper], bit - 1)

    split(np.arange(len(unique)), 63)
    return pd.Series([shard[content] for content in rows["digest"].tolist()], rows.index, "str")


def minutes(rows: pd.DataFrame) -> dict[str, float]:
    """Of audio to encode, by shard."""
    unique = rows[rows["shard"] != ""].drop_duplicates("digest")
    samples = unique["samples"] * unique["channels"].map(len)
    return dict((samples.groupby(unique["shard"]).sum() / (60 * RATE)).items())
