"""TRACE, from audio to tables. Rules only wire paths: each runs a module of trace_audio.pipeline.steps."""

from trace_audio.pipeline.planning.launch import Launch
from trace_audio.results import SCORE_FILES
from trace_audio.results import TABLES

launch = Launch(workflow)
settings, results = launch.config, launch.results


wildcard_constraints:
    dataset="[^/]+",
    encoder="[^/]+",
    detector="[^/]+",
    shard="[0-9a-f]+",
    recipe="[0-9a-f]+",


include: "workflow/rules/audio.smk"  # download, render
include: "workflow/rules/extract.smk"  # stage 1
include: "workflow/rules/statistics.smk"  # stage 2 from here on
include: "workflow/rules/detectors.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        # Any of these that is deleted is made again.
        lambda _: launch.stores(launch.plan.shards, settings.encoders),
        [results.statistics_file(d, e) for d in settings.datasets for e in settings.encoders],


onstart:
    launch.start()


onsuccess:
    if results.report.exists():
        print(f"The report is {results.report}, and the tables are in {results.root / 'tables'}")
