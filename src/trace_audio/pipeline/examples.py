"""A dataset's windows with their stored embeddings, for the extended method."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from trace_audio.audio.clips import Clip, read_segments
from trace_audio.augment.recipes import window_source
from trace_audio.methods.extended import layers
from trace_audio.methods.inputs import Example, Window
from trace_audio.results import Results, clips
from trace_audio.store.shard import Shard
from trace_audio.windows import RATE, segments


def shard_examples(
    results: Results, dataset: str
) -> Iterator[tuple[pd.DataFrame, list[list[Example]]]]:
    """Each shard's manifest rows, with each row's examples in the order of `windows.segments`."""
    copy = results.plan.copies.get(dataset)
    reference = copy is not None or dataset == results.config.reference

    def examples(clip: Clip, row: Any, shards: Mapping[str, Shard]) -> Iterator[Example]:
        for index, (cut, _) in enumerate(segments(clip.samples, clip.channels)):
            spans = _within(row.spans, cut.start / RATE, cut.stop / RATE)
            yield Example(
                dataset=dataset,
                reference=reference,
                copy=copy,
                speaker=row.speaker,
                source=window_source(row.source, cut, clip.samples),
                seconds=(cut.stop - cut.start) / RATE,
                spoof=row.spoof and (spans is None or bool(spans)),
                spans=spans,
                load=partial(_window, clip, index, shards),
            )

    for name, rows in results.manifest(dataset).groupby("shard", sort=False):
        shards = {e: results.shard(dataset, e, name) for e in results.config.encoders}
        pairs = zip(clips(rows), rows.itertuples(), strict=True)
        yield rows, [list(examples(clip, row, shards)) for clip, row in pairs]


def _within(
    spans: np.ndarray | None, start: float, stop: float
) -> tuple[tuple[float, float], ...] | None:
    if spans is None:
        return None
    return tuple(
        (max(a, start) - start, min(b, stop) - start) for a, b in spans if a < stop and b > start
    )


def _window(clip: Clip, index: int, shards: Mapping[str, Shard]) -> Window:
    views = {
        name: shard.view(clip.id, index, layers(shard.checkpoint.family, shard.checkpoint.depth))
        for name, shard in shards.items()
    }
    return Window(_audio(clip)(index), views)


@lru_cache(maxsize=1)
def _audio(clip: Clip) -> Callable[[int], np.ndarray]:
    """A clip's segment by its index. Asked for in order, they cost one pass over the file."""
    stream = enumerate(read_segments(clip))

    def segment(wanted: int) -> np.ndarray:
        nonlocal stream
        for index, samples in stream:
            if index == wanted:
                return samples
        stream = enumerate(read_segments(clip))
        return segment(wanted)

    return segment
