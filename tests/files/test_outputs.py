import os

import pytest

from trace_audio import InputError
from trace_audio.audio.decoding import open_file
from trace_audio.files import exists
from trace_audio.files.outputs import check_outputs


def test_new_and_existing_files_pass_and_nothing_is_made(tmp_path):
    (tmp_path / "old").touch()
    check_outputs([tmp_path / "old", tmp_path / "new" / "deep" / "file"], [tmp_path / "gone"])
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("input", "would replace the input"),
        ("folder/../input", "would replace the input"),
        ("missing/../input", "would replace the input"),
        ("link", "would replace the input"),
        ("folder", "it is a folder"),
        ("pipe", "not an ordinary file"),
        ("input/below/file", "is not a folder"),
        ("x" * 300, "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_output_is_refused(tmp_path, name, cause):
    (tmp_path / "input").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("input")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=cause):
        check_outputs([tmp_path / name], [tmp_path / "input"])


def test_what_may_not_be_looked_at_is_not_taken_for_absent(tmp_path):
    (tmp_path / "file").touch()
    assert [exists(tmp_path / name) for name in ("file", "none", "file/below")] == [1, 0, 0]
    for look in exists, open_file:
        with pytest.raises(OSError, match="too long"):  # unlike a permission, it stops root too
            look(tmp_path / ("x" * 300))
