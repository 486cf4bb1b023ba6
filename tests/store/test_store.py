"""A store gives back what was written, or says that it cannot."""

import errno
import json
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st

from trace_audio import store
from trace_audio.audio.clips import Clip
from trace_audio.encoders import Encoded
from trace_audio.errors import InputError
from trace_audio.store import DamagedStoreError, Store, chunks
from trace_audio.windows import FIELD, HOP, LAGS

LAYERS, WIDTH = 3, 4


def counted(frames, kept):
    """Every value differs from its neighbours, and is exact in float16."""

    def fill(shape, dtype):
        return (np.arange(np.prod(shape)).reshape(shape) % 2039 / 8).astype(dtype)

    return Encoded(
        fill((LAYERS, len(LAGS), frames), "f4"),
        fill((len(kept), frames, WIDTH), "f2"),
        fill((len(kept), frames), "f4"),
    )


def write(path, lengths=(2, 9, 6), kept=(0, 2), ends=(4,), chunk=7, frames=None):
    clips = [Clip(f"00{i}", Path(), FIELD + (n - 1) * HOP, (0,)) for i, n in enumerate(lengths)]
    whole = counted(frames or sum(lengths), kept)
    batches = map(
        Encoded,
        np.split(whole.chords, ends, 2),
        np.split(whole.units, ends, 1),
        np.split(whole.norms, ends, 1),
    )
    with patch.multiple(store, CHORD_CHUNK=2 * chunk, UNIT_CHUNK=chunk):
        store.write(
            path, clips, batches, key="k", layers=LAYERS, kept=kept, width=WIDTH, made_with={"a": 1}
        )
    return whole


def assert_holds(path, whole, lengths=(2, 9, 6), kept=(0, 2)):
    found = Store(path, "k")
    assert found.ids == [f"00{i}" for i in range(len(lengths))]
    assert found.offsets.tolist() == [0, *np.cumsum(lengths)]
    assert (found.layers, found.kept_layers, found.made_with) == (LAYERS, list(kept), {"a": 1})
    np.testing.assert_array_equal(found.chords(), whole.chords, strict=True)
    np.testing.assert_array_equal(found.chords(slice(1, 2), slice(1, 9)), whole.chords[1:2, :, 1:9])
    for row, layer in enumerate(kept):
        np.testing.assert_array_equal(found.units(layer), whole.units[row], strict=True)
        np.testing.assert_array_equal(found.norms(layer, slice(1, 9)), whole.norms[row, 1:9])


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    lengths=st.lists(st.integers(2, 20), min_size=1, max_size=4),
    kept=st.lists(st.integers(0, LAYERS - 1), unique=True).map(sorted),
    ends=st.lists(st.integers(0, 80), max_size=5).map(sorted),
    chunk=st.integers(3, 50),
)
def test_round_trip_whatever_the_batches_and_chunks(lengths, kept, ends, chunk):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "0.zarr"
        assert_holds(path, write(path, lengths, kept, ends, chunk), lengths, kept)


def test_plain_zarr_reads_a_store(tmp_path):
    whole = write(tmp_path / "0.zarr")
    np.testing.assert_array_equal(zarr.open(tmp_path / "0.zarr")["units"][:], whole.units)


def test_a_store_saved_at_this_format_version_opens():
    assert_holds(Path(__file__).parents[1] / "data" / "store-v1.zarr", counted(17, (2,)), kept=(2,))


def flip(file):
    data = file.read_bytes()
    file.write_bytes(bytes([data[0] ^ 1]) + data[1:])


@pytest.mark.parametrize("harm", [Path.unlink, lambda f: f.write_bytes(f.read_bytes()[:-3]), flip])
@pytest.mark.parametrize("when", ["before opening", "after opening"])
def test_harm_to_any_file_is_detected(tmp_path, harm, when):
    path = tmp_path / "0.zarr"
    write(path, lengths=(5, 4), kept=(1,))
    files = [file for file in path.rglob("*") if file.is_file()]
    if when == "after opening":
        files = [file for file in files if file.suffix != ".json" and "offsets" not in file.parts]
    assert len(files) >= 6
    for file in files:
        intact, opened = file.read_bytes(), Store(path)
        harm(file)
        with pytest.raises(DamagedStoreError, match="Delete that folder"):
            if when == "before opening":
                opened = Store(path)
                assert harm is flip, "only a checksum needs the chunk to be read"
            opened.chords(), opened.units(1), opened.norms(1)
        file.write_bytes(intact)


def test_other_settings_versions_and_layers_are_refused(tmp_path):
    path = tmp_path / "0.zarr"
    write(path)
    with pytest.raises(InputError, match="other audio or settings"):
        Store(path, "another key")
    with pytest.raises(InputError, match="lacks layer 1: add it to `keep_layers`"):
        Store(path).units(1)
    description = json.loads((path / "zarr.json").read_text())
    description["attributes"]["lags"] = [1, 2, 3, 4]
    (path / "zarr.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match=r"lags \(1, 2, 3, 4\), not \(1, 2, 4, 8\)"):
        Store(path)
    description["attributes"]["format_version"] = 99
    (path / "zarr.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="format version 99") as raised:
        Store(path)
    assert not isinstance(raised.value, DamagedStoreError)


@pytest.mark.parametrize("frames", [16, 18, 40])
def test_a_wrong_count_of_frames_makes_no_store(tmp_path, frames):
    with pytest.raises(RuntimeError, match="of 17 frames"):
        write(tmp_path / "0.zarr", frames=frames)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_store_and_a_rerun_replaces_it(tmp_path):
    path = tmp_path / "0.zarr"
    whole = write(path)
    full = OSError(errno.ENOSPC, "No space left on device")
    with patch.object(chunks.os, "fsync", side_effect=full), pytest.raises(OSError, match="space"):
        write(path, lengths=(3,))
    assert list(tmp_path.iterdir()) == [path]
    assert_holds(path, whole)
    shutil.copytree(path, path.with_suffix(".partial"))  # as a killed job leaves it
    assert_holds(path, write(path, lengths=(3,)), lengths=(3,))
    assert list(tmp_path.iterdir()) == [path]
