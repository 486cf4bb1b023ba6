import os

import numpy as np
from media import save
from project import DEMO

from trace_audio.audio.folders import find_audio
from trace_audio.corpora.folder import read_folder

SOUND = np.random.default_rng(0).normal(0, 0.1, 16_000)


def names(folder):
    return [path.relative_to(folder).as_posix() for path in find_audio(folder)]


def test_audio_is_found_by_name_or_content_and_the_rest_is_named(tmp_path, capsys):
    save(tmp_path / "a.m4a", SOUND).rename(tmp_path / "no suffix")
    save(tmp_path / "broadcast.ts", SOUND)
    (tmp_path / "broken.WAV").write_text("no audio")
    (tmp_path / "code.ts").write_text("Get the audio\n" * 100)
    (tmp_path / "notes.txt").write_text("notes\n" * 500, "utf-16")  # begins as an MP3 frame does
    (tmp_path / "photo.webp").write_bytes(b"RIFF\x20\0\0\0WEBPVP8 " + bytes(24))
    (tmp_path / "._hidden.wav").touch()
    os.mkfifo(tmp_path / "pipe")
    found = [entry.id for entry in read_folder(tmp_path, spoof=False)]
    assert found == ["broadcast.ts", "broken.WAV", "no suffix"]
    assert capsys.readouterr().err == (
        f"Passed over in {tmp_path}, as not audio:\n  code.ts\n  notes.txt\n  photo.webp\n  pipe\n"
    )


def test_the_packages_credits_are_not_mentioned(capsys):
    assert find_audio(DEMO)
    assert not capsys.readouterr().err


def test_links_are_followed_but_no_folder_is_entered_twice(tmp_path):
    for name in ("root/z/a.wav", "outside/b.wav", "beside.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    root = tmp_path / "root"
    links = {"alias": "z", "here": ".", "z/back": "..", "up": "..", "self": "self"}
    links |= {"out": "../outside", "out2": "../outside", "../outside/root": "../root"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert names(root) == ["out/b.wav", "z/a.wav"]


def test_every_folder_is_entered_where_all_inodes_are_0(tmp_path, monkeypatch):
    for speaker in "ab":
        (tmp_path / speaker).mkdir()
        (tmp_path / speaker / "x.wav").touch()
    (tmp_path / "b" / "again").symlink_to(tmp_path / "a")
    stat = os.stat

    def without_inode(*args, **options):
        mode, _, *rest = stat(*args, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(os, "stat", without_inode)
    assert names(tmp_path) == ["a/x.wav", "b/x.wav"]
