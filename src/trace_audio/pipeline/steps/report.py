"""The tables in three formats, the record of what made them, and the HTML report."""

import json

from trace_audio.files import write_text
from trace_audio.provenance import versions
from trace_audio.reporting import exports, formats, report, tables
from trace_audio.results import Results


def run(results: Results, threads: int) -> None:
    config = results.config
    for dataset in config.datasets:
        exports.write_labels(results.labels_file(dataset), results.manifest(dataset))
    made = tables.build(results)
    for name, table in made.items():
        for suffix, render in formats.RENDERERS.items():
            write_text(results.table(name, suffix), render(table))
    provenance = {
        "versions": versions(),
        "encoders": {name: results.checkpoint(name).model_dump() for name in config.encoders},
        "config": config.model_dump(mode="json"),
    }
    write_text(results.provenance_file, json.dumps(provenance, indent=1))
    write_text(results.report, report.render(results, made, provenance))
