"""Score one dataset with one detector, measure how it did, and export the scores."""

import json
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from trace_audio.files import atomic, write_text
from trace_audio.methods.detector import Assessment, Detector
from trace_audio.metrics import evaluation
from trace_audio.pipeline.examples import shard_windows
from trace_audio.reporting import exports
from trace_audio.results import Results, clips
from trace_audio.windows import segments, stitch


def run(results: Results, threads: int, dataset: str, name: str) -> None:
    config, detector = results.config, Detector.load(results.detector_file(name))
    model, manifest = detector.model, results.manifest(dataset)
    found: list[Assessment] = []
    alone: list[dict[str, float]] = []
    for rows, load in shard_windows(results, dataset, model.layers(), model.reads):
        tracks = []
        for clip in tqdm(clips(rows), dataset, unit="clip", delay=30, mininterval=10):
            count = len(segments(clip.samples, clip.channels))
            tracks.append(stitch([model.tracks(load(clip, n)) for n in range(count)], clip.samples))
        found += detector.assess(tracks, rows["channels"].tolist(), config.statistics.plugins)
        alone += map(model.cue_scores, tracks)
    cues = pd.DataFrame(alone)
    scores = np.array([a.score for a in found])
    flagged = np.array([a.decision == "spoof" for a in found])
    frames, spans = [a.frames for a in found], [[(s.start, s.end) for s in a.spans] for a in found]

    def path(kind: str) -> Path:
        return results.scores_file(dataset, name, kind)

    ids, samples = manifest["id"].tolist(), manifest["samples"].tolist()
    exports.write_scores(path("scores.txt"), ids, scores.tolist())
    known = exports.has_spans(manifest)
    clip_spans = zip(ids, samples, flagged, spans, strict=True)
    exports.write_spans(path("spans.txt"), compress(clip_spans, known))
    if config.export_frames:
        clip_frames = zip(ids, samples, frames, strict=True)
        exports.write_frames(path("frames.txt"), compress(clip_frames, known))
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
