"""Accuracy figures that the workflow's tables lack, from a finished run of config/panel.yaml.

    python benchmarks/accuracy.py RESULTS [STUDY ...] [--panel data/panel]

docs/accuracy.md explains each study.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy.stats import chi2

from trace_audio import load_detector, metrics
from trace_audio.augment.channel import Channel, degrade
from trace_audio.augment.splice import splice_throughout
from trace_audio.methods.detector import Detector
from trace_audio.methods.extended import fitting
from trace_audio.methods.extended.copies import EDITS
from trace_audio.methods.extended.method import threshold_for
from trace_audio.methods.extended.model import ExtendedModel
from trace_audio.methods.inputs import Example
from trace_audio.methods.verdict import ALARMS_PER_HOUR
from trace_audio.pipeline.examples import StoredData
from trace_audio.results import Results
from trace_audio.windows import RATE

TEST_SETS = ("rebuild-eval", "words-eval", "partialedit-sample")
DEV_SETS = ("rebuild-dev", "words-dev", "degraded-rebuild-dev", "degraded-words-dev")
TOLERANCE = 0.25  # seconds, at each end of a span
Rows = Iterator[dict]


def read(path: Path | str) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


def saved_model(results: Results) -> ExtendedModel:
    return Detector.load(results.detector_file("extended")).model


def examples(results: Results, *datasets: str) -> list[Example]:
    data = StoredData(results, results.config.entries()["extended"])
    return data.examples(datasets, saved_model(results).layers())


def refit(results: Results, clips: list[Example]) -> ExtendedModel:
    saved = saved_model(results)
    return fitting.fit(clips, saved.layers(), saved.cues)[0]


def scores(model: ExtendedModel, clips: list[Example]) -> np.ndarray:
    return model.scores([model.tracks(clip.load()) for clip in clips])


def false_alarms(results: Results, panel: Path) -> Rows:
    """Spans an hour in genuine speech of unseen speakers, with an exact 95% Poisson interval."""
    model, scorer = saved_model(results), load_detector(results.detector_file("extended"))
    counts = {}
    for file in sorted(panel.glob("long-genuine/*.flac")):
        result = scorer.score(file)
        counts[f"{file.name}: {result.decision}"] = len(result.spans), result.seconds
    level = -np.log10(ALARMS_PER_HOUR)
    for prefix in ("", "degraded-"):
        clips = [e for e in examples(results, *(prefix + n for n in TEST_SETS)) if not e.spoof]
        found = (model.evidence(model.tracks(clip.load())) for clip in clips)
        alarms = sum(len(model.rules.spans(model.fusion, evidence, level)) for evidence in found)
        counts[f"{prefix}clips"] = alarms, sum(clip.seconds for clip in clips)
    counts["all"] = tuple(np.sum(list(counts.values()), axis=0))
    for name, (alarms, seconds) in counts.items():
        low, high = np.nan_to_num(chi2.ppf([0.025, 0.975], [2 * alarms, 2 * alarms + 2])) / 2
        rates = np.array([alarms, low, high]) * 3600 / seconds
        yield {"audio": name, "minutes": seconds / 60, "alarms": alarms} | dict(
            zip(("per hour", "low", "high"), rates, strict=True)
        )


def planted(results: Results, panel: Path) -> Rows:
    """Edits planted every 15 s in the long genuine files. No donor was calibrated on."""
    scorer = load_detector(results.detector_file("extended"))
    hosts = [read(file) for file in sorted(panel.glob("long-genuine/*.flac"))]
    synthetic = [read(file) for file in sorted(panel.glob("llama-sample/*/*-full_*.wav"))]
    kinds = {
        "own words": lambda n: [hosts[n]],
        "another reader": lambda n: [hosts[n - 1]],
        "unseen TTS": lambda n: synthetic,
    }
    for kind, donors in kinds.items():
        rng, errors, stray = np.random.default_rng(0), [], 0
        for number, host in enumerate(hosts):
            audio, edits = splice_throughout(
                host, donors(number), rng, crossfades=(0, 0.01, 0.03), spacing=15
            )
            spans = [(span.start, span.end) for span in scorer.score(audio, RATE).spans]
            stray += sum(not any(s < b and e > a for a, b in edits) for s, e in spans)
            for a, b in edits:
                near = [max(abs(s - a), abs(e - b)) for s, e in spans if s < b and e > a]
                errors.append(min(near, default=np.inf))
        yield {
            "insert": kind,
            "edits": len(errors),
            "found %": 100 * np.isfinite(errors).mean(),
            "located %": 100 * np.less_equal(errors, TOLERANCE).mean(),
            "other spans": stray,
        }


def llama(results: Results, panel: Path) -> Rows:
    """How often a fake outscores the genuine recording of its sentence."""
    for method in ("paper-wav2vec2", "extended"):
        table = pd.read_parquet(results.scores_file("llama-sample", method, "parquet"))
        sentence = table["id"].str.split("_", n=1).str[1]
        original = sentence.map(table["score"].set_axis(sentence)[~table["spoof"].to_numpy()])
        for kind in ("partial", "full"):
            fakes = table["id"].str.contains(f"-{kind}")
            yield {
                "method": method,
                "kind": kind,
                "fakes": fakes.sum(),
                "above original": (table["score"] > original)[fakes].sum(),
                "flagged": table["flagged"][fakes].sum(),
                "originals flagged": table["flagged"][~table["spoof"]].sum(),
            }


def formats(results: Results, panel: Path) -> Rows:
    """Decisions that change when every fourth word-edit test file is saved in another way."""
    scorer = load_detector(results.detector_file("extended"))
    files = sorted(results.manifest("words-eval")["path"])[::4]
    before = [scorer.score(file) for file in files]
    versions = {
        "-20 dB, 24-bit stereo": lambda x: (np.column_stack([x, x]) / 10, RATE, "PCM_24"),
        "-20 dB, 16-bit": lambda x: (x / 10, RATE, "PCM_16"),
        "48 kHz": lambda x: (soxr.resample(x, RATE, 48_000), 48_000, "FLOAT"),
    }
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.wav"
        for name, convert in versions.items():
            after = []
            for file in files:
                soundfile.write(copy, *convert(read(file)))
                after.append(scorer.score(copy))
            pairs = list(zip(before, after, strict=True))
            yield {
                "version": name,
                "files": len(files),
                "changed": sum(a.decision != b.decision for a, b in pairs),
                "median score change": np.median([abs(a.score - b.score) for a, b in pairs]),
            }


def conditions(results: Results, panel: Path) -> Rows:
    """Genuine word-edit test files that are flagged after harsher treatment than the panel's."""
    scorer, rng = load_detector(results.detector_file("extended")), np.random.default_rng(0)
    clips = [read(file) for file in results.manifest("words-eval").query("~spoof")["path"][::2]]

    def gated(audio: np.ndarray) -> np.ndarray:
        power = np.convolve(audio**2, np.ones(RATE // 20), "same")
        return audio * np.convolve(power > power.max() / 1000, np.ones(160) / 160, "same")

    treatments = {
        "none": lambda x: x,
        "telephone": lambda x: degrade(x, Channel(band=(300, 3400), codec="mulaw"), rng),
        "Opus, 12 kbit/s": lambda x: degrade(x, Channel(codec="opus", bitrate=12_000), rng),
        "noise 10 dB down": lambda x: degrade(x, Channel(noise_snr_db=10), rng),
        "noise gate at -30 dB": gated,
    }
    for name, treat in treatments.items():
        flagged = sum(scorer.score(treat(clip), RATE).decision == "spoof" for clip in clips)
        yield {"treatment": name, "files": len(clips), "flagged": flagged}


def reference_size(results: Results, panel: Path) -> Rows:
    """False alarms of detectors fitted on genuine speech alone, on clips they have not met."""
    everything = examples(results, "genuine", *results.plan.copies)
    dev = examples(results, "words-dev")
    originals = [e for e in everything if e.copy is None]
    readers = {e.speaker for e in originals if e.speaker.isdigit()} - {e.speaker for e in dev}
    pools = {"many": (readers, (1.1, 2, 5, 10)), "one": ({"LA_0093"}, (1.1, 2))}
    spoof = np.array([e.spoof for e in dev])
    for name, (speakers, sizes) in pools.items():
        pool = sorted((e for e in originals if e.speaker in speakers), key=lambda e: e.source)
        for minutes in sizes:
            draws = []
            for seed in range(5):
                order = [pool[i] for i in np.random.default_rng(seed).permutation(len(pool))]
                count = np.cumsum([e.seconds for e in order]).searchsorted(60 * minutes) + 1
                sources = {e.source for e in order[:count]}
                model = refit(results, [e for e in everything if e.source in sources])
                unmet, others = scores(model, order[count:][:120]), scores(model, dev)
                draws.append(
                    [100 * np.mean(unmet > threshold_for(rate)) for rate in (5, 1)]
                    + [metrics.eer(others[~spoof], others[spoof])]
                )
            yield {"speakers": name, "minutes": minutes, "clips": len(unmet)} | {
                column: f"{values.mean():.1f} ({values.min():.1f} to {values.max():.1f})"
                for column, values in zip(
                    ("at 5%", "at 1%", "words-dev EER"), np.transpose(draws), strict=True
                )
            }


def unseen_voices(results: Results, panel: Path) -> Rows:
    """Dev EER from the reference alone, less dev speakers, with and without any synthetic voice."""
    speakers = {e.speaker for e in examples(results, *DEV_SETS)}
    reference = examples(results, "genuine", *results.plan.copies)
    synthetic = {copy.name for copy in EDITS if copy.donors == "inserts"}
    for name, dropped in {"Piper voices": set(), "no synthetic voice": synthetic}.items():
        model = refit(
            results, [e for e in reference if e.speaker not in speakers and e.copy not in dropped]
        )
        row = {"fitted with": name}
        for dataset in DEV_SETS:
            table = results.manifest(dataset).assign(
                score=scores(model, examples(results, dataset))
            )
            for subset, fakes in table[table["spoof"]].groupby("subset"):
                row[f"{dataset} {subset}"] = metrics.eer(table.query("~spoof").score, fakes.score)
        yield row


STUDIES = {
    study.__name__: study
    for study in (false_alarms, planted, llama, formats, conditions, reference_size, unseen_voices)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}; default all")
    parser.add_argument("--panel", type=Path, default=Path("data/panel"))
    arguments = parser.parse_args()
    for name in arguments.studies or STUDIES:
        table = pd.DataFrame(STUDIES[name](Results(arguments.results), arguments.panel))
        print(f"{name}\n{table.round(2).to_string(index=False)}\n", flush=True)


if __name__ == "__main__":
    main()
