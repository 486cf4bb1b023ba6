"""Stand between Snakemake's log and the terminal. Its log file still gets every record."""

import atexit
import logging
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

from snakemake.logging import logger

from trace_audio.pipeline.terminal.estimate import Task
from trace_audio.pipeline.terminal.progress import Progress

TARGETS = "all, tables, calibrate, download, prune, or a file of the results folder"
SPEAKING = {"download", "prune"}  # rules whose output is on the terminal as well as in their log
_STOPS = ("Terminating processes on user request", "Will exit after finishing")


class Messages(logging.Filter):
    """Tells each error once and plainly. While `quiet`, a run shows none of Snakemake's detail."""

    def __init__(self) -> None:
        super().__init__()
        self.quiet = self.interrupted = self._executing = False
        self.on_job: Callable[[str], None] = lambda rule: None  # that has finished
        self.on_nothing: Callable[[], None] = lambda: None  # to be done
        self._progress: Progress | None = None
        self._failures: dict[int, tuple[str, Path]] = {}  # by job
        self._errors: list[str] = []
        self._warned: set[str] = set()

    def follow(self, tasks: Mapping[int, Task]) -> None:
        """Show the progress of these jobs."""
        self._progress = Progress(tasks)

    def close(self) -> None:
        if self._progress:
            self._progress.close()

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = getattr(record, "event", None), record.getMessage()
        self._executing |= event == "workflow_started"
        if record.levelno >= logging.ERROR:
            self._error(record, text)
        else:
            self._news(record, text)
            if not (self.quiet and (self._executing or text.startswith("Assuming unrestricted"))):
                return True
            if record.levelno >= logging.WARNING or text.startswith("Creating conda"):
                self._warn(text)
        for handler in logger.handlers:
            if handler.name != "DefaultStreamHandler":
                handler.handle(record)
        return False

    def _news(self, record: logging.LogRecord, text: str) -> None:
        event, told, progress = getattr(record, "event", None), vars(record), self._progress
        if event == "job_info":
            self._failures.pop(told["jobid"], None)  # it has another try
            if progress:
                progress.begin(told["jobid"])
        elif event == "job_finished":
            if progress and (task := progress.tasks.get(told["job_id"])):
                progress.end(told["job_id"], succeeded=True)
                with progress.paused():
                    for warning in re.findall(r"^Warning: .*", _read(task.log), re.MULTILINE):
                        self._warn(warning)
                    self.on_job(task.rule)
        elif text.startswith("Nothing to be done"):
            self.on_nothing()
        elif text.startswith(_STOPS) and not self.interrupted:
            self.interrupted = True
            self.close()
            print("\nStopping the run.", file=sys.stderr)

    def _error(self, record: logging.LogRecord, text: str) -> None:
        """It waits for the end of the run, as another try may mend a job."""
        told = vars(record)
        if told.get("event") == "job_error":
            log = Path(told["log"][0])
            cause = _cause(log) or told["rule_msg"] or "it gave no cause, as when memory runs out"
            said = told["rule_name"] in SPEAKING and f"Error: {cause}" in _read(log)
            failure = f"a job of {told['rule_name']} failed" + ("" if said else f": {cause}")
            self._failures[told["jobid"]] = failure, log
            if self._progress:
                self._progress.end(told["jobid"], succeeded=False)
        elif "exception" in told:
            if not re.search("CalledProcessError in file|At least one job did not", text):
                self._errors.append(_plain(text))
        elif not (told.get("event") or self._failures or self.interrupted):
            self._warn(text)

    def conclude(self) -> None:
        """Jobs that failed alike are told as one."""
        self.close()
        logs = dict(reversed(self._failures.values()))
        causes = [
            f"{cause}\n  Its log is {log}"
            for cause, log in logs.items()
            if not self.interrupted or _cause(log)  # the others were only stopped
        ]
        if causes := causes + ([] if self.interrupted else self._errors):
            print("Error: " + "\n".join(dict.fromkeys(causes)), file=sys.stderr)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            print(text, file=sys.stderr)


@cache
def installed() -> Messages:
    """The one filter of Snakemake's logger."""
    messages = Messages()
    logger.addFilter(messages)
    atexit.register(messages.conclude)
    return messages


def _read(log: Path) -> str:
    with suppress(OSError):
        return log.read_text(errors="replace")
    return ""


def _cause(log: Path) -> str:
    causes = re.findall(r"^(?:Error: (.*)|([\w.]*Error\b.*))", _read(log), re.MULTILINE)
    if causes:
        return "".join(causes[-1])
    try:  # a job cannot log that the disk is full
        with TemporaryFile(dir=log.parent) as probe:
            probe.write(bytes(2**16))
    except OSError as error:
        return str(error.strerror)
    return ""


def _plain(text: str) -> str:
    if target := re.search(r"No rule to produce (.*?) \(if you use", text, re.DOTALL):
        return f"there is no target {target[1]}. The targets are {TARGETS}."
    if "Target rules may not contain wildcards" in text:
        return f"that rule cannot be a target: give it to --until. The targets are {TARGETS}."
    if "cores have to be specified" in text:
        return "say how many cores to use, with --cores N or --cores all"
    if text.startswith("Traceback"):
        return text.strip().splitlines()[-1]
    return re.sub(r"\A\w*(Error|Exception)[^\n]*?:\s+", "", text).strip()
