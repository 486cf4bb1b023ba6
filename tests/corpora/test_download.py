import hashlib
import io
import json
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import yaml
from project import Project

from trace_audio import InputError
from trace_audio.corpora import partialspoof
from trace_audio.corpora.download import unpack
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
            member.size = len(content)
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
    assert not list(tmp_path.glob("corpus/*"))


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
        ("a.tgz", tar({"link": "..", "link/out": b""})),
    ],
    ids=["zip", "tar", "link"],
)
def test_archives_stay_in_their_folder(tmp_path, name, data):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(data)
    with pytest.raises(InputError, match="outside"):
        unpack(tmp_path / "in" / name)
    assert not (tmp_path / "out").exists()
