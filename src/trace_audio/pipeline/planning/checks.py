"""What must hold of the data before a run is worth starting."""

import json
import re
from collections.abc import Mapping

import pandas as pd

from trace_audio.config import Config
from trace_audio.corpora.folder import Folder, Splice
from trace_audio.errors import InputError, listing
from trace_audio.files import write_text
from trace_audio.pipeline.planning.manifests import usable
from trace_audio.results import Results

MIN_PER_CLASS = 10
Tables = Mapping[str, pd.DataFrame]


def bad_audio(tables: Tables, results: Results) -> str | None:
    """One message for every unusable file of every dataset."""
    problems = [
        f"{name}: {path}: {problem}"
        for name, rows in tables.items()
        for path, problem in rows.loc[rows["problem"] != "", ["path", "problem"]].to_numpy()
    ]
    full = results.root / "bad_audio.txt"
    if not problems:
        full.unlink(missing_ok=True)
        return None
    write_text(full, "\n".join(problems) + "\n")
    rest = f" (all are in {full})" if len(problems) > 50 else ""
    return f"{len(problems):,} files cannot be used{rest}:{listing(problems, 50)}"


def check_places(config: Config, results: Results, demo: bool) -> None:
    if (
        demo
        and results.plan_file.exists()
        and not json.loads(results.plan_file.read_bytes()).get("demo")
    ):
        raise InputError(
            f"{results.root} holds another config's results, which the demo would replace. Pass "
            "that config with --configfile, or send the demo elsewhere with --config results=demo."
        )
    for name, corpus in config.datasets.items():
        if isinstance(corpus, Folder | Splice) and results.root.resolve().is_relative_to(
            corpus.root.resolve()
        ):
            raise InputError(
                f"{results.root} lies inside the folder of dataset {name}, so the audio that the "
                "workflow makes would be read back as part of it. Put the results elsewhere."
            )


def check_plain_names(config: Config) -> None:
    """Snakemake hands a cluster job its names through a shell, and does not quote them fully."""
    for name in (*config.datasets, *config.encoders, str(config.results)):
        if not re.fullmatch(r"[\w./+-]+", name):
            raise InputError(f"on a cluster, {name!r} may hold only letters, digits and _ . + -")


def check_classes(config: Config, manifests: Tables) -> None:
    for name in config.datasets:
        if usable(manifests[name]).empty:
            raise InputError(f"dataset {name} has no usable file")
    if config.reference and usable(manifests[config.reference])["spoof"].any():
        raise InputError(f"the reference {config.reference} must hold genuine speech only")
    for method in config.entries().values():
        method.check({name: usable(manifests[name]) for name in method.datasets})
    if config.calibrate_on:
        rows = usable(pd.concat([manifests[n] for n in config.calibrate_on], ignore_index=True))
        content = _content(rows)
        spoof = rows["spoof"][~content.duplicated() & ~content.isin(_content(contradictions(rows)))]
        if min(spoof.sum(), (~spoof).sum()) < MIN_PER_CLASS:
            raise InputError(
                f"calibration needs at least {MIN_PER_CLASS} different files of each class, and "
                f"{' + '.join(config.calibrate_on)} has {(~spoof).sum()} bona fide and "
                f"{spoof.sum()} spoof"
            )


def _content(rows: pd.DataFrame) -> pd.Series:
    """Equal for clips that sound the same. A rendered clip's `sound` is its source's."""
    return rows["sound"].where(rows["recipe"] == "", rows["digest"])


def contradictions(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose audio is there both as bona fide and as spoof."""
    content = _content(rows)
    both = set(content[rows["spoof"]].tolist()) & set(content[~rows["spoof"]].tolist())
    return rows[content.isin(both)]


def overlap(config: Config, manifests: Tables) -> dict[str, list[str]]:
    """Test set -> ids whose sound, or whose source's, is also calibrated on or in the reference."""
    tests = [name for name in config.datasets if config.role(name) == "test"]
    seen = {s for name in config.datasets if name not in tests for s in manifests[name]["sound"]}
    found = {}
    for name in tests:
        rows = usable(manifests[name])
        pairs = zip(rows["id"].tolist(), rows["sound"].tolist(), strict=True)
        found[name] = [clip for clip, sound in pairs if sound in seen]
    return {name: ids for name, ids in found.items() if ids}
