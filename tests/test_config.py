import numpy as np
import pandas as pd
import pytest
from project import REPO

from trace_audio import InputError
from trace_audio.config import load_config
from trace_audio.pipeline.planning import shards

TEXT = """\
datasets:
  007: {format: partialspoof, root: data/x, split: dev}
encoders:
  no: {model: a/b, keep_layers: none}
calibrate_on: [007]
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    return load_config([tmp_path / "config.yaml"])


def test_a_config_as_people_save_it(tmp_path):
    clean = load(tmp_path, TEXT)
    assert (list(clean.datasets), list(clean.encoders)) == (["007"], ["no"])
    messy = TEXT.replace("format: partialspoof", "Format:  PartialSpoof").replace("dev", "Dev")
    messy = (
        messy.replace("data/x", "data\\x").replace("[007]", "007").replace("encoders", "Encoders")
    )
    assert load(tmp_path, "\ufeff" + messy.replace("\n", " \r\n\r\n")) == clean
    assert load(tmp_path, TEXT.replace(" ", "\xa0") + "note:\nfusion:\n") == clean


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_windows_saves_it(tmp_path, encoding):
    text = TEXT + "note: Café à Zürich\n"
    assert load(tmp_path, text.replace("\n", "\r\n"), encoding) == load(tmp_path, text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("calibrate_on", "calibrate-on", "calibrate-on: unknown key; did you mean calibrate_on"),
        (
            "keep_layers",
            "keep_layer",
            "encoders.no.keep_layer: unknown key; did you mean keep_layers",
        ),
        (
            "split: dev",
            "split: devel",
            "datasets.007.split: Input should be 'train', 'dev' or 'eval'",
        ),
        ("partialspoof", "partial", "the format partial is not one of"),
        ("[007]", "[008]", "008 is not one of the datasets"),
        ("calibrate_on: [007]", "", "set `calibrate_on`, `reference` or both"),
        ("  no:", "  a<b>:", "Snakemake would take <b>"),
        ("  no:", "  ../no:", "a name becomes a folder"),
        ("  no:", "\tno:", r"use spaces, not tabs(?s:.*)line 4"),
        ("encoders:", "  007: {}\nencoders:", "line 3 repeats the key 007"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize(
    "path", [REPO / "config.yaml", *sorted(REPO.glob("config/*.yaml"))], ids=str
)
def test_the_shipped_configs_are_valid(path):
    assert load_config([path]).detectors()


def test_shards_fit_their_size_and_a_new_file_disturbs_one():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"digest": [rng.bytes(16).hex() for _ in range(3001)], "samples": 64_000})
    rows = rows.assign(id=[f"{n % 2500}.wav" for n in rows.index], channels=[[0]] * len(rows))
    before, after = shards.assign(rows[:-1], 10), shards.assign(rows, 10)
    assert 20 <= before.nunique() <= 60
    assert before.value_counts().max() <= 150
    assert len(set(before) - set(after)) == 1
