"""From a config to a plan on disk."""

import sys

from trace_audio import statistics
from trace_audio.config import Config
from trace_audio.errors import InputError, listing
from trace_audio.files import write_text
from trace_audio.pipeline.planning import checks, keys, manifests, models, rendered, shards
from trace_audio.results import Plan, Results
from trace_audio.store import DamagedStoreError, Store


def make_plan(config: Config, *, threads: int, dry_run: bool, demo: bool = False) -> Plan:
    """Raise InputError for whatever would stop the run. A dry run only reports faults in audio."""
    results = Results(config.results)
    checks.check_places(config, results, demo)
    statistics.load_plugins(config.statistics.plugins)
    recipes = {name: models.recipe(encoder, results) for name, encoder in config.encoders.items()}
    tables = manifests.read_all(config, results.plan_file.with_name("scan.parquet"), threads)

    if problems := checks.bad_audio(tables, results):
        if config.skip_bad_audio:
            _say(f"{problems}\nThey are skipped, and the tables count them.")
        else:
            remedy = "set `skip_bad_audio: true` (with `calibrate`, --skip-bad-audio)"
            _stop(f"{problems}\nMend them, or {remedy}.", dry_run)
            tables = {name: rows.assign(problem="") for name, rows in tables.items()}
    datasets = {
        n: rendered.apply_recipes(n, corpus, tables) for n, corpus in config.datasets.items()
    }
    try:
        checks.check_classes(config, datasets)
    except InputError as error:
        _stop(str(error), dry_run)
    methods = config.entries().values()
    copies = {name: copy.name for method in methods for name, copy in method.rendered.items()}
    for method in methods:
        datasets |= rendered.reference_copies(method, config, tables)
    datasets = {
        name: manifests.write(rows, results.manifest_file(name), config.shard_minutes)
        for name, rows in datasets.items()
    }

    plan = Plan(
        config=config,
        demo=demo,
        shards={name: shards.minutes(rows) for name, rows in datasets.items()},
        rendered=[name for name, rows in datasets.items() if (rows["recipe"] != "").any()],
        copies=copies,
        recipes=recipes,
        overlap=checks.overlap(config, datasets),
    )
    for name, ids in plan.overlap.items():
        _say(f"Warning: {len(ids):,} clips of {name} are also calibrated on:{listing(ids, 5)}")
    for name in config.datasets:
        if ids := checks.contradictions(datasets[name])["id"].tolist():
            _say(f"Warning: {name} has the same audio under both labels:{listing(ids, 6)}")
    _check_rendered(plan, datasets, results)
    _check_stores(plan, results)
    write_text(results.plan_file, plan.model_dump_json(indent=1))
    keys.write_keys(plan, datasets, results)
    return plan


def _check_rendered(plan: Plan, datasets: checks.Tables, results: Results) -> None:
    """Withdraw the index of each rendered shard that has lost a file, so that it is made again."""
    for dataset in plan.rendered:
        for shard, rows in manifests.usable(datasets[dataset]).groupby("shard"):
            index = results.rendered_file(dataset, shard)
            if not set(rows["digest"]) <= {path.stem for path in index.parent.glob("*.flac")}:
                index.unlink(missing_ok=True)


def _check_stores(plan: Plan, results: Results) -> None:
    """Withdraw the marker of each store that is gone or damaged, so that it is made again."""
    for dataset, names in plan.shards.items():
        for encoder, recipe in plan.recipes.items():
            for shard in names:
                path = results.store(dataset, encoder, shard, recipe)
                try:
                    if path.exists():
                        Store(path, key=path.stem)
                        continue
                except DamagedStoreError:
                    _say(f"{path} is damaged, and will be extracted again.")
                results.marker(dataset, encoder, shard, recipe).unlink(missing_ok=True)


def _stop(message: str, dry_run: bool) -> None:
    if not dry_run:
        raise InputError(message)
    _say(f"A real run would stop here: {message}")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
