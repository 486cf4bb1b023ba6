from collections import Counter

import numpy as np
import soundfile
from project import SPEECH

from trace_audio.audio import clips
from trace_audio.pipeline.steps import render
from trace_audio.results import Results


def test_a_long_recording_is_not_decoded_again_for_each_of_its_windows(project, monkeypatch):
    speech = np.concatenate([soundfile.read(path)[0] for path in SPEECH])
    (project.folder / "talks").mkdir()
    for n in range(6):
        soundfile.write(project.folder / f"talks/{n}.wav", np.resize(speech[n:], 2**21), 16_000)
    talks = {"format": "folder", "root": "talks", "label": "bonafide"}
    project.configure(
        datasets=project.config["datasets"] | {"talks": talks}, reference="talks", shard_minutes=60
    )
    project.plan()
    results, opened, open_file = Results(project.results), Counter(), clips.open_file
    monkeypatch.setattr(clips, "open_file", lambda path: opened.update([path]) or open_file(path))
    (shard,) = results.plan.shards["talks~own"]
    render.run(results, 1, "talks~own", shard)
    assert len(results.manifest("talks~own")) > 6
    assert set(opened.values()) == {2}  # to probe it, and to read it
