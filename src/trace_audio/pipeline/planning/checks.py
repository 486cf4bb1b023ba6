"""What must hold of the data before a run is worth starting."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from trace_audio.config import Config
from trace_audio.errors import InputError
from trace_audio.files.text import is_label, parse_label
from trace_audio.pipeline.planning.manifests import usable
from trace_audio.results import Caution

MIN_PER_CLASS = 10
Tables = Mapping[str, pd.DataFrame]


def bad_audio(tables: Tables) -> list[str]:
    """A line for every unusable file of every dataset."""
    return [
        f"{name}: {path}: {problem}"
        for name, rows in tables.items()
        for path, problem in rows.loc[rows["problem"] != "", ["path", "problem"]].to_numpy()
    ]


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


def cautions(config: Config, tables: Tables) -> Iterator[Caution]:
    """From the corpora as they were read, where an edit's host is not yet labelled as a fake."""
    methods = config.entries().values()
    speakers = {name: set(usable(tables[name])["speaker"]) - {""} for name in config.datasets}
    for fitted in dict.fromkeys(name for method in methods for name in method.datasets):
        for name in config.datasets:
            if config.role(name) == "test" and (both := speakers[name] & speakers[fitted]):
                text = f"{len(both)} of {len(speakers[name])} speakers of {name} are also in "
                yield Caution(
                    name, fitted, f"{text}{config.role(fitted)} set {fitted}", sorted(both)
                )
    fakes = {s for rows in map(usable, tables.values()) for s in rows["sound"][rows["spoof"]]}
    for name in dict.fromkeys(filter(None, (method.reference for method in methods))):
        rows = usable(tables[name])
        filed = rows["id"].map(lambda clip: any(map(_says_fake, clip.split("/")[:-1])))
        for suspects, why in (
            (rows["sound"].isin(fakes), "have the same audio as known fakes"),
            (filed, "lie in a folder that is named for fakes"),
        ):
            if ids := rows["id"][suspects].tolist():
                yield Caution(None, name, f"{len(ids)} files of the reference {name} {why}", ids)


def _says_fake(folder: str) -> bool:
    return any(is_label(word) and parse_label(word) for word in (folder, folder.rstrip("sS")))
