"""What the Snakefile asks for: the config, the plan, and each rule's inputs."""

import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from trace_audio.config import load_config
from trace_audio.errors import one_message
from trace_audio.files import write_text
from trace_audio.methods.base import Method
from trace_audio.pipeline.planning import checks, locks, models, resources
from trace_audio.pipeline.planning.plan import make_plan
from trace_audio.results import Plan, Results
from trace_audio.settings import PACKAGE

Resource = Callable[[Any, int], int]  # of a job's wildcards and attempt


class Launch:
    """`workflow` is Snakemake's. The plan is made on first use, so `download` needs no audio."""

    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        # A user's config replaces the demo's. Merging would leak the demo's datasets into it.
        demo = Path(str(workflow.basedir)) / "config.yaml"
        files = workflow.overwrite_configfiles or [demo]
        self._demo = [path.resolve() for path in files] == [demo.resolve()]
        with one_message():
            self.config = load_config(files, workflow.config_settings.config)
        self.results = Results(self.config.results)
        self.detectors = self.config.detectors()
        self._claimed = False

    @cached_property
    def plan(self) -> Plan:
        if not self.workflow.is_main_process:  # a cluster job, which must not plan again
            return self.results.plan
        with one_message():
            if self.workflow.non_local_exec and not self.workflow.dryrun:
                checks.check_plain_names(self.config)
            self._claim()
            threads = min(os.cpu_count() or 1, 8)
            return make_plan(
                self.config, threads=threads, dry_run=self.workflow.dryrun, demo=self._demo
            )

    def _claim(self) -> None:
        if not self._claimed:
            locks.claim(self.results.root)
            self._claimed = True

    def start(self) -> None:
        """Called once, just before the first job."""
        rules = {job.rule.name for job in self.workflow.dag.needrun_jobs()}
        with one_message():
            self._claim()
            if "download" in rules:
                write_text(self.results.download_file, self.config.model_dump_json())
            if rules - {"download", "prune"}:
                models.prepare(self.results)

    def command(self, step: str) -> str:
        """The start of a rule's shell command: the threads and the wildcards follow."""
        python = [sys.executable, "-m", "trace_audio.pipeline.steps"]
        if any(m.name == "CONDA" for m in self.workflow.deployment_settings.deployment_method):
            # The environment supplies Python and the libraries, and this installation the package.
            python = ["python", f"{self.workflow.basedir}/workflow/step.py", str(PACKAGE)]
        return shlex.join([*python, step, str(self.results.root)])

    def minutes(self, dataset: str, shard: str | None = None) -> float:
        shards = self.plan.shards[dataset]
        return shards[shard] if shard else sum(shards.values())

    def memory(self, job: str | Method) -> Resource:
        return lambda w, attempt: self._resource(resources.memory_mb, job, w, attempt)

    def runtime(self, job: str | Method) -> Resource:
        return lambda w, attempt: self._resource(resources.runtime_minutes, job, w, attempt)

    def _resource(
        self, amount: Callable[..., int], job: str | Method, wildcards: Any, attempt: int
    ) -> int:
        """`job` is a rule's name, or the method that is fitted."""
        if isinstance(job, Method):
            return amount(job.fit_cost, sum(map(self.minutes, job.calibrate_on)), attempt)
        method = self.detectors.get(wildcards.get("detector"))
        cost = method.score_cost if method else resources.COSTS[job]
        return amount(cost, self.minutes(wildcards.dataset, wildcards.get("shard")), attempt)

    def audio(self, dataset: str, shard: str | None = None) -> list[Path]:
        """What must be rendered before a dataset's audio, or one shard's, can be read."""
        shards = [shard] if shard else list(self.plan.shards[dataset])
        rendered = dataset in self.plan.rendered
        return [self.results.rendered_file(dataset, name) for name in shards if rendered]

    def stores(self, datasets: Collection[str], encoders: Iterable[str]) -> list[Path]:
        """With the rendered audio, whose index is part of a dataset's manifest."""
        return [file for dataset in datasets for file in self.audio(dataset)] + [
            self.results.marker(dataset, encoder, shard, self.plan.recipes[encoder])
            for dataset, encoder in product(datasets, encoders)
            for shard in self.plan.shards[dataset]
        ]

    def detector_encoders(self, detector: str) -> list[str]:
        return self.detectors[detector].detectors(self.config.encoders)[detector]

    def fit_inputs(self, method: Method) -> list[Path]:
        encoders = self.config.encoders
        tables = product(method.calibrate_on if method.reads_statistics else (), encoders)
        return [
            self.key("calibrate", method.name),
            *self.stores([*method.datasets, *method.rendered], encoders),
            *(self.results.statistics_file(*names) for names in tables),
        ]

    def key(self, step: str, *names: str) -> Path:
        """Planning writes the key files, so no rule may look for one before it."""
        assert self.plan
        return self.results.key(step, *names)
