"""Each clip's duration, share of silence and level."""

import pandas as pd

from trace_audio.audio.clips import read_segments
from trace_audio.files import atomic
from trace_audio.metrics.controls import measure
from trace_audio.results import Results, clips


def run(results: Results, threads: int, dataset: str) -> None:
    rows = results.manifest(dataset)
    table = pd.DataFrame([measure(read_segments(clip), clip.samples) for clip in clips(rows)])
    with atomic(results.controls_file(dataset)) as temporary:
        table.assign(id=rows["id"]).to_parquet(temporary, index=False)
