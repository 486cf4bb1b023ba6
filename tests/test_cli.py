"""The command line's own messages, which break where typer and click do not fit each other."""

from pathlib import Path

from project import REPO, cli

from trace_audio.cli import app


def test_help_names_the_arguments():
    assert "SCORES" in cli("eval", "--help").stdout.upper()


def test_a_missing_argument_is_named():
    done = cli("eval", check=False)
    assert done.returncode == 2
    assert "missing argument 'scores'" in done.stderr.lower()


def test_a_plugin_in_the_package_is_named_as_in_a_config(monkeypatch):
    given = {}
    monkeypatch.setattr(
        "trace_audio.scoring.scorer.load_detector", lambda _, **options: given.update(options)
    )
    monkeypatch.setattr("trace_audio.reporting.batch.score_paths", lambda *_: True)
    words = ["score", "a.wav", "--plugin", "package:examples/probe.py", "--plugin", "mine.py"]
    app(words, standalone_mode=False)
    assert given["plugins"] == [REPO / "src/trace_audio/examples/probe.py", Path("mine.py")]
