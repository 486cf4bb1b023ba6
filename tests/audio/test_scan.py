"""A clip keeps its digest, and so its stores, unless it was once read differently."""

import os
import struct

import numpy as np
import pytest
import xxhash
from media import mux, save

from trace_audio.pipeline.planning import scan

SOUND = np.random.default_rng(0).normal(0, 0.1, 32_000)


def content(path):
    return xxhash.xxh3_128_hexdigest(path.read_bytes())


def digests(paths, cache):
    return scan.scan(list(map(str, paths)), cache, 1).loc[list(map(str, paths)), "digest"].tolist()


def test_only_what_release_0_1_0_read_in_part_is_renamed(tmp_path):
    whole = [save(tmp_path / f"a.{s}", SOUND, 8000) for s in ("wav", "flac", "opus", "mp3", "m4a")]
    stale, chained = tmp_path / "stale.wav", tmp_path / "chained.opus"
    data = whole[0].read_bytes()
    stale.write_bytes(data[:40] + struct.pack("<I", 9000) + data[44:])
    chained.write_bytes(whole[2].read_bytes() * 2)
    tracks = mux(tmp_path / "tracks.mka", [0 * SOUND, SOUND])
    late = mux(tmp_path / "late.mkv", [SOUND], delay=lambda time: 2)
    paths = [*whole, stale, chained, tracks, late]
    kept = np.equal(digests(paths, tmp_path / "scan"), list(map(content, paths)))
    assert kept.tolist() == [True] * 5 + [False] * 4


@pytest.mark.parametrize("earlier", [32_000, 32_768])
def test_an_earlier_decoders_scan_is_done_again(tmp_path, monkeypatch, earlier):
    path, cache = save(tmp_path / "a.wav", SOUND), tmp_path / "scan"
    with monkeypatch.context() as patch:
        patch.setattr(scan, "DECODER", 1)
        scan.scan([str(path)], cache, 1).assign(samples=earlier).reset_index().to_parquet(cache)
    (digest,) = digests([path], cache)
    assert (digest == content(path)) == (earlier == len(SOUND))
    os.utime(path, (0, 0))
    assert digests([path], cache) == [digest]
