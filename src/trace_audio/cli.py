"""The `trace-audio` command. Imports wait inside the commands, so that --help is quick."""

import gc
import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trace_audio.errors import InputError, listing, one_message
from trace_audio.methods.verdict import ALARMS_PER_HOUR, FALSE_ALARM_RATE
from trace_audio.pipeline import commands

MODELS = ["openai/whisper-small"]

app = typer.Typer(
    help="Find partial audio deepfakes with frozen speech encoders and no training.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    audacity = "audacity"
    textgrid = "textgrid"
    rttm = "rttm"


class Higher(StrEnum):
    bonafide = "bonafide"
    spoof = "spoof"


def _time(text: str) -> float:
    if not re.fullmatch(r"\d+(:[0-5]?\d){0,2}(\.\d+)?", text.strip()):
        raise typer.BadParameter(f"{text!r} is not a time such as 90, 1:30.5 or 1:02:30")
    return round(sum(float(part) * 60**n for n, part in enumerate(text.split(":")[::-1])), 6)


@app.command()
def score(
    paths: Annotated[
        list[Path], Argument(help="Audio or video files, or folders.", readable=False)
    ],
    detector: Annotated[
        Path | None, Option(help="A detector from `run` or `calibrate`. [default: the shipped one]")
    ] = None,
    as_json: Json = False,
    form: Annotated[Format, Option("--format", case_sensitive=False)] = Format.table,
    output_dir: Annotated[
        Path | None, Option(help="Where to write Audacity or TextGrid files, one a recording.")
    ] = None,
    report: Annotated[
        Path | None, Option(help="Write an HTML page to look at and listen to.")
    ] = None,
    start: Annotated[
        float | None,
        Option(
            help="Score from this time: seconds, M:SS or H:MM:SS.", parser=_time, metavar="TIME"
        ),
    ] = None,
    end: Annotated[
        float | None, Option(help="Score up to this time.", parser=_time, metavar="TIME")
    ] = None,
    clips: Annotated[
        Path | None, Option(help="A folder for a lossless clip of each span, with its context.")
    ] = None,
    known_genuine: Annotated[
        list[Path] | None,
        Option(help="A file or folder of genuine recordings from the same source, to rank among."),
    ] = None,
    alarms_per_hour: Annotated[
        float, Option(help="False alarms allowed in an hour of a long recording.")
    ] = ALARMS_PER_HOUR,
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    model: Annotated[
        list[Path] | None, Option(help="A folder that holds one of the detector's encoders.")
    ] = None,
    plugin: Annotated[
        list[Path] | None,
        Option(help="A plugin or statistics file that the detector was made with."),
    ] = None,
) -> None:
    """Look for edits in recordings, and say which seconds to listen to.

    The exit status is 1 if any file could not be read, whatever the decisions.
    """
    from trace_audio.reporting.batch import Extras, score_paths
    from trace_audio.scoring.scorer import load_detector
    from trace_audio.settings import PACKAGE

    # A plugin that ships with the package is named as it is in a config.
    plugin = [
        PACKAGE / str(file).removeprefix("package:") if str(file).startswith("package:") else file
        for file in plugin or ()
    ]
    scorer = load_detector(
        detector,
        device=device,
        alarms_per_hour=alarms_per_hour,
        models=model or (),
        plugins=plugin,
    )
    inputs = [*filter(None, [detector]), *plugin]
    inputs += [file for folder in model or () for file in folder.glob("*")]
    name = "json" if as_json else form.value
    extras = Extras(start or 0, end, clips, known_genuine or (), alarms_per_hour)
    if not score_paths(scorer, paths, name, output_dir, report, inputs, extras):
        raise typer.Exit(1)


@app.command()
def calibrate(
    folder: Annotated[
        Path, Argument(help="Unedited speech, a subfolder a speaker.", exists=True, file_okay=False)
    ],
    output: Annotated[
        Path | None, Option(help="The detector file to write. [default: detector.json]")
    ] = None,
    false_alarm_rate: Annotated[
        float, Option(help="Percent of short genuine recordings that may be flagged.")
    ] = FALSE_ALARM_RATE,
    model: Annotated[list[str], Option(help="An encoder's hub name or folder.")] = MODELS,
    results: Annotated[
        Path | None, Option(help="Keep the embeddings here, to make the next calibration quick.")
    ] = None,
    skip_bad_audio: Annotated[
        bool, Option("--skip-bad-audio", help="Leave out the files that cannot be read.")
    ] = False,
    verbose: Annotated[
        bool, Option("--verbose", help="Show each job, and no progress bar.")
    ] = False,
) -> None:
    """Make a detector from a few minutes of your own genuine recordings."""
    settings = {"false_alarm_rate": false_alarm_rate, "skip_bad_audio": skip_bad_audio}
    output = commands.calibrate(folder, output, model, results, settings, verbose)
    print(f"Use it with: trace-audio score --detector {output} PATH...")


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="--cores all [--configfile FILE] [SNAKEMAKE'S OPTIONS]",
)
def run(context: typer.Context) -> None:
    """Run the workflow in this folder. With no config, run the demo."""
    command = commands.snakemake_command(context.args)
    os.execv(command[0], command)


@app.command()
def listen(
    results: Annotated[Path, Argument(help="The results folder of a run.")],
    report: Annotated[Path, Option(help="The HTML page to write. It holds the audio.")],
    method: Annotated[str | None, Option(help="A method, or one of its detectors.")] = None,
    dataset: Annotated[str | None, Option(help="A dataset that it scored.")] = None,
) -> None:
    """Hear a method's worst false alarms and misses on a dataset.

    The exit status is 1 if any clip's audio has moved or changed. The page then has the others.
    """
    from trace_audio.files.escaping import printable
    from trace_audio.reporting.hearing import write_page
    from trace_audio.scoring.result import Failure

    outcomes = write_page(results, method, dataset, report)
    lost = [printable(outcome.error) for outcome in outcomes if isinstance(outcome, Failure)]
    print(f"{report} has {len(outcomes) - len(lost)} of the {len(outcomes)} clips to hear.")
    if lost:
        raise InputError(
            f"the audio of {len(lost)} cannot be used:{listing(lost, 5)}\n"
            "Give the config its new place, and run again. Moved audio is not extracted again."
        )


@app.command("eval")
def evaluate(
    scores: Annotated[
        Path, Argument(help="A table with a header, or lines of `id score`; - for standard input.")
    ],
    key: Annotated[Path | None, Argument(help="A protocol, label file or CSV manifest.")] = None,
    higher: Annotated[
        Higher | None,
        Option(
            help="What a higher score means. [default: bonafide; for frame scores, spoof]",
            case_sensitive=False,
        ),
    ] = None,
    column: Annotated[str | None, Option(help="The name of the scores' column.")] = None,
    phase: Annotated[
        str | None, Option(help="Of an ASVspoof 2021 key: eval (default), progress, hidden or all.")
    ] = None,
    spans: Annotated[
        Path | None, Option(help="With frame scores: the spans that the system flagged.")
    ] = None,
    as_json: Json = False,
) -> None:
    """EER, AUC, miss rates, minDCF, actDCF and Cllr of any system's score file.

    Lines of `id frame score`, with a file of true spans, give the localisation metrics.
    """
    from trace_audio.reporting.evaluate import evaluate

    gc.disable()  # it would walk every record again and again, and find nothing to free
    pipe = {Path("-"): Path("/dev/stdin")}
    files = pipe.get(scores, scores), key and pipe.get(key, key), spans and pipe.get(spans, spans)
    evaluate(*files, higher=higher, column=column, phase=phase, as_json=as_json)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Collecting among the libraries' objects, as they load and at exit, would take a second.
    gc.set_threshold(100_000)
    try:
        with one_message():
            app(prog_name="trace-audio")
    finally:
        gc.freeze()
