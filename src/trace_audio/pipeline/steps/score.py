"""Score one dataset with one detector, measure how it did, and export the scores."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from trace_audio.files import atomic, write_text
from trace_audio.methods.detector import Assessment, Detector
from trace_audio.methods.extended.method import Extended
from trace_audio.methods.paper.method import Paper
from trace_audio.metrics import evaluation
from trace_audio.pipeline.examples import shard_examples
from trace_audio.reporting import exports
from trace_audio.results import Results
from trace_audio.windows import stitch


def run(results: Results, threads: int, dataset: str, name: str) -> None:
    config, detector = results.config, Detector.load(results.detector_file(name))
    manifest = results.manifest(dataset)
    found: list[Assessment] = []
    alone: list[dict[str, float]] = []
    for rows, clips in _tracks(results, dataset, detector):
        found += detector.assess(clips, rows["channels"].tolist(), config.statistics.plugins)
        if isinstance(detector.model, Extended):
            alone += map(detector.model.cue_scores, clips)
    cues = pd.DataFrame(alone)
    scores, flagged = (
        np.array([a.score for a in found]),
        np.array([a.decision == "spoof" for a in found]),
    )
    frames, spans = [a.frames for a in found], [a.spans for a in found]

    def path(kind: str) -> Path:
        return results.scores_file(dataset, name, kind)

    ids, samples = manifest["id"].tolist(), manifest["samples"].tolist()
    exports.write_scores(path("scores.txt"), ids, scores.tolist())
    times = ([(span.start, span.end) for span in own] for own in spans)
    exports.write_spans(path("spans.txt"), zip(ids, samples, flagged, times, strict=True))
    if config.export_frames:
        exports.write_frames(path("frames.txt"), ids, samples, frames)
    else:
        path("frames.txt").unlink(missing_ok=True)
    with atomic(path("parquet")) as temporary:
        table = manifest[["id", "spoof", "speaker", "subset"]].assign(score=scores, flagged=flagged)
        table.join(cues).to_parquet(temporary, index=False)
    measured = {
        "results": list(
            evaluation.detection(manifest, scores, detector.threshold, config.bootstrap)
        ),
        "localisation": list(evaluation.location(manifest, frames, spans)),
        "cues": [
            {"cue": cue} | row
            for cue in cues
            for row in evaluation.separation(manifest, cues[cue].to_numpy())
        ],
    }
    write_text(path("metrics.json"), json.dumps(measured))


def _tracks(
    results: Results, dataset: str, detector: Detector
) -> Iterator[tuple[pd.DataFrame, list[np.ndarray]]]:
    """Each shard's rows, with (channels, tracks, frames) for each row."""
    model = detector.model
    if isinstance(model, Paper):
        yield from results.layer_chords(dataset, model.encoder, model.layer)
        return
    for rows, clips in shard_examples(results, dataset):
        progress = tqdm(clips, dataset, unit="clip", delay=30, mininterval=10)
        yield (
            rows,
            [
                stitch([model.tracks(example.load()) for example in examples], samples)
                for examples, samples in zip(progress, rows["samples"], strict=True)
            ],
        )
