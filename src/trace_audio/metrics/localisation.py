"""Frame labels, spans, and how well frame scores find the fake stretches.

A frame is fake if any of it lies in a fake span, as in PartialSpoof. The range-based EER and
the metrics of spans count time instead, with no grid. Rates are in percent.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from trace_audio import metrics
from trace_audio.corpora.base import tidy_spans
from trace_audio.metrics.weighted import Ranking
from trace_audio.windows import FRAME_SECONDS

COARSE = 8  # frames in a 160 ms segment
TICKS = 10_000  # a second: the resolution of the exported spans
FRAME_TICKS = round(TICKS * FRAME_SECONDS)


class Located(NamedTuple):
    """One clip, with its spans in seconds."""

    seconds: float
    fake: Iterable[Sequence[float]]
    frames: np.ndarray  # a score for each 20 ms
    flagged: Iterable[Sequence[float]] = ()


def whole_frames(scores: np.ndarray, seconds: float) -> np.ndarray:
    """A score for each whole 20 ms. Encoders give one too few, and their last stands in for it."""
    return scores.take(np.arange(max(_ticks(seconds) // FRAME_TICKS, 1)), mode="clip")


def frame_labels(spans: Iterable[Sequence[float]], frames: int) -> np.ndarray:
    fake = np.zeros(frames, bool)
    for start, end in spans:
        fake[floor(round(start / FRAME_SECONDS, 6)) : ceil(round(end / FRAME_SECONDS, 6))] = True
    return fake


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """[start, stop) of each run of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def frame_metrics(clips: Sequence[Located]) -> dict[str, float]:
    """The EERs of frames, of 160 ms segments and of time, over all the clips together.

    A 160 ms segment takes its highest frame score, and is fake if any of its frames is.
    """
    frames = [whole_frames(clip.frames, clip.seconds) for clip in clips]
    scores, lengths = np.concatenate(frames), np.array([len(values) for values in frames])
    fake = np.concatenate(
        [frame_labels(c.fake, n) for c, n in zip(clips, lengths.tolist(), strict=True)]
    )
    segments = _grid(lengths.cumsum() - lengths, -(-lengths // COARSE), COARSE)
    coarse = np.maximum.reduceat(scores, segments), np.maximum.reduceat(fake, segments)
    bounds = _bounds(clips)
    # A clip's last frame runs to its end.
    edges = np.r_[_grid(bounds[:-1], lengths, FRAME_TICKS), bounds[-1]]
    fake_time = np.diff(_time_before(edges, _end_to_end([clip.fake for clip in clips], bounds)))
    return {
        "frame_eer_20ms": _eer(scores, fake),
        "frame_eer_160ms": _eer(*coarse),
        "range_eer": _range_eer(scores, np.diff(edges) - fake_time, fake_time),
    }


def span_metrics(clips: Sequence[Located]) -> dict[str, float]:
    """The precision, recall and F1 of flagged time, over all the clips together."""
    bounds = _bounds(clips)
    fake = _end_to_end([clip.fake for clip in clips], bounds)
    flagged = _end_to_end([clip.flagged for clip in clips], bounds)
    hits, said, true = (int(np.diff(t).sum()) for t in (_time_before(flagged, fake), flagged, fake))
    return {
        "span_precision": 100 * hits / said if said else np.nan,
        "span_recall": 100 * hits / true if true else np.nan,
        "segment_f1": 200 * hits / (said + true) if true else np.nan,
    }


def _ticks(seconds: float) -> int:
    """Rounded as in the exports, so that those give the same figures."""
    return round(round(float(seconds), 4) * TICKS)


def _grid(starts: np.ndarray, counts: np.ndarray, step: int) -> np.ndarray:
    """From each start, its count of points that lie `step` apart."""
    before = counts.cumsum() - counts
    return np.repeat(starts - before * step, counts) + np.arange(counts.sum()) * step


def _bounds(clips: Sequence[Located]) -> np.ndarray:
    """The ticks at which clips meet when they are laid end to end."""
    return np.cumsum([0, *(_ticks(clip.seconds) for clip in clips)])


def _end_to_end(clips: Sequence[Iterable[Sequence[float]]], bounds: np.ndarray) -> np.ndarray:
    """(spans, 2) ticks, in order and without overlaps, from each clip's spans."""
    ticks = [
        min(first + _ticks(time), last)
        for spans, (first, last) in zip(clips, pairwise(bounds.tolist()), strict=True)
        for span in tidy_spans((start, end) for start, end in spans)
        for time in span
    ]
    return np.array(ticks, int).reshape(-1, 2)


def _time_before(ticks: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """How much of the spans lies before each tick."""
    totals = np.r_[0, np.diff(spans).cumsum()].repeat(2)[:-1]
    return np.interp(ticks, np.r_[-1, spans.ravel()], totals).round().astype(int)


def _eer(scores: np.ndarray, fake: np.ndarray) -> float:
    return metrics.eer(scores[~fake], scores[fake]) if fake.any() and not fake.all() else np.nan


def _range_eer(scores: np.ndarray, *times: np.ndarray) -> float:
    """Zhang et al. (2023): a frame counts as bona fide and as fake by its time of each kind."""
    if not all(time.any() for time in times):
        return np.nan
    ranking = Ranking(*(scores[time > 0] for time in times))
    return ranking.eer(*(t[t > 0][order] for t, order in zip(times, ranking.orders, strict=True)))
