"""One job, as the rules call it. The arguments are STEP RESULTS THREADS [WILDCARD ...]."""

import sys
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from trace_audio.errors import one_message
from trace_audio.pipeline.ledger import Ledger
from trace_audio.pipeline.planning.locks import join
from trace_audio.results import Results

step, root, threads, *wildcards = sys.argv[1:]
with one_message():
    results = Results(Path(root))
    join(results.root)
    recording = (
        nullcontext()
        if step in ("download", "prune", "extract")
        else Ledger(results).recording(results.plan.keys["/".join([step, *wildcards])])
    )
    with recording:
        import_module(f"trace_audio.pipeline.steps.{step}").run(results, int(threads), *wildcards)
