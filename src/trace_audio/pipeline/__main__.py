"""Snakemake as `trace-audio run` starts it: the same options, and a plain message for a mistake."""

import io
import json
import logging
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stderr, suppress
from pathlib import Path

from snakemake import cli
from snakemake.logging import logger

from trace_audio.errors import InputError, one_message
from trace_audio.pipeline.planning.launch import CONFIG_FILES

TARGETS = "all, calibrate, download, prune, or a file of the results folder"
ORDER = "A target goes before the options."


class Errors(logging.Filter):
    """Keeps Snakemake's errors off the terminal, to be told once the run has ended."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[int, str] = {}  # why each failed
        self.others: list[str] = []

    def filter(self, record: logging.LogRecord) -> bool:
        event, told = getattr(record, "event", None), vars(record)
        if event == "job_finished":  # perhaps at a second try
            self.jobs.pop(told["job_id"], None)
        if record.levelno < logging.ERROR:
            return True
        if event == "job_error":
            if told["jobid"] not in self.jobs:
                print(f"A job of {told['rule_name']} has failed.", file=sys.stderr)
                failure = _failure(told["rule_name"], Path(told["log"][0]), told["rule_msg"])
                self.jobs[told["jobid"]] = failure
        elif (
            hasattr(record, "exception") and "CalledProcessError in file" not in record.getMessage()
        ):
            self.others.append(record.getMessage())
        else:
            return not (self.jobs or event)
        return False

    def message(self) -> str:
        others = [_plain(text) for text in self.others if "At least one job did not" not in text]
        return "\n".join(filter(None, [*self.jobs.values(), *others])) or "the run was stopped"


def _failure(rule: str, log: Path, scheduler_says: str | None) -> str:
    text = ""
    with suppress(OSError):
        text = log.read_text(errors="replace")
    causes = re.findall(r"^(?:Error: (.*)|([\w.]*Error\b.*))", text, re.MULTILINE)
    cause = "".join(causes[-1]) if causes else scheduler_says
    cause = cause or "it gave no cause, as when memory or disk runs out"
    return f"a job of {rule} failed: {cause}\n  Its log is {log}"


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


def _parse(words: list[str]) -> tuple[ArgumentParser, Namespace]:
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            return cli.parse_args(words)
    except SystemExit as stop:
        if not stop.code:
            raise
        raise InputError(re.split(r"\b[Ee]rror: ", said.getvalue())[-1].strip()) from None


def _hide_config_files(args: Namespace) -> None:
    for entry in args.config or ():
        if not re.match(r"[a-zA-Z_][\w-]*\w=", entry):
            raise InputError(f"--config takes KEY=VALUE, not {entry}. {ORDER}")
    files = [Path(name) for name in args.configfile or ()]
    for index, file in enumerate(files):
        if not file.exists():
            raise InputError(f"there is no config file {file}. {ORDER * bool(index)}".strip())
    if files:
        # In letters that Snakemake takes for no number, and that a cluster's shell leaves alone.
        packed = json.dumps([str(file.absolute()) for file in files]).encode().hex()
        args.configfile, args.config = [], [*(args.config or ()), f"{CONFIG_FILES}=x{packed}"]


def main() -> None:
    errors = Errors()
    try:
        parser, args = _parse(sys.argv[1:])
        _hide_config_files(args)
        if args.cores is not None and args.cores < 1:
            raise InputError("--cores must be at least 1")
        if not args.verbose:
            logger.addFilter(errors)
        succeeded = cli.args_to_api(args, parser)
    except (InputError, OSError):
        raise
    except Exception as error:  # Snakemake raises many kinds for an option's value or a profile
        raise InputError(str(error)) from error
    if not succeeded:
        raise InputError(errors.message())


with one_message():
    main()
