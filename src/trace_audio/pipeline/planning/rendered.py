"""The datasets whose audio the workflow makes: splices, channels and the reference's copies."""

from collections.abc import Mapping

import pandas as pd

from trace_audio.augment.recipes import Recipe, window_source
from trace_audio.config import Config
from trace_audio.corpora.base import Corpus
from trace_audio.corpora.folder import Splice
from trace_audio.errors import InputError
from trace_audio.files import digest
from trace_audio.methods.base import Method
from trace_audio.pipeline.planning import derive
from trace_audio.pipeline.planning.manifests import usable
from trace_audio.windows import RATE, cuts

MAX_COPY_MINUTES = 60  # more of the reference would only slow calibration down


def apply_recipes(name: str, corpus: Corpus, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The dataset after its splicing and its channel."""
    rows = tables[name]
    plain = Recipe(channel=corpus.channel)
    if not isinstance(corpus, Splice):
        return derive.derive(rows, plain) if corpus.channel else rows
    if corpus.donors == "other-speaker" and rows["speaker"].nunique() < 2:
        raise InputError(f"dataset {name}: `other-speaker` needs a subfolder for each speaker")
    # An edit is made in one channel, so its untouched twin must not keep more.
    several = rows["channels"].map(len) > 1
    rows = rows.assign(
        digest=rows["digest"].mask(several, rows["digest"].map(lambda d: digest(d, "mono"))),
        channels=rows["channels"].map(lambda channels: list(channels[:1])),
    )
    pool = usable(tables.get(f"{name}~inserts", rows))
    pool = pool[derive.spliceable(pool)]
    if pool.empty:
        raise InputError(f"dataset {name}: no donor is readable and at least 1 s long")
    recipe = Recipe(crossfades=corpus.crossfades, channel=corpus.channel)
    edited = derive.derive(rows, recipe, corpus.donors, pool)
    edited["id"] += "+edit"
    # The untouched clips are rendered too, so that the two classes differ only by the edit.
    return pd.concat([derive.derive(rows, plain), edited], ignore_index=True)


def reference_copies(
    method: Method, config: Config, tables: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """The edited or degraded copies of its reference that a method is fitted on, as datasets."""
    if not (method.reference and method.copies):
        return {}
    rows = usable(tables[method.reference]).drop_duplicates("digest")
    rows = rows[derive.spliceable(rows)]
    if rows.empty:
        raise InputError(f"the reference {method.reference} has no clip of at least 1 s")
    inserts = tables["~inserts"][derive.spliceable(tables["~inserts"])]
    copies, parts = {}, _windows(rows)
    for name, copy in method.rendered.items():
        draw = parts["digest"].map(lambda d, c=copy: int(digest(c.name, d)[:8], 16) / 2**32)
        share = min(copy.share, MAX_COPY_MINUTES * 60 * RATE / rows["samples"].sum())
        hosts = parts[draw <= max(share, draw.min())]
        channel = copy.recipe.channel or config.datasets[method.reference].channel
        recipe = copy.recipe.model_copy(update={"channel": channel})
        pool = inserts if copy.donors == "inserts" else rows
        copies[name] = derive.derive(hosts, recipe, copy.donors, pool)
    return copies


def _windows(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each window, so that a copy can take a share of one long recording."""
    found = []
    for row in rows.to_dict("records"):
        for cut in cuts(row["samples"]):
            source = window_source(row["source"], cut, row["samples"])
            part = {"digest": source, "source": source, "samples": cut.stop - cut.start}
            found.append(row | part | {"start": cut.start})
    return pd.DataFrame(found)
