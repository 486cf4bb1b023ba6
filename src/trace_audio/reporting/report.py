"""The self-contained HTML report of a run."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from trace_audio.methods.detector import Detector
from trace_audio.reporting import plots
from trace_audio.reporting.formats import cells
from trace_audio.reporting.html import fill
from trace_audio.reporting.tables import ablations, describe
from trace_audio.results import Results


def render(results: Results, tables: Mapping[str, pd.DataFrame], provenance: Any) -> str:
    config, names = results.config, describe(results)
    thresholds = {
        name: Detector.load(results.detector_file(name)).threshold
        for name in names
        if names[name]["selected"]
    }
    datasets = {
        dataset: plots.dataset_figure(
            {n: pd.read_parquet(results.scores_file(dataset, n, "parquet")) for n in names},
            thresholds,
        )
        for dataset in config.datasets
    }
    by_encoder = ablations(results).groupby("encoder", sort=False)
    return fill(
        "report.html",
        config=config,
        plan=results.plan,
        tables={name: cells(table) for name, table in tables.items()},
        datasets=datasets,
        encoders={encoder: plots.encoder_figure(rows) for encoder, rows in by_encoder},
        provenance=json.dumps(provenance, indent=1, ensure_ascii=False),
    )
