"""Run a step inside a conda environment: step.py PACKAGE_FOLDER STEP ARGUMENTS...

The environment holds the libraries but not trace_audio. Putting the package's parent on the path
could bring another Python's site-packages with it, so the package alone is loaded.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location

spec = spec_from_file_location("trace_audio", f"{sys.argv.pop(1)}/__init__.py")
assert spec and spec.loader
sys.modules["trace_audio"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["trace_audio"])
runpy.run_module("trace_audio.pipeline.steps", run_name="__main__")
