"""One job, as the rules call it. The arguments are STEP RESULTS THREADS [WILDCARD ...]."""

import sys
from importlib import import_module
from pathlib import Path

from trace_audio.errors import one_message
from trace_audio.pipeline.planning.locks import join
from trace_audio.results import Results

step, root, threads, *wildcards = sys.argv[1:]
with one_message():
    join(Path(root))
    import_module(f"trace_audio.pipeline.steps.{step}").run(
        Results(Path(root)), int(threads), *wildcards
    )
