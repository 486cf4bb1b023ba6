"""`trace-audio score`: many paths in, one format out. No file's fault stops the others."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from tqdm import tqdm

from trace_audio.audio import AudioError
from trace_audio.audio.folders import SUFFIXES, find_audio
from trace_audio.errors import InputError
from trace_audio.files import write_text
from trace_audio.files.escaping import printable
from trace_audio.files.outputs import check_outputs
from trace_audio.methods.verdict import ALARMS_PER_HOUR
from trace_audio.reporting import clipfiles, labelfiles, outputs, terminal
from trace_audio.reporting.answers import worst_first
from trace_audio.scoring.reliability import reliability
from trace_audio.scoring.result import Failure, Outcome, Result
from trace_audio.scoring.scorer import Scorer, check_range
from trace_audio.scoring.standing import KnownGenuine


@dataclass(frozen=True)
class Extras:
    """What else `score` was asked for."""

    start: float = 0
    end: float | None = None
    clips: Path | None = None
    known_genuine: Sequence[Path] = ()
    alarms_per_hour: float = ALARMS_PER_HOUR  # the scorer's, for the page to state


def score_paths(
    scorer: Scorer,
    paths: Sequence[Path],
    form: str,
    folder: Path | None,
    report: Path | None,
    inputs: Sequence[Path] = (),
    extras: Extras = Extras(),
) -> bool:
    """Print each result as it comes. True if every file could be read.

    `inputs` are the other files that the command reads, which no output may replace.
    """
    check_range(extras.start, extras.end)
    files, genuine = _files(paths), _files(extras.known_genuine)
    labels = _check_destinations(files, form, folder, report, [*inputs, *genuine])
    if extras.clips:
        check_outputs([extras.clips / "clip.wav"])
    known, complete = _known_genuine(scorer, genuine) if genuine else (None, True)
    outcomes: list[Outcome] = []
    for index, outcome in enumerate(_score_each(scorer, files, extras.start, extras.end)):
        if not index:  # only now is it known that the encoders load
            print(outputs.HEADERS.get(form, ""), end="")
        if report or known or extras.clips or form == "json":
            outcome = _described(outcome)
        if isinstance(outcome, Result) and known:
            outcome = known.place(outcome)
        if isinstance(outcome, Result) and extras.clips and outcome.spans:
            try:
                outcome = replace(outcome, clips=clipfiles.write(outcome, extras.clips))
            except AudioError as error:
                complete = False
                print(printable(f"Error: {outcome.path}: no clips: {error}"), file=sys.stderr)
        for line in _unsaid(outcome, form):
            print(printable(line), file=sys.stderr)
        text = outputs.WRITERS[form](outcome)
        if not folder:
            print(text, end="", flush=True)
        elif isinstance(outcome, Result):
            labelfiles.write(labels[index], text)
        if isinstance(outcome, Result) and not report:
            outcome = replace(outcome, frames=None, cues={})  # so that memory stays flat
        outcomes.append(outcome)
    if form == "table":
        print(terminal.summary(outcomes, reliability(scorer.detector)), end="", flush=True)
    if report:
        from trace_audio.reporting.listening import render

        intro = (
            f"Checked on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC, allowing "
            f"{extras.alarms_per_hour:g} false alarms an hour in long recordings."
        )
        write_text(report, render(worst_first(outcomes), scorer.detector, intro=intro))
    return complete and not any(isinstance(outcome, Failure) for outcome in outcomes)


def _files(paths: Sequence[Path]) -> list[Path]:
    return [file for path in paths for file in (path.is_dir() and find_audio(path)) or [path]]


def _known_genuine(scorer: Scorer, files: Sequence[Path]) -> tuple[KnownGenuine, bool]:
    """And whether all could be read."""
    known = KnownGenuine(map(_described, _score_each(scorer, files)))
    for path, cause in known.left_out:
        print(printable(f"Left out of the known-genuine: {path}: {cause}"), file=sys.stderr)
    return known, not known.unreadable


def _described(outcome: Outcome) -> Outcome:
    """With its file's facts, unless the file has gone since it was scored."""
    if isinstance(outcome, Result):
        with suppress(OSError):
            return replace(outcome, media=outcome.describe())
    return outcome


def _unsaid(outcome: Outcome, form: str) -> list[str]:
    """What the format has no place for."""
    if isinstance(outcome, Failure):
        return [f"Error: {outcome.path}: {outcome.error}"]
    lines = [] if form in ("table", "json") else terminal.standing(outcome)
    if outcome.reason and form not in ("table", "json", "csv"):
        lines.append(f"undecided: {outcome.reason}")
    return [f"{outcome.path}: {line}" for line in lines]


def _check_destinations(
    files: list[Path], form: str, folder: Path | None, report: Path | None, inputs: Sequence[Path]
) -> list[Path]:
    """Each recording's label file, if the format has them."""
    if folder and form not in labelfiles.SUFFIXES:
        raise InputError("--output-dir goes with --format audacity or textgrid")
    if form in labelfiles.SUFFIXES and len(files) > 1 and not folder:
        raise InputError(f"the format {form} takes a file for each recording: give --output-dir")
    labels, written = [], []
    if folder:
        labels = labelfiles.destinations(files, form, folder)
        written = [*labels, folder / labelfiles.LIST]
    check_outputs([*written, report] if report else written, [*files, *inputs])
    if folder:
        labelfiles.check_replaceable(labels, folder)
    if report:
        # `--report *.wav` or `--report notes.txt *.wav` is a forgotten name, not a chosen one.
        suffix = report.suffix.lower()
        taken = report.exists() or report.resolve() in map(Path.resolve, written)
        if suffix in SUFFIXES or (taken and suffix not in (".html", ".htm")):
            raise InputError(f"the report would replace {report}: give it a name ending in .html")
    return labels


def _score_each(
    scorer: Scorer, files: Sequence[Path], start: float = 0, end: float | None = None
) -> Iterator[Outcome]:
    def progress(done: float) -> None:
        bar.update(done - bar.n)

    style = "{desc}: {percentage:3.0f}% {bar} {remaining} left"
    recordings = [file for file in files if not file.is_dir()]
    outcomes = scorer.score_many(recordings, start=start, end=end, progress=progress)
    for file in files:
        if file.is_dir():
            cause = "holds no audio files" if os.access(file, os.R_OK) else "may not be read"
            yield Failure(str(file), f"the folder {cause}")
            continue
        name = printable(file.name)
        with tqdm(desc=name, total=1, bar_format=style, delay=3, leave=False, disable=None) as bar:
            outcome = next(outcomes)
        yield outcome
