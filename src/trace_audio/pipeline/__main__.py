"""Snakemake as `trace-audio run` starts it: the same options, and a plain message for a mistake."""

# ruff: noqa: E402
import gc

gc.disable()  # until the Snakefile is read: imports make many objects, and no garbage

import io
import json
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stderr
from pathlib import Path

from snakemake import cli

from trace_audio.errors import InputError, one_message
from trace_audio.files import exists
from trace_audio.pipeline.planning.launch import CONFIG_FILES
from trace_audio.pipeline.terminal import messages

ORDER = "A target goes before the options."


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
        if not exists(file):
            raise InputError(f"there is no config file {file}. {ORDER * bool(index)}".strip())
    if files:
        # In letters that Snakemake takes for no number, and that a cluster's shell leaves alone.
        packed = json.dumps([str(file.absolute()) for file in files]).encode().hex()
        args.configfile, args.config = [], [*(args.config or ()), f"{CONFIG_FILES}=x{packed}"]


def main() -> None:
    try:
        parser, args = _parse(sys.argv[1:])
        _hide_config_files(args)
        if args.cores is not None and args.cores < 1:
            raise InputError("--cores must be at least 1")
        told = (
            messages.Messages() if args.verbose or args.show_failed_logs else messages.installed()
        )
        succeeded = cli.args_to_api(args, parser)
    except (InputError, OSError):
        raise
    except Exception as error:  # Snakemake raises many kinds for an option's value or a profile
        raise InputError(str(error)) from error
    if not succeeded:
        sys.exit(130 if told.interrupted else 1)


with one_message():
    main()
