import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler

import pytest
import yaml
from project import Project

from trace_audio import InputError
from trace_audio.corpora import partialspoof
from trace_audio.corpora.base import Download
from trace_audio.corpora.download import ATTEMPTS, fetch, unpack
from trace_audio.files import write_text
from trace_audio.pipeline.steps import download
from trace_audio.results import Results


def tar(files, mode="w:gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size, member.mode = len(content), 0o600
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def mirror(tmp_path):
    """A config that downloads PartialSpoof dev from a loopback server, and the true checksums."""
    (tmp_path / "served").mkdir()
    sums = {}
    for part in ("dev", "protocols", "segment_labels_v1.2"):
        data = tar({f"database/{part}/file": part.encode()})
        (tmp_path / "served" / f"database_{part}.tar.gz").write_bytes(data)
        sums[part] = hashlib.md5(data).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = str(tmp_path / "corpus" / "database")
        config = {
            "results": str(tmp_path / "results"),
            "datasets": {"dev": {"format": "partialspoof", "root": root, "split": "dev"}},
            "encoders": {"none": {"model": "not/needed"}},
            "calibrate_on": ["dev"],
            "download_mirror": f"http://127.0.0.1:{server.server_port}",
        }
        yield config, sums
        server.shutdown()


def test_download_verifies_unpacks_and_does_not_repeat(mirror, tmp_path, monkeypatch):
    config, sums = mirror
    monkeypatch.setattr(partialspoof, "MD5", sums)
    write_text(Results(tmp_path / "results").download_file, json.dumps(config))
    download.run(Results(tmp_path / "results"), 1)
    for archive in [*tmp_path.glob("served/*"), *tmp_path.glob("corpus/*.gz")]:
        archive.unlink()
    download.run(Results(tmp_path / "results"), 1)
    assert (tmp_path / "corpus/database/protocols/file").read_text() == "protocols"


def test_the_rule_refuses_an_archive_with_another_checksum(mirror, tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(mirror[0]))
    done = Project(tmp_path).run("download", check=False)
    assert done.returncode == 1
    assert f"does not have the checksum {partialspoof.MD5['dev']}" in done.stdout
    assert "checksum" not in done.stderr and "a job of download failed" in done.stderr
    assert not [
        path for path in tmp_path.glob("corpus/**/*.*") if path.is_file() and path.stat().st_size
    ]


CONTENT = bytes(range(256)) * 8192
ARCHIVE = tar({"corpus/a.wav": CONTENT}, "w")
PIECE = 2**17


class Flaky(BaseHTTPRequestHandler):
    """Answers each request as the next of the server's `faults` says, and then soundly."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.seen.append((start, self.headers["User-Agent"]))
        if fault == "hang up":
            return
        if isinstance(fault, int) or start >= len(ARCHIVE):
            self.send_error(fault or 416)
            return
        start = 0 if fault == "no ranges" else start
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(ARCHIVE) - start)
        self.end_headers()
        self.wfile.write(ARCHIVE[start : start + PIECE if fault == "cut" else None])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr("trace_audio.corpora.download.FIRST_WAIT", 0)
    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        url = f"http://127.0.0.1:{server.server_port}/a.tgz"
        server.download = Download(url, hashlib.md5(ARCHIVE).hexdigest(), tmp_path)
        server.faults, server.seen = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("faults", "pieces"),
    [
        ([503, 429, "hang up"], [0, 0, 0, 0]),
        (["cut", 502, "cut"], [0, 1, 1, 2]),
        (["cut"] * (ATTEMPTS + 2), range(ATTEMPTS + 3)),
        (["cut", "no ranges"], [0, 1]),
    ],
)
def test_a_download_is_retried_from_where_it_broke(server, tmp_path, faults, pieces):
    server.faults = list(faults)
    fetch(server.download)
    assert (tmp_path / "corpus/a.wav").read_bytes() == CONTENT
    assert [start for start, _ in server.seen] == [n * PIECE for n in pieces]
    assert all(agent.startswith("trace-audio/") for _, agent in server.seen)


@pytest.mark.parametrize(("faults", "status"), [([404], 404), ([503] * ATTEMPTS, 503)])
def test_the_next_run_carries_on_after_one_that_gave_up(server, tmp_path, faults, status):
    server.faults = ["cut", *faults]
    with pytest.raises(InputError, match=f"could not be downloaded: {status}"):
        fetch(server.download)
    assert (len(server.seen), (tmp_path / "a.tgz").exists()) == (1 + len(faults), False)
    fetch(server.download)
    assert (server.seen[-1][0], (tmp_path / "a.tgz").read_bytes()) == (PIECE, ARCHIVE)


def test_a_run_stopped_after_the_last_byte_is_finished(server, tmp_path):
    (tmp_path / ".downloaded").mkdir()
    (tmp_path / ".downloaded/a.tgz.part").write_bytes(ARCHIVE)
    fetch(server.download)
    assert (tmp_path / "corpus/a.wav").read_bytes() == CONTENT


def test_files_get_the_users_ordinary_permissions(server, tmp_path):
    before = os.umask(0o002)
    try:
        fetch(server.download)
    finally:
        os.umask(before)
    modes = [(tmp_path / n).stat().st_mode & 0o777 for n in ("a.tgz", "corpus", "corpus/a.wav")]
    assert modes == [0o664, 0o775, 0o664]


def test_the_users_own_files_are_used_and_never_replaced(server, tmp_path, capsys):
    (tmp_path / "a.tgz").write_bytes(b"mine")
    with pytest.raises(InputError, match="move it away"):
        fetch(server.download)
    assert (tmp_path / "a.tgz").read_bytes() == b"mine"
    (tmp_path / "a.tgz").write_bytes(ARCHIVE)
    write_text(tmp_path / "corpus/a.wav", "edited")
    fetch(server.download)
    assert ((tmp_path / "corpus/a.wav").read_text(), server.seen) == ("edited", [])
    assert "kept:\n  corpus/a.wav" in capsys.readouterr().out


def test_nested_and_uncompressed_archives(tmp_path):
    inner = {"HAD/test.zip": zipped({"test/a.wav": b"a"}), "HAD/b.tgz": tar({"b.wav": b"b"}, "w")}
    (tmp_path / "HAD.zip").write_bytes(zipped(inner))
    unpack(tmp_path / "HAD.zip")
    assert [(tmp_path / "HAD" / name).read_text() for name in ("test/a.wav", "b.wav")] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", zipped({"../out": b""})),
        ("a.tgz", tar({"../out": b""})),
    ],
    ids=["zip", "tar"],
)
def test_archives_stay_in_their_folder(tmp_path, name, data):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(data)
    with pytest.raises(InputError, match="outside"):
        unpack(tmp_path / "in" / name)
    assert not (tmp_path / "out").exists()


def test_links_become_copies_and_lead_nowhere_else(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.tgz").write_bytes(tar({"a": b"a", "b": "a", "up": "..", "up/out": b""}))
    unpack(tmp_path / "in/a.tgz")
    assert (tmp_path / "in/b").read_text() == "a"
    assert not (tmp_path / "out").exists()
