"""Frame labels, spans, and how well frame scores find the fake stretches.

A frame is fake if any of it lies in a fake span, as in PartialSpoof. Rates are in percent.
"""

from collections.abc import Iterable, Sequence
from math import ceil, floor

import numpy as np

from trace_audio import metrics
from trace_audio.windows import FRAME_SECONDS

COARSE = 8  # frames in a 160 ms segment


def frame_labels(spans: Iterable[Sequence[float]], frames: int) -> np.ndarray:
    fake = np.zeros(frames, bool)
    for start, end in spans:
        fake[floor(round(start / FRAME_SECONDS, 6)) : ceil(round(end / FRAME_SECONDS, 6))] = True
    return fake


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """[start, stop) of each run of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def measure(
    scores: np.ndarray, fake: np.ndarray, flagged: np.ndarray, lengths: np.ndarray
) -> dict[str, float]:
    """Frame EERs, and the precision and recall of flagged time, over clips laid end to end.

    A 160 ms segment takes its highest frame score, and is fake if any of its frames is.
    """
    segments = -(-lengths // COARSE)
    within = np.arange(segments.sum()) - np.repeat(segments.cumsum() - segments, segments)
    starts = np.repeat(lengths.cumsum() - lengths, segments) + within * COARSE
    hits = np.count_nonzero(fake & flagged)
    return {
        "frame_eer_20ms": _eer(scores, fake),
        "frame_eer_160ms": _eer(
            np.maximum.reduceat(scores, starts), np.maximum.reduceat(fake, starts)
        ),
        "span_precision": 100 * hits / np.count_nonzero(flagged) if flagged.any() else np.nan,
        "span_recall": 100 * hits / np.count_nonzero(fake) if fake.any() else np.nan,
    }


def _eer(scores: np.ndarray, fake: np.ndarray) -> float:
    return metrics.eer(scores[~fake], scores[fake]) if fake.any() and not fake.all() else np.nan
