"""Real encoders on the development panel."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from project import REPO, Project, cli

import trace_audio
from trace_audio import metrics
from trace_audio.augment.splice import splice_throughout

pytestmark = pytest.mark.slow


def test_the_paper_config_on_the_rebuild_and_the_llama_sample(shared, tmp_path):
    config = yaml.safe_load((REPO / "config" / "paper.yaml").read_text())
    rebuild = shared / "panel" / "partialspoof-rebuild" / "database"
    roots = {"partialspoof": rebuild, "llamapartialspoof": shared / "panel" / "llama-sample"}
    config["datasets"] = {
        name: dataset | {"root": str(roots[dataset["format"]])}
        for name, dataset in config["datasets"].items()
        if dataset["format"] in roots
    }
    encoder = {"model": "facebook/wav2vec2-base-960h", "keep_layers": "none", "report_layers": [6]}
    config |= {"results": "results", "encoders": {"base": encoder}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    project = Project(tmp_path)
    project.run()
    table = project.table().set_index(["dataset", "subset", "encoder"])
    assert table["eer"]["partialspoof-eval", "all", "base"] < 12
    assert table["layer"]["partialspoof-eval", "all", "base@6"] == 6
    assert table["n_bonafide"]["llamapartialspoof", "partial-cp", "base"] == 2
    assert table["paper_eer"].isna().all()


def test_the_shipped_detector_on_unseen_speakers(shared):
    folder = shared / "panel" / "word-edits"
    rows = pd.read_csv(folder / "eval.csv").query("subset != 'own-words'")[::2]
    lines = cli("score", "--json", *rows["path"], cwd=folder).stdout.splitlines()
    found = pd.DataFrame(map(json.loads, lines), rows.index)
    genuine, fake = (found[rows["label"] == label] for label in ("bonafide", "spoof"))
    assert "undecided" not in set(found["decision"])
    assert metrics.eer(genuine["score"], fake["score"]) < 15
    assert (genuine["decision"] == "spoof").mean() < 0.1
    assert (fake["decision"] == "spoof").mean() > 0.5


def test_the_shipped_detector_on_real_editors_and_unmet_corpora(shared):
    folder, scorer = shared / "field", trace_audio.load_detector()
    genuine = pd.read_csv(folder / "genuine.csv").query("subset in ['emodb', 'aishell']")[::4]
    edits = pd.read_csv(folder / "edits.csv").query("label == 'spoof'")[::12]
    flagged = [
        np.mean([scorer.score(folder / path).decision == "spoof" for path in rows["path"]])
        for rows in (genuine, edits)
    ]
    assert flagged[0] < 0.1 < 0.75 < flagged[1]


def test_a_long_recording_is_clean_until_an_edit_is_planted(shared):
    samples, rate = soundfile.read(shared / "panel" / "long-genuine" / "174.flac", dtype="float32")
    detector = trace_audio.load_detector()
    clean = detector.score(samples, rate)
    assert (clean.decision, clean.spans) == ("bonafide", ())

    donor = sorted((REPO / "src/trace_audio/inserts/cori").glob("*.opus"))[0]
    donors = [soundfile.read(donor, dtype="float32")[0]]
    edited, spans = splice_throughout(
        samples, donors, np.random.default_rng(0), crossfades=[0.01], spacing=30
    )
    result = detector.score(edited, rate)
    located = [
        any(abs(s.start - a) < 0.25 and abs(s.end - b) < 0.25 for s in result.spans)
        for a, b in spans
    ]
    assert result.decision == "spoof"
    assert np.mean(located) >= 0.5
