"""Fit the cues in closed form. Every rate comes from speech that was held out of the fit."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trace_audio.errors import InputError
from trace_audio.methods.extended.copies import EDITS
from trace_audio.methods.extended.cues import Cues, strongest
from trace_audio.methods.extended.linear import Linear, Sums, apply, ridge
from trace_audio.methods.extended.probes import in_context, marks, stacked
from trace_audio.methods.extended.rates import Rarity
from trace_audio.methods.extended.signals import Signals, signals
from trace_audio.methods.extended.tracks import cue_tracks
from trace_audio.methods.inputs import Example

FOLDS = 4
LEAST_SECONDS = 60  # of reference speech
MOST_SECONDS = 3600  # read from the reference, from each copy, and from each labelled class
_PROBE_SHRINKAGE = 3.0
_READOUT_SHRINKAGE = 30.0
_LEAST_DECADE = (1.0, 0.5, 0.2, 0.15, 4.0)  # in each cue's own unit
_DONORS = {copy.name: copy.donors for copy in EDITS}


@dataclass(frozen=True)
class _Heard:
    """What is kept of an example once its embeddings have been read."""

    example: Example
    fold: int
    readings: np.ndarray  # (frames, encoders × targets), from probes fitted on the other folds
    signals: Signals


def check_reference(seconds: float) -> None:
    if seconds < LEAST_SECONDS:
        raise InputError(
            f"the reference holds {seconds:.0f} s of audio, and the extended method needs at "
            f"least {LEAST_SECONDS} s"
        )


def fit(examples: Sequence[Example]) -> tuple[Cues, np.ndarray]:
    """The cues, and each example's score from a fit without its fold (NaN if it was not read)."""
    check_reference(sum(e.seconds for e in examples if e.reference and e.copy is None))
    chosen = _within_budget(examples)
    used = [examples[index] for index in chosen]
    folds = _folds(used)
    if len({fold for e, fold in zip(used, folds, strict=True) if e.spans}) < 2:
        raise InputError("the reference gave too few edits to fit on: add more clips of speech")

    probes = _fit_probes(used, folds)
    heard = [_hear(example, fold, probes) for example, fold in zip(used, folds, strict=True)]
    readouts = _fit_readouts(heard)
    tracks = [cue_tracks(apply(readouts[h.fold], in_context(h.readings)), h.signals) for h in heard]

    genuine = [index for index, example in enumerate(used) if not example.spoof]
    rarities = tuple(
        Rarity.of([tracks[index][cue] for index in genuine], least)
        for cue, least in enumerate(_LEAST_DECADE)
    )
    evidence = [
        np.stack([rate(t) for rate, t in zip(rarities, own, strict=True)]) for own in tracks
    ]
    cues = Cues(
        probes={name: Linear.mean_of(weights) for name, weights in probes.items()},
        readout=Linear.mean_of(readouts),
        rarities=rarities,
        fused=Rarity.of([strongest(evidence[index]) for index in genuine], 1.0),
    )
    scores = np.full(len(examples), np.nan)
    scores[chosen] = [cues.score(own) for own in evidence]
    return cues, scores


def _within_budget(examples: Sequence[Example]) -> list[int]:
    """Indices of a stable sample of at most MOST_SECONDS of each kind of example."""
    spent: defaultdict[object, float] = defaultdict(float)
    chosen = []
    order = [hashlib.sha256(example.source.encode()).digest() for example in examples]
    for index in sorted(range(len(examples)), key=order.__getitem__):
        example = examples[index]
        kind = example.reference, example.copy, example.spoof
        if spent[kind] < MOST_SECONDS:
            spent[kind] += example.seconds
            chosen.append(index)
    return sorted(chosen)


def _folds(examples: Sequence[Example]) -> list[int]:
    """Hold out whole speakers if the reference has enough, else clips, else a clip's windows."""
    seen: Counter[object] = Counter()
    windows = []
    for example in examples:
        clip = example.dataset, example.copy, example.source
        windows.append(f"{example.source}/{seen[clip]}")
        seen[clip] += 1
    for groups in [e.speaker or e.source for e in examples], [e.source for e in examples], windows:
        if len({g for g, e in zip(groups, examples, strict=True) if e.reference}) >= FOLDS:
            break
    sizes: defaultdict[str, float] = defaultdict(float)
    for group, example in zip(groups, examples, strict=True):
        sizes[group] += example.seconds
    loads, fold = np.zeros(FOLDS), {}
    for group in sorted(sizes, key=lambda group: (-sizes[group], group)):
        fold[group] = int(loads.argmin())
        loads[fold[group]] += sizes[group]
    return [fold[group] for group in groups]


def _fit_probes(examples: Sequence[Example], folds: Sequence[int]) -> dict[str, list[np.ndarray]]:
    """For each encoder and fold, weights from embeddings to the marks of an edit."""
    sums: defaultdict[str, list[Sums]] = defaultdict(lambda: [Sums() for _ in range(FOLDS)])
    for example, fold in zip(examples, folds, strict=True):
        if _unplaced(example):
            continue
        window = example.load()
        loudness = signals(window.samples).loudness
        marked = marks(example.spans or (), len(loudness))
        inside = marked["inside"]
        synthetic = inside * (_DONORS.get(example.copy or "") == "inserts")
        labelled = inside * (not example.reference)
        # Loudness lets the read-out discount what merely tells speech from silence.
        targets = np.column_stack([*marked.values(), synthetic, labelled, loudness])
        # Neighbouring frames say much the same, so only seams are worth every frame.
        stride = np.where(marked["start"] + marked["end"] > 0.3, 1, np.where(inside, 2, 4))
        rows = np.flatnonzero(np.arange(len(stride)) % stride == 0)
        for name, view in window.views.items():
            sums[name][fold].add(stacked(view, rows), targets[rows].astype(np.float32))
    return {name: _without_each(sums[name], _PROBE_SHRINKAGE) for name in sorted(sums)}


def _hear(example: Example, fold: int, probes: dict[str, list[np.ndarray]]) -> _Heard:
    window = example.load()
    readings = [apply(probes[name][fold], stacked(window.views[name])) for name in probes]
    return _Heard(example, fold, np.hstack(readings), signals(window.samples))


def _fit_readouts(heard: Sequence[_Heard]) -> list[np.ndarray]:
    """For each fold, weights from the readings in context to start, end and inside."""
    seams, voices = [Sums() for _ in range(FOLDS)], [Sums() for _ in range(FOLDS)]
    for one in heard:
        if _unplaced(one.example):
            continue
        context = in_context(one.readings)
        marked = marks(one.example.spans or (), len(context))
        seams[one.fold].add(context, np.column_stack([marked["start"], marked["end"]]))
        # The inside of a splice of genuine speech is genuine speech.
        if _DONORS.get(one.example.copy or "") in (None, "inserts"):
            voices[one.fold].add(context, marked["inside"][:, None])
    parts = (_without_each(sums, _READOUT_SHRINKAGE) for sums in (seams, voices))
    return [np.hstack(pair) for pair in zip(*parts, strict=True)]


def _without_each(sums: Sequence[Sums], shrinkage: float) -> list[np.ndarray]:
    return [ridge([s for s in sums if s is not left_out], shrinkage) for left_out in sums]


def _unplaced(example: Example) -> bool:
    """A fake whose edits have no times can be scored, but not fitted on."""
    return example.spoof and example.spans is None
