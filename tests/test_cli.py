"""The command line's own messages, which break where typer and click do not fit each other."""

from project import cli


def test_help_names_the_arguments():
    assert "SCORES" in cli("eval", "--help").stdout.upper()


def test_a_missing_argument_is_named():
    done = cli("eval", check=False)
    assert done.returncode == 2
    assert "missing argument 'scores'" in done.stderr.lower()
