"""What `score` writes, and what it leaves alone."""

import json
from pathlib import Path

import pytest
from project import cli

from trace_audio import InputError, Result, Span
from trace_audio.audio import AudioError
from trace_audio.reporting import outputs
from trace_audio.reporting.batch import score_paths
from trace_audio.scoring.result import Failure
from trace_audio.scoring.scorer import SHIPPED, _cause

SPANS = (Span(0.5, 1.24, "seam", 2.0), Span(2.0, 3.0, "voice", 1.0))
SUFFIXES = {"audacity": ".txt", "textgrid": ".TextGrid"}


def result(path, spans=SPANS):
    return Result(str(path), "spoof", 3.0, 0.4, None, 3.0, "extended-0", spans)


class Scorer:
    def __init__(self, spans=SPANS, errors=None):
        self.spans, self.errors, self.scored = spans, errors or {}, []

    def score_many(self, paths, **_):
        for path in paths:
            self.scored.append(path.name)
            error = self.errors.get(path.name)
            yield Failure(str(path), _cause(error)) if error else result(path, self.spans)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(form, scorer):
    return score_paths(scorer, [Path("a.wav"), Path("b.wav")], form, Path(), None)


@pytest.mark.parametrize("form", SUFFIXES)
def test_its_own_exports_are_replaced_until_a_person_edits_them(form):
    labels = Path("b.wav" + SUFFIXES[form])
    labels.write_text(outputs.WRITERS[form](result("b.wav")))  # as release 0.1.0 left it
    assert export(form, Scorer((Span(0.1, 0.2, "a new cue", 1.0),)))
    assert "a new cue" in labels.read_text()
    assert export(form, Scorer())
    edited = outputs.WRITERS[form](result("b.wav", SPANS[:1]))  # a false alarm was taken out
    labels.write_text(edited)
    with pytest.raises(InputError, match=f"edited since:\n  {labels}"):
        export(form, Scorer())
    assert labels.read_text() == edited


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("audacity", "0.500000\t1.240000\tcough\n"),
        ("audacity", "0.513741\t1.240952\tclick\n"),
        ("audacity", "0.500000\t1.240000\tseam\n2.000000\t2.000000\task her\n"),
        ("audacity", "A transcript."),
        ("textgrid", outputs.textgrid(result("b.wav")).replace('""', '"hello"')),
        ("textgrid", outputs.textgrid(result("b.wav")).replace("edits in channel 0", "words")),
    ],
    ids=range(6),
)
def test_a_persons_labels_stop_the_work_before_it_starts(form, text):
    labels, scorer = Path("b.wav" + SUFFIXES[form]), Scorer()
    labels.write_text(text)
    with pytest.raises(InputError, match="not trace-audio's"):
        export(form, scorer)
    assert (labels.read_text(), scorer.scored, list(Path().iterdir())) == (text, [], [labels])


@pytest.mark.parametrize(
    ("form", "folder", "report", "cause"),
    [
        ("table", None, "a.html", "replace the input"),
        ("table", None, "file", "ending in .html"),
        ("table", None, "file/page.html", "not a folder"),
        ("audacity", "file", None, "not a folder"),
        ("audacity", "out", "out/a.html.txt", "ending in .html"),
    ],
)
def test_outputs_are_checked_first(form, folder, report, cause):
    Path("a.html").touch()
    Path("file").touch()
    scorer = Scorer()
    with pytest.raises(InputError, match=cause):
        score_paths(
            scorer, [Path("a.html")], form, folder and Path(folder), report and Path(report)
        )
    assert not scorer.scored


@pytest.mark.parametrize("option", ["--detector", "--plugin"])
def test_the_report_replaces_no_input(option):
    Path("mine.html").write_bytes(SHIPPED.read_bytes())
    done = cli("score", "a.wav", option, "mine.html", "--report", "./mine.html", check=False)
    assert "would replace the input mine.html" in done.stderr
    assert Path("mine.html").read_bytes() == SHIPPED.read_bytes()


def test_only_the_detectors_fault_ends_a_batch(capsys):
    errors = {"a": RuntimeError("in a decoder"), "b": AudioError("it changed")}
    paths = [Path(name) for name in ("a", "b", "x" * 300)]
    assert not score_paths(Scorer(errors=errors), paths, "json", None, None)
    found = [json.loads(line).get("error") for line in capsys.readouterr().out.splitlines()]
    assert found == ["RuntimeError: in a decoder", "it changed", None]
    with pytest.raises(InputError, match="no model"):
        score_paths(Scorer(errors={"a": InputError("no model")}), paths, "csv", None, None)
    assert not capsys.readouterr().out
