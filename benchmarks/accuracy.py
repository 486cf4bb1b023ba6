"""Error rates of a detector, through the same call as `trace-audio score`.

    python benchmarks/accuracy.py [STUDY ...] [--detector FILE] [--data data]

docs/accuracy.md describes the data and each study. Two of them run FFmpeg's program.
"""

import argparse
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import scipy
import soundfile
import soxr

from trace_audio import Scorer, load_detector, metrics
from trace_audio.augment import conditions
from trace_audio.corpora.base import Entry
from trace_audio.corpora.manifest import Manifest
from trace_audio.corpora.partialspoof import PartialSpoof
from trace_audio.metrics.localisation import frame_labels
from trace_audio.windows import RATE

FITTED = ("ami", "common-voice-en", "fleurs", "harper-valley", "speechocean762")
# Corpora and pages that no design choice has looked at.
BLIND = ("aishell", "emodb", "voxceleb", "diffeditor", "diffvoice", "editspeech")
Rows = Iterator[dict]
Treatment = Callable[[Path, Path], Path]  # from a file and a scratch folder, the treated file


def manifest(path: Path) -> pd.DataFrame:
    rows = pd.DataFrame(Manifest(format="manifest", path=path).read(), columns=Entry._fields)
    return rows.assign(source=[Path(file).parent.name for file in rows["path"]])


def scored(scorer: Scorer, rows: pd.DataFrame, treat: Treatment | None = None) -> pd.DataFrame:
    """A recording with no score counts as the most genuine."""
    with TemporaryDirectory() as scratch:
        paths = (treat(Path(p), Path(scratch)) if treat else p for p in rows["path"])
        found = list(map(scorer.score, paths))
    return rows.assign(
        result=found,
        score=[-1e9 if result.score is None else result.score for result in found],
        flagged=[result.decision == "spoof" for result in found],
    )


def share(hits: pd.Series) -> str:
    low, high = scipy.stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
    return f"{100 * hits.mean():.1f} ({100 * low:.0f} to {100 * high:.0f})"


def false_alarms(name: str, rows: pd.DataFrame) -> dict:
    spans, seconds = (
        sum(map(f, rows["result"])) for f in (lambda r: len(r.spans), lambda r: r.seconds)
    )
    low, high = scipy.stats.gamma.ppf([0.025, 0.975], [spans + 1e-9, spans + 1]) * 3600 / seconds
    return {
        "set": name,
        "files": len(rows),
        "minutes": round(seconds / 60),
        "flagged": share(rows["flagged"]),
        "undecided": sum(result.decision == "undecided" for result in rows["result"]),
        "spans an hour": f"{spans * 3600 / seconds:.1f} ({low:.0f} to {high:.0f})",
    }


def detection(name: str, rows: pd.DataFrame, among: object = True) -> dict:
    """The fakes `among` the rows, against all of their genuine files."""
    rows = rows[~rows["spoof"] | among]
    spoof, scores = rows["spoof"].to_numpy(), rows["score"].to_numpy()
    low, high, _ = metrics.eer_interval(scores, spoof, rows["speaker"].to_numpy(), 1000)
    found = {
        "set": name,
        "fakes": spoof.sum(),
        "EER": f"{metrics.eer(scores[~spoof], scores[spoof]):.1f} ({low:.0f} to {high:.0f})",
        "caught": share(rows["flagged"][spoof]),
        "genuine flagged": round(100 * rows["flagged"][~spoof].mean(), 1),
        "as decoder": sum("decoder" in result.findings for result in rows["result"][spoof]),
    }
    placed = rows[rows["spans"].notna() & rows["result"].map(lambda r: r.frames is not None)]
    for column, part in ("frame EER", placed), ("in fakes alone", placed[placed["spoof"]]):
        if placed["spoof"].any():
            frames = [result.frames for result in part["result"]]
            fake = np.concatenate(list(map(frame_labels, part["spans"], map(len, frames))))
            values = np.concatenate(frames)
            found[column] = round(metrics.eer(values[~fake], values[fake]), 1)
    return found


def genuine(scorer: Scorer, data: Path) -> Rows:
    rows = manifest(data / "field/genuine.csv")
    rows = scored(scorer, rows[~rows["source"].isin(FITTED)])
    yield from (false_alarms(name, part) for name, part in rows.groupby("source"))
    yield false_alarms("all", rows)
    yield false_alarms("blind", rows[rows["source"].isin(BLIND)])


def long(scorer: Scorer, data: Path) -> Rows:
    calls = manifest(data / "field/long.csv").query("source == 'callytics-long'")
    readers = pd.DataFrame({"path": sorted((data / "panel/long-genuine").glob("*.flac"))})
    parts = {"calls": scored(scorer, calls), "readers": scored(scorer, readers)}
    yield from (false_alarms(name, part) for name, part in parts.items())
    yield false_alarms("all", pd.concat(parts.values()))


def edits(scorer: Scorer, data: Path) -> Rows:
    real = scored(scorer, manifest(data / "field/edits.csv"))
    whole = scored(scorer, manifest(data / "field/synthetic.csv").query("spoof"))
    whole = pd.concat([real[~real["spoof"]], whole.assign(spans=None)], ignore_index=True)
    for name, rows in ("edits", real), ("synthetic or resynthesised", whole):
        yield detection(name, rows)
        yield detection(f"{name}, blind", rows[rows["source"].isin(BLIND)])
        for kind in sorted(set(rows["subset"][rows["spoof"]])):
            yield detection(kind, rows, rows["subset"] == kind)
    for page in sorted(set(real["source"])):
        yield detection(f"edits of {page}", real, real["source"] == page)


def ffmpeg(options: str, suffix: str, path: Path, scratch: Path) -> Path:
    made = scratch / f"treated.{suffix}"
    bare = ["-fflags", "+bitexact", "-v", "error", "-y"]
    subprocess.run(["ffmpeg", "-i", path, *options.split(), *bare, made], check=True)
    return made


def in_memory(change: Callable, path: Path, scratch: Path) -> Path:
    audio, rate = soundfile.read(path)
    audio = change(soxr.resample(audio, rate, RATE), np.random.default_rng(len(audio)))
    soundfile.write(scratch / "treated.wav", 0.7 * audio / np.abs(audio).max(), RATE)
    return scratch / "treated.wav"


def channels(scorer: Scorer, data: Path) -> Rows:
    rows = manifest(data / "field/edits.csv")
    for name, options, suffix in ("MP3", "-b:a 64k", "mp3"), ("Opus", "-b:a 24k", "opus"):
        yield detection(name, scored(scorer, rows, partial(ffmpeg, options, suffix)))


def treatments(data: Path) -> dict[str, Treatment | None]:
    """Only hum and dropouts come from the code that makes the fit's copies."""
    rooms = [soundfile.read(p, always_2d=True) for p in sorted(data.glob("field/rooms/*/*.flac"))]

    def room(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        response, rate = rooms[rng.integers(len(rooms))]
        return scipy.signal.fftconvolve(audio, soxr.resample(response[:, 0], rate, RATE))[
            : len(audio)
        ]

    programs = {
        "48 kHz": ("-ar 48000", "wav"),
        "AAC": ("-ar 44100 -b:a 96k", "m4a"),
        "loudness normalisation": ("-af loudnorm -ar 48000", "wav"),
        "noise gate": ("-af agate=threshold=0.02:ratio=100:range=0:attack=2:release=60", "wav"),
        "noise suppression": ("-af afftdn=nr=20:nf=-35", "wav"),
        "GSM": ("-ar 8000 -c:a gsm_ms", "wav"),
    }
    changes = {"room": room, "hum": conditions.hum, "dropouts": conditions.dropouts}
    return (
        {"untreated": None}
        | {name: partial(ffmpeg, *program) for name, program in programs.items()}
        | {name: partial(in_memory, change) for name, change in changes.items()}
    )


def treated(scorer: Scorer, data: Path) -> Rows:
    rows = manifest(data / "field/edits.csv").query("not spoof")[::2]
    for name, treat in treatments(data).items():
        yield false_alarms(name, scored(scorer, rows, treat))


def panel(scorer: Scorer, data: Path) -> Rows:
    root = data / "panel/partialspoof-rebuild/database"
    rebuild = PartialSpoof(format="partialspoof", root=root, split="eval").read()
    sets = {"rebuild": pd.DataFrame(rebuild, columns=Entry._fields)}
    for name in "word-edits/eval", "partialedit-sample/eval":
        sets[name] = manifest(data / f"panel/{name}.csv")
    sets |= {
        f"degraded/{p.stem}": manifest(p) for p in sorted(data.glob("panel/degraded/*eval.csv"))
    }
    for name, rows in sets.items():
        rows = scored(scorer, rows)
        for kind in ("tts-words", "own-words") if "word" in name else ("",):
            yield detection(f"{name} {kind}", rows, rows["subset"] == kind if kind else True)


STUDIES = {study.__name__: study for study in (genuine, long, edits, channels, treated, panel)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--detector", type=Path, help="default: the shipped one")
    parser.add_argument("--data", type=Path, default=Path("data"))
    arguments = parser.parse_args()
    scorer = load_detector(arguments.detector)
    for name in arguments.studies or STUDIES:
        table = pd.DataFrame(STUDIES[name](scorer, arguments.data))
        print(f"\n{name}\n{table.to_string(index=False, na_rep='')}", flush=True)


if __name__ == "__main__":
    main()
