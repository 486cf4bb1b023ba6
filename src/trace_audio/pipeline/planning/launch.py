"""What the Snakefile asks for: the config, the plan, and each rule's inputs."""

import gc
import json
import os
import shlex
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from trace_audio.config import load_config
from trace_audio.errors import InputError, one_message
from trace_audio.files import write_text
from trace_audio.methods.base import Cost, Method
from trace_audio.pipeline import workers
from trace_audio.pipeline.ledger import Ledger
from trace_audio.pipeline.planning import checks, jobs, locks, models, resources
from trace_audio.pipeline.planning.commit import commit
from trace_audio.pipeline.planning.jobs import Job
from trace_audio.pipeline.planning.plan import Draft, make_plan
from trace_audio.pipeline.planning.sharing import share
from trace_audio.pipeline.terminal import Terminal
from trace_audio.pipeline.unrecorded import LOG_TITLE
from trace_audio.results import Plan, Results
from trace_audio.settings import PACKAGE

# Snakemake reads only UTF-8, so `trace-audio run` names the config files under this key instead.
CONFIG_FILES = "trace_audio_configfiles"
Resource = Callable[[Any, int], int]  # of a job's wildcards and attempt


def logged(command: str, shown: bool = False) -> str:
    """A rule's shell command, with its output in its log and, if `shown`, on the terminal."""
    title = f"echo '{LOG_TITLE}' > {{log:q}}; {command}"
    return f"{title} 2>&1 | tee -a {{log:q}}" if shown else f"{title} >> {{log:q}} 2>&1"


class Launch:
    """`workflow` is Snakemake's. The plan is made on first use, so `download` needs no audio."""

    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        # A user's config replaces the demo's. Merging would leak the demo's datasets into it.
        demo = Path(str(workflow.basedir)) / "config.yaml"
        files, overrides = workflow.overwrite_configfiles, dict(workflow.config_settings.config)
        if packed := overrides.pop(CONFIG_FILES, None):
            files = [Path(name) for name in json.loads(bytes.fromhex(packed[1:]))]
        files = files or [demo]
        self._demo = [path.resolve() for path in files] == [demo.resolve()]
        with one_message():
            self.config = load_config(files, overrides)
        self.results = Results(self.config.results)
        self.detectors = self.config.detectors()
        required = {name: c for name, c in self.config.datasets.items() if not c.optional}
        self._certain = self.config.model_copy(update={"datasets": required})
        self._claimed, self._stale, self._spared = False, set[Job](), set[Job]()
        gc.freeze()  # what has been imported need not be searched for garbage again
        gc.enable()
        self._conda = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)
        forks = workflow.is_main_process and not (self._conda or workflow.output_settings.dryrun)
        self._workers = workers.start() if forks else None
        self.terminal = Terminal(workflow, self.results)

    @cached_property
    def plan(self) -> Plan:
        # A cluster job must not plan again.
        return self._draft.results.plan if self.workflow.is_main_process else self.results.plan

    @cached_property
    def _draft(self) -> Draft:
        workflow, threads = self.workflow, min(os.cpu_count() or 1, 8)
        with one_message():
            if workflow.touch or getattr(workflow.execution_settings, "no_hooks", False):
                raise InputError("--touch and --no-hooks would pass old results off as current")
            if not workflow.dryrun:
                if workflow.non_local_exec:
                    checks.check_plain_names(self.config)
                self._claim()
            draft = make_plan(
                self.config, threads=threads, dry_run=workflow.dryrun, demo=self._demo
            )
            self._spared = share(draft, dry_run=workflow.dryrun or not workflow.executor_plugin)
            rules = {rule.name for rule in workflow.dag.forcerules}

            def forced(job: Job) -> bool:
                named = workflow.dag.forcefiles & {*self.outputs(*job)}
                return jobs.rule(job) in rules or bool(named)

            self._stale = set(jobs.stale(draft.results, draft.ledger, forced))
            for job in self._stale:
                workflow.dag.forcefiles.update(self.outputs(*job))
            if not workflow.dryrun:
                draft.ledger.save_digests()
        return draft

    @cached_property
    def _graph(self) -> dict[Job, list[Job]]:
        """Under the job ("all",), those that the default target asks for."""
        graph = jobs.graph(self.plan)
        return graph | {("all",): list(graph)}

    def _claim(self) -> None:
        if not self._claimed:
            locks.claim(self.results.root)
            self._claimed = True

    def start(self) -> None:
        """Called once, just before the first job."""
        running = list(self.workflow.dag.needrun_jobs())
        rules, ledger = {job.rule.name for job in running}, Ledger(self.results)
        if self.workflow.local_exec:
            self.workflow.scheduler.job_rate_limiter = None  # its timer delays the end by a second
            if self._workers:
                os.environ[workers.ADDRESS] = self._workers
        with one_message():
            self._claim()
            ledger.check(self.results.log(rule) for rule in rules & {"download", "prune"})
            if "download" in rules:
                with ledger.recording():
                    write_text(self.results.download_file, self.config.model_dump_json())
            if "prune" in rules:
                text = self.plan.model_dump_json()
                with ledger.recording():
                    write_text(self.results.prune_file, text)
            if rules - {"download", "prune"}:
                models.prepare(self._draft.results, self._draft.folders)
                commit(self._draft)
                # Snakemake fails a job whose input is dated later than its output.
                now = self.results.plan_file.stat().st_mtime
                for path in {Path(file) for job in running for file in job.input}:
                    if path.exists() and path.stat().st_mtime > now:
                        path.touch()
        self.terminal.start(running, self._expected)

    def inputs(self, *job: str) -> Callable[[Any], list[str]]:
        """`job` may hold wildcards. A current job's are ancient, so no file's time reruns it."""

        def files(wildcards: Any) -> list[str]:
            asked = tuple(part.format_map(dict(wildcards.items())) for part in job)
            if asked not in self._graph:
                raise SystemExit(
                    f"Error: the config has no {job[0]} job for {', '.join(asked[1:])}"
                )
            needs = [need for need in self._graph[asked] if need not in self._spared]
            found = [file for need in needs for file in self.outputs(*need)]
            return found if asked in self._stale or job == ("all",) else ancient(found)

        return files

    def outputs(self, *job: str) -> list[str]:
        """Those known before planning: an optional dataset's labels may never be written."""
        return [str(file) for file in jobs.outputs(self._certain, self.results, job)]

    def log(self, *job: str) -> str:
        return str(jobs.log(self.results, job))

    def command(self, step: str) -> str:
        """The start of a rule's shell command: the threads and the wildcards follow."""
        python = [sys.executable, "-m", workers.STEPS]
        if self._conda:
            # The environment supplies Python and the libraries, and this installation the package.
            python = ["python", f"{self.workflow.basedir}/workflow/step.py", str(PACKAGE)]
        return shlex.join([*python, step, str(self.results.root)])

    def minutes(self, dataset: str, shard: str | None = None) -> float:
        shards = self.plan.shards[dataset]
        return shards[shard] if shard else sum(shards.values())

    def memory(self, job: str | Method) -> Resource:
        return lambda w, attempt: resources.memory_mb(*self._workload(job, w), attempt)

    def runtime(self, job: str | Method) -> Resource:
        return lambda w, attempt: resources.runtime_minutes(*self._workload(job, w), attempt)

    def _workload(self, job: str | Method, wildcards: Any) -> tuple[Cost, float]:
        """Its cost and minutes of audio. `job` is a rule's name, or the method that is fitted."""
        if isinstance(job, Method):
            return job.fit_cost, sum(map(self.minutes, [*job.datasets, *job.rendered]))
        method = self.detectors.get(wildcards.get("detector"))
        cost = method.score_cost if method else resources.COSTS[job]
        return cost, self.minutes(wildcards.dataset, wildcards.get("shard"))

    def _expected(self, rule: str, wildcards: Any) -> float:
        """A job's core-seconds, roughly, from the time that it asks of a scheduler."""
        method = self.config.entries().get(rule.removeprefix("calibrate_")) if "_" in rule else None
        if not (method or wildcards):
            return 0.1 * len(self.config.datasets) * len(self.detectors)  # tables and pages
        (_, _, fixed, rate), minutes = self._workload(method or rule, wildcards)
        if rule == "extract":  # its cost is that of a base-sized encoder on a CPU
            checkpoint = self._draft.results.checkpoint(wildcards.encoder)
            depth = self.plan.encoders[wildcards.encoder].last(checkpoint.depth)
            rate *= depth * checkpoint.width**2 / (12 * 768**2)
        else:
            rate /= 5  # the others ask for at least this many times what they take
        return fixed / 30 + 60 * rate * minutes
