"""`trace-audio score`: many paths in, one format out. No unreadable file stops the others."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from trace_audio.audio.decoding import SUFFIXES, find_audio
from trace_audio.errors import InputError
from trace_audio.files import write_text
from trace_audio.files.escaping import printable
from trace_audio.reporting import outputs
from trace_audio.scoring.result import CAVEAT, Failure, Result
from trace_audio.scoring.scorer import Scorer, UnreadableError


def score_paths(
    scorer: Scorer, paths: Sequence[Path], form: str, folder: Path | None, report: Path | None
) -> bool:
    """Print each result as it comes. True if every file could be read."""
    files = [file for path in paths for file in (path.is_dir() and find_audio(path)) or [path]]
    _check_destinations(files, form, folder, report)
    print(outputs.HEADERS.get(form, ""), end="")
    outcomes, complete = [], True
    names: set[str] = set()
    for outcome in _outcomes(scorer, files):
        if isinstance(outcome, Failure):
            complete = False
            print(printable(f"Error: {outcome.path}: {outcome.error}"), file=sys.stderr)
        elif outcome.reason and form not in ("table", "json", "csv"):
            print(printable(f"{outcome.path}: undecided: {outcome.reason}"), file=sys.stderr)
        text = outputs.WRITERS[form](outcome)
        if not folder:
            print(text, end="", flush=True)
        elif isinstance(outcome, Result):
            name = Path(outcome.path or "").name
            name += f".{len(names)}" if name.lower() in names else ""
            names.add(name.lower())
            write_text(folder / (name + outputs.ONE_FILE_EACH[form]), text)
        if report:
            outcomes.append(outcome)
    if form == "table":
        print(f"\n{CAVEAT}")
    if report:
        from trace_audio.reporting.listening import render

        write_text(report, render(outcomes, scorer.detector))
    return complete


def _check_destinations(
    files: Sequence[Path], form: str, folder: Path | None, report: Path | None
) -> None:
    if folder and form not in outputs.ONE_FILE_EACH:
        raise InputError("--output-dir goes with --format audacity or textgrid")
    if form in outputs.ONE_FILE_EACH and len(files) > 1 and not folder:
        raise InputError(f"the format {form} takes a file for each recording: give --output-dir")
    if report:
        is_page = report.suffix.lower() in (".html", ".htm") and not report.is_dir()
        if report.suffix.lower() in SUFFIXES or (report.exists() and not is_page):
            raise InputError(f"the report would replace {report}: give it a name ending in .html")
    for destination in filter(None, (folder, report and report.parent)):
        destination.mkdir(parents=True, exist_ok=True)


def _outcomes(scorer: Scorer, files: Sequence[Path]) -> Iterator[Result | Failure]:
    for file in files:
        if file.is_dir():
            yield Failure(str(file), "the folder holds no audio files")
            continue
        style = "{desc}: {percentage:3.0f}% {bar} {remaining} left"
        name = printable(file.name)
        outcome: Result | Failure
        with tqdm(desc=name, total=1, bar_format=style, delay=3, leave=False, disable=None) as bar:
            try:
                outcome = scorer.score(file, progress=lambda done: bar.update(done - bar.n))
            except UnreadableError as error:
                outcome = Failure(str(file), str(error.__cause__))
        yield outcome
