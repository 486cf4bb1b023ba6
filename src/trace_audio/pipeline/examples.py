"""The stores and the audio, read as the windows that a method is fitted on and scores."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from trace_audio.audio.clips import Clip, read_segments
from trace_audio.augment.recipes import window_source
from trace_audio.errors import InputError
from trace_audio.files import write_text
from trace_audio.methods.base import Encoders, Method, Model
from trace_audio.methods.detector import Detector
from trace_audio.methods.inputs import Example, Layers, View, Window
from trace_audio.progress import progress
from trace_audio.results import Results, clips
from trace_audio.store.shard import Shard
from trace_audio.windows import RATE, segments, stitch

Loader = Callable[[Clip, int], Window]  # of a clip and an index into its `windows.segments`
_NO_SAMPLES = np.empty(0, np.float32)


class StoredData:
    """A results folder as the `Data` that one method is fitted on and scores."""

    def __init__(self, results: Results, method: Method, threads: int = 1) -> None:
        self._results, self._method, self.threads = results, method, threads
        self._stand_ins = results.plan.stand_ins.get(method.name, {})
        self.encoders: Encoders = results.config.encoders
        self.checkpoint, self.manifest = results.checkpoint, results.manifest
        self.statistics, self.chords = results.statistics, results.layer_chords

    def save_ablations(self, text: str) -> None:
        write_text(self._results.variants_file(self._method.suffix), text)

    def detector(self, name: str) -> Detector:
        detector = Detector.load(self._results.detector_file(name))
        for theirs, ours in self._stand_ins.items():
            if (found := self.checkpoint(ours)).weights != detector.encoders[
                theirs
            ].checkpoint.weights:
                raise InputError(f"{found.model} has other weights than {name} was fitted with")
        return detector

    def tracks(self, dataset: str, model: Model) -> Iterator[tuple[list[np.ndarray], list[Any]]]:
        """Shard by shard: each clip's (channels, tracks, frames), and its channels' numbers."""
        bar = progress(dataset, step=1, total=len(self.manifest(dataset)))
        for rows, load in self._shards(dataset, model.layers(), model.reads):
            tracks = []
            for clip in clips(rows):
                count = len(segments(clip.samples, clip.channels))
                parts = [model.tracks(load(clip, index)) for index in range(count)]
                tracks.append(stitch(parts, clip.samples))
                bar.update()
            yield tracks, rows["channels"].tolist()

    def _shards(
        self, dataset: str, layers: Layers, reads: Collection[str]
    ) -> Iterator[tuple[pd.DataFrame, Loader]]:
        """Each shard's manifest rows, and a way to load windows that hold only what is read."""
        for name, rows in self.manifest(dataset).groupby("shard", sort=False):
            shards = {
                e: self._results.shard(dataset, self._stand_ins.get(e, e), name) for e in layers
            }
            yield rows, partial(_window, shards, layers, reads)

    def examples(self, datasets: Sequence[str], layers: Layers) -> list[Example]:
        return [example for dataset in datasets for example in self._examples(dataset, layers)]

    def _examples(self, dataset: str, layers: Layers) -> Iterator[Example]:
        copy = self._results.plan.copies.get(dataset)
        reference = copy is not None or dataset == self._method.reference
        for rows, load in self._shards(dataset, layers, self._method.model.reads):
            for clip, row in zip(clips(rows), rows.itertuples(), strict=True):
                for index, (cut, _) in enumerate(segments(clip.samples, clip.channels)):
                    spans = _within(row.spans, cut.start / RATE, cut.stop / RATE)
                    yield Example(
                        dataset=dataset,
                        reference=reference,
                        copy=copy,
                        corpus=row.subset if reference else "",
                        speaker=row.speaker,
                        recording=row.id,
                        source=window_source(row.source, cut, clip.samples),
                        seconds=(cut.stop - cut.start) / RATE,
                        spoof=row.spoof and (spans is None or bool(spans)),
                        spans=spans,
                        load=partial(load, clip, index),
                    )


def _within(
    spans: np.ndarray | None, start: float, stop: float
) -> tuple[tuple[float, float], ...] | None:
    if spans is None:
        return None
    return tuple(
        (max(a, start) - start, min(b, stop) - start) for a, b in spans if a < stop and b > start
    )


def _window(
    shards: Mapping[str, Shard], layers: Layers, reads: Collection[str], clip: Clip, index: int
) -> Window:
    views = {
        e: View(
            {n: shard.segment_units(clip.id, index, n) for n in layers[e] if "embeddings" in reads},
            {n: shard.segment_chords(clip.id, index, n) for n in layers[e] if "chords" in reads},
            {n: shard.segment_norms(clip.id, index, n) for n in layers[e] if "norms" in reads},
        )
        for e, shard in shards.items()
    }
    return Window(_audio(clip)(index) if "waveform" in reads else _NO_SAMPLES, views)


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
