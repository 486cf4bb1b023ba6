"""Gather the jobs' measurements into the tables. docs/results.md describes the columns."""

import json
from collections.abc import Iterator

import pandas as pd

from trace_audio.methods.detector import Detector
from trace_audio.metrics.controls import CONTROLS
from trace_audio.metrics.evaluation import Row, separation
from trace_audio.results import Results

KEYS = ["dataset", "subset", "method", "encoder"]
COUNTS = ["n_bonafide", "n_spoof"]
RESULTS = [
    *(*KEYS, *COUNTS, "eer", "eer_low", "eer_high", "auc", "transfer_eer", "far", "frr"),
    *("layer", "selected", "role", "resampled", "n_skipped", "n_overlap", "paper_eer", "note"),
]
LOCATION = ["frame_eer_20ms", "frame_eer_160ms", "span_precision", "span_recall"]
ABLATION = ["dataset", "role", "encoder", "layer", "variant", "statistics", "eer", "auc"]


def build(results: Results) -> dict[str, pd.DataFrame]:
    """By the names in `results.TABLES`."""
    measured: dict[str, list[Row]] = {"results": [], "localisation": [], "cues": []}
    described, methods = describe(results), results.config.entries()
    for dataset in results.config.datasets:
        for name, columns in described.items():
            saved = json.loads(results.scores_file(dataset, name, "metrics.json").read_bytes())
            context = {"dataset": dataset, "role": results.config.role(dataset)} | columns
            for table, rows in saved.items():
                measured[table] += [context | row for row in rows]
    main = pd.DataFrame(_annotated(results, measured["results"]), columns=RESULTS)
    main["layer"] = main["layer"].astype("Int64")
    ablated = [name for name, method in methods.items() if method.has_ablations]
    whole = main[main["method"].isin(ablated) & (main["subset"] == "all")].dropna(subset="eer")
    tables = {
        "results": main,
        "localisation": pd.DataFrame(
            measured["localisation"], columns=[*KEYS, "role", *COUNTS, *LOCATION]
        ),
        "controls": pd.DataFrame(
            _controls(results), columns=["dataset", "subset", "control", "spoof_is", "eer", "auc"]
        ),
        "cues": pd.DataFrame(
            measured["cues"], columns=["dataset", "subset", "role", "cue", "eer", "auc"]
        ),
        "ablation_encoders": whole[
            ["dataset", "role", "encoder", "layer", "selected", "eer", "auc", "transfer_eer"]
        ],
    }
    grid = ablations(results).dropna(subset="eer")
    chosen = grid[grid["ablation"] == "fusion"][["encoder", "layer"]].drop_duplicates()
    for name in ("layers", "statistics", "order", "fusion"):
        rows = grid[grid["ablation"] == name]
        rows = rows.merge(chosen) if name == "statistics" else rows
        unused = {"layers": ["variant"], "statistics": ["variant"]}.get(name, [])
        tables[f"ablation_{name}"] = rows[ABLATION].drop(columns=unused)
    return tables


def describe(results: Results) -> dict[str, Row]:
    """For each detector, the columns that say which one a row is of."""
    described = {}
    for method in results.config.entries().values():
        names = method.detectors(results.config.encoders)
        saved = {name: Detector.load(results.detector_file(name)) for name in {method.name, *names}}
        chosen = next(name for name in names if saved[name] == saved[method.name])
        for name in names:
            columns = method.columns(name, saved[name].model)
            described[name] = {"method": method.name, "selected": name == chosen} | columns
    return described


def ablations(results: Results) -> pd.DataFrame:
    config = results.config
    parts = [
        pd.read_parquet(results.ablation_file(dataset, encoder)).assign(
            dataset=dataset, role=config.role(dataset), encoder=encoder
        )
        for dataset in config.datasets
        for encoder in config.encoders
        if config.ablated()
    ]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["ablation", *ABLATION])


def _annotated(results: Results, rows: list[Row]) -> Iterator[Row]:
    """Add what a reader must know before quoting a row."""
    skipped = {dataset: results.skipped(dataset) for dataset in results.config.datasets}
    methods = results.config.entries()
    for row in rows:
        corpus, lost = results.config.datasets[row["dataset"]], skipped[row["dataset"]]
        whole = row["subset"] == "all"
        row["n_skipped"] = int((whole | ~lost["spoof"] | (lost["subset"] == row["subset"])).sum())
        row["n_overlap"] = len(results.plan.overlap.get(row["dataset"], ()))
        if whole and methods[row["method"]].published and not corpus.channel:
            row["paper_eer"] = corpus.published_eer(row["n_bonafide"], row["n_spoof"])
        notes = [
            row.get("note"),
            row["role"] != "test" and f"{row['role']} set: not held out",
            row["n_skipped"] and f"{row['n_skipped']} files skipped",
            row["n_overlap"] and f"{row['n_overlap']} files of the set are also calibrated on",
            *(
                caution.text
                for caution in results.plan.cautions
                if caution.dataset in (None, row["dataset"])
                and caution.fitted in methods[row["method"]].datasets
            ),
        ]
        yield row | {"note": "; ".join(filter(None, notes))}


def _controls(results: Results) -> Iterator[Row]:
    """Each in its better direction, as a shortcut would be learnt."""
    for dataset in results.config.datasets:
        manifest = results.manifest(dataset)
        values = pd.read_parquet(results.controls_file(dataset))
        for control in CONTROLS:
            ways = (separation(manifest, sign * values[control].to_numpy()) for sign in (1, -1))
            for higher, lower in zip(*ways, strict=True):
                way, row = ("higher", higher) if higher["auc"] >= 0.5 else ("lower", lower)
                yield {"dataset": dataset, "control": control, "spoof_is": way} | row
