"""What a run shows: its progress, its cautions, and then its main table or why it failed."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from snakemake.settings.enums import Quietness

from trace_audio.pipeline.terminal import messages
from trace_audio.pipeline.terminal.estimate import Task
from trace_audio.pipeline.terminal.summary import print_main_table
from trace_audio.results import Results


class Terminal:
    """`workflow` and the jobs are Snakemake's."""

    def __init__(self, workflow: Any, results: Results) -> None:
        self._workflow, self._results, self._table_shown = workflow, results, False
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        asked = workflow.output_settings
        listens = workflow.is_main_process and not (asked.verbose or asked.show_failed_logs)
        self._messages = messages.installed() if listens else messages.Messages()
        self._messages.quiet = listens and not (asked.dryrun or asked.printshellcmds)
        if not asked.dryrun:
            self._messages.on_nothing = self.finish
            self._messages.on_job = lambda rule: self._show_table() if rule == "tables" else None

    def start(self, jobs: Sequence[Any], expected: Callable[[str, Any], float]) -> None:
        """`expected` gives the core-seconds of a rule with its wildcards."""
        quiet = self._workflow.output_settings.quiet or ()
        unasked = Quietness.PROGRESS in quiet or Quietness.ALL in quiet
        speak = {job.rule.name for job in jobs} & messages.SPEAKING
        if unasked or speak or not self._messages.quiet:
            return
        tasks = {
            job.jobid: Task(
                job.rule.name,
                (job.rule.name, job.wildcards.get("encoder"), job.wildcards.get("detector")),
                expected(job.rule.name, job.wildcards),
                job.threads,
                Path(job.log[0]),
            )
            for job in jobs
            if job.log
        }
        if tasks:
            self._messages.follow(tasks)

    def finish(self) -> None:
        """Called when all that was asked for is there, whether or not a job had to run."""
        self._messages.close()
        dag, results = self._workflow.dag, self._results
        made = {job.rule.name for job in dag.jobs if dag.finished(job) or not dag.needrun(job)}
        if "tables" in made:
            self._show_table()
            tables = results.root / "tables"
            report = f", and the report is {results.report}" if "report" in made else ""
            print(f"\nThe tables are in {tables}{report}")
            if results.plan.left_out:
                print(f"They leave out what is not there: {', '.join(results.plan.left_out)}")
        elif self._messages.quiet and not any(dag.finished_jobs):
            print("Nothing to be done.")

    def _show_table(self) -> None:
        if not self._table_shown:
            self._table_shown = True
            with suppress(BrokenPipeError):  # which must not stop the jobs that are left
                print_main_table(self._results)
