"""Tell Snakemake when a stage 2 job is out of date.

Each job has a key file as an input, holding a digest of its code, settings and data. The file is
rewritten only when the digest changes. Unlike Snakemake's own record of params, it lies with the
results, so it stays true when they are moved or used from another folder.
"""

import inspect
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from trace_audio.encoders.checkpoints import is_hub_name
from trace_audio.files import digest, write_text
from trace_audio.methods.base import Method
from trace_audio.results import Plan, Results
from trace_audio.settings import PACKAGE

_IMPORT = re.compile(r"^\s*from trace_audio([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def write_keys(plan: Plan, manifests: Mapping[str, pd.DataFrame], results: Results) -> None:
    config = plan.config

    def write(step: str, names: tuple[str, ...], *parts: Any, of: Iterable[Method] = ()) -> None:
        code = [
            PACKAGE / "pipeline" / "steps" / step,
            *(Path(inspect.getfile(type(m))) for m in of),
        ]
        path, text = results.key(step, *names), digest(source_digest(*code), parts)
        if not path.exists() or path.read_text() != text:
            write_text(path, text)

    def columns(*names: str) -> dict[str, str]:
        return {d: digest([rows[n].tolist() for n in names]) for d, rows in manifests.items()}

    audio = columns("id", "digest", "shard")
    labels = columns("spoof", "speaker", "subset", "spans")
    data = {name: (audio[name], labels[name]) for name in manifests}
    plugins = [path.read_bytes() for path in config.statistics.plugins]
    statistics = config.statistics.windows, plugins
    # A detector names its model, so it must follow a model's folder that has moved.
    places = [
        e.model if is_hub_name(e.model) else Path(e.model).resolve()
        for e in config.encoders.values()
    ]
    encoders = list(plan.recipes.items()), places
    methods, detectors = config.entries().values(), config.detectors()
    for method in methods:
        sets = [data[name] for name in (*method.datasets, *method.rendered)]
        settings = method.model_dump(exclude={"statistics"}), method.detectors(config.encoders)
        tables = method.reads_statistics and statistics
        write("calibrate", (method.name,), settings, sets, encoders, tables, of=[method])
    for dataset in config.datasets:
        write("controls", (dataset,), audio[dataset])
        for detector, method in detectors.items():
            options = config.bootstrap, config.export_frames
            write("score", (dataset, detector), data[dataset], options, of=[method])
        write("ablate", (dataset,), data[dataset], of=[m for m in methods if m.has_ablations])
        for encoder, recipe in plan.recipes.items():
            write("statistics", (dataset, encoder), audio[dataset], recipe, statistics)
    templates = [
        path.read_bytes() for path in sorted((PACKAGE / "reporting" / "templates").glob("*.*"))
    ]
    shown = config.model_dump(exclude={"device", "batch_seconds", "results"})
    write("report", (), data, shown, plan.recipes, plan.overlap, templates, of=methods)


@cache
def source_digest(*modules: Path) -> str:
    """Of these modules and all in this package that they import."""
    sources: dict[Path, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        path = module / "__init__.py" if module.is_dir() else module.with_suffix(".py")
        if path in sources or not path.exists():
            continue
        sources[path] = path.read_text(encoding="utf-8")
        if path.name == "__init__.py" and "iter_modules(__path__)" in sources[path]:
            waiting += path.parent.glob("*.py")  # it imports whatever lies in its folder
        for parent, names in _IMPORT.findall(sources[path]):
            imported = PACKAGE.joinpath(*parent.split("."))
            waiting += [imported / name for name in re.findall(r"\w+", names)]
            waiting += [imported] if parent else []
    return digest([sources[path] for path in sorted(sources)])
