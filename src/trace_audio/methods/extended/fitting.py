"""Fit the cues in closed form. Every rate comes from speech that was held out of the fit."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from trace_audio.errors import InputError
from trace_audio.methods.extended.copies import COPIES
from trace_audio.methods.extended.fusion import Fusion
from trace_audio.methods.extended.linear import Sums, apply, ridge
from trace_audio.methods.extended.model import Cues, ExtendedModel, measure, rate
from trace_audio.methods.extended.rates import Rarity
from trace_audio.methods.extended.readout import Context, Noise, Probe, Readout, marks, stacked
from trace_audio.methods.inputs import Example, Layers, Window
from trace_audio.parallel import in_order

FOLDS = 4
MAX_SECONDS = 3600  # read from the reference, from each copy, and from each labelled class
_PROBE_SHRINKAGE = 1.0
_READOUT_SHRINKAGE = 30.0
_CONTEXT, _NOISE = Context(), Noise()
_KINDS = {copy.name: copy.recipe.kind or copy.donors for copy in COPIES}
_SYNTHETIC = ("inserts", "pasted", "regenerated")
Folded = Sequence[tuple[Example, int]]  # each example with its fold
Weights = list[np.ndarray]  # for each fold, from a fit on the others


def fit(
    examples: Sequence[Example], layers: Layers, cues: Cues, threads: int = 1
) -> tuple[ExtendedModel, np.ndarray]:
    """The model, and each example's score from a fit without its fold.

    That is NaN past the budget, and for an edited copy, which sets no rate or threshold.
    """
    chosen = _within_budget(examples)
    used = [examples[index] for index in chosen]
    folded = list(zip(used, _folds(used), strict=True))
    if len({fold for example, fold in folded if example.spans}) < 2:
        raise InputError("the reference gave too few edits to fit on: add more clips of speech")

    probes = _fit_probes(folded, layers)
    readings = [_read(example, fold, probes, layers) for example, fold in folded]
    readouts = _fit_readouts(folded, readings)

    def track(n: int, window: Window) -> np.ndarray:
        readout = apply(readouts[folded[n][1]], _CONTEXT(readings[n]))
        return measure(cues, _NOISE.discounted(window, readout))

    rated = [n for n, example in enumerate(used) if not (example.copy and example.spoof)]
    with ThreadPoolExecutor(threads) as pool:
        measured = in_order((pool.submit(track, n, used[n].load()) for n in rated), 2 * threads)
        tracks = {chosen[n]: rows for n, rows in zip(rated, measured, strict=True)}

    genuine = [rows for n, rows in tracks.items() if not examples[n].spoof]
    rarities = {
        cue.name: Rarity.of_tracks([rows[n] for rows in genuine], cue.min_decade)
        if cue.located
        else Rarity.of_numbers([rows[n][0] for rows in genuine], cue.min_decade)
        for n, cue in enumerate(cues)
    }
    handicaps = {cue.name: cue.handicap for cue in cues}
    fusion = Fusion.fit(handicaps, [rate(cues, rarities, rows) for rows in genuine])
    means = {name: Probe.mean_of(probes[name], layers=layers[name]) for name in layers}
    readout = Readout.mean_of(readouts, probes=means, context=_CONTEXT, noise=_NOISE)
    model = ExtendedModel(readout=readout, cues=cues, rarities=rarities, fusion=fusion)
    scores = np.full(len(examples), np.nan)
    scores[list(tracks)] = model.scores(list(tracks.values()))
    return model, scores


def _within_budget(examples: Sequence[Example]) -> list[int]:
    """Indices of a stable sample of at most MAX_SECONDS of each kind of example."""
    spent: defaultdict[object, float] = defaultdict(float)
    chosen = []
    order = [hashlib.sha256(example.source.encode()).digest() for example in examples]
    for index in sorted(range(len(examples)), key=order.__getitem__):
        example = examples[index]
        kind = example.reference, example.copy, example.spoof
        if spent[kind] < MAX_SECONDS:
            spent[kind] += example.seconds
            chosen.append(index)
    return sorted(chosen)


def _folds(examples: Sequence[Example]) -> list[int]:
    """Hold out whole corpora if the reference has enough, else speakers, else recordings.

    Only a reference of one recording is divided, since nothing else could be held out.
    """
    seen: Counter[object] = Counter()
    windows = []
    for example in examples:
        clip = example.dataset, example.copy, example.source
        windows.append(f"{example.source}/{seen[clip]}")
        seen[clip] += 1
    for groups, enough in (
        ([e.corpus or e.speaker or e.recording for e in examples], FOLDS),
        ([e.speaker or e.recording for e in examples], FOLDS),
        ([e.recording for e in examples], 2),
        (windows, 1),
    ):
        edited = {g for g, e in zip(groups, examples, strict=True) if e.reference and e.spans}
        if len(edited) >= enough:
            break
    sizes: defaultdict[str, float] = defaultdict(float)
    for group, example in zip(groups, examples, strict=True):
        sizes[group] += example.seconds
    loads, fold = np.zeros(FOLDS), {}
    for group in sorted(sizes, key=lambda group: (-sizes[group], group)):
        fold[group] = int(loads.argmin())
        loads[fold[group]] += sizes[group]
    return [fold[group] for group in groups]


def _fit_probes(folded: Folded, layers: Layers) -> dict[str, Weights]:
    """For each encoder and fold, weights from embeddings to the marks of an edit."""
    sums: defaultdict[str, list[Sums]] = defaultdict(lambda: [Sums() for _ in range(FOLDS)])
    for example, fold in folded:
        if _unplaced(example):
            continue
        window = example.load()
        loudness = _NOISE.loudness(window.samples)
        marked, kind = _marks(example, len(loudness)), _KINDS.get(example.copy or "")
        inside = marked["inside"]
        by_kind = [inside * (kind == each) for each in (*_SYNTHETIC, None)]  # None: labelled
        # Loudness lets the read-out discount what merely tells speech from silence.
        targets = np.column_stack([*marked.values(), *by_kind, loudness])
        # Neighbouring frames say much the same, so only seams are worth every frame.
        stride = np.where(marked["start"] + marked["end"] > 0.3, 1, np.where(inside, 2, 4))
        rows = np.flatnonzero(np.arange(len(stride)) % stride == 0)
        for name, view in window.views.items():
            # Readings count from their neighbourhood, so only what varies in a window is fitted.
            units = stacked(view, layers[name])
            sums[name][fold].add(units[rows] - units.mean(axis=0), targets[rows].astype(np.float32))
    return {name: _without_each(sums[name], _PROBE_SHRINKAGE) for name in sorted(sums)}


def _read(example: Example, fold: int, probes: dict[str, Weights], layers: Layers) -> np.ndarray:
    """(frames, encoders × targets)"""
    views = example.load().views
    return np.hstack([apply(probes[n][fold], stacked(views[n], layers[n])) for n in probes])


def _fit_readouts(folded: Folded, readings: Sequence[np.ndarray]) -> Weights:
    """From the readings in context to start, end and inside."""
    seams, voices = [Sums() for _ in range(FOLDS)], [Sums() for _ in range(FOLDS)]
    for (example, fold), reading in zip(folded, readings, strict=True):
        if _unplaced(example):
            continue
        context = _CONTEXT(reading)
        marked = _marks(example, len(context))
        seams[fold].add(context, np.column_stack([marked["start"], marked["end"]]))
        # The inside of a splice of genuine speech is genuine speech.
        if not example.spans or _KINDS.get(example.copy or "") in (*_SYNTHETIC, None):
            voices[fold].add(context, marked["inside"][:, None])
    parts = (_without_each(sums, _READOUT_SHRINKAGE) for sums in (seams, voices))
    return [np.hstack(pair) for pair in zip(*parts, strict=True)]


def _marks(example: Example, frames: int) -> dict[str, np.ndarray]:
    """Regenerated speech has an inside, but no joins."""
    joined = _KINDS.get(example.copy or "") != "regenerated"
    marked = marks(example.spans or (), frames)
    return {name: track * (joined or name == "inside") for name, track in marked.items()}


def _without_each(sums: Sequence[Sums], shrinkage: float) -> list[np.ndarray]:
    return [ridge([s for s in sums if s is not left_out], shrinkage) for left_out in sums]


def _unplaced(example: Example) -> bool:
    """A fake whose edits have no times can be scored, but not fitted on."""
    return example.spoof and example.spans is None
