"""What the linear probes read from the encoders, and what they are fitted to predict."""

from collections.abc import Sequence

import numpy as np
import scipy

from trace_audio.methods.extended.signals import running
from trace_audio.methods.inputs import View
from trace_audio.windows import FIELD, FRAME_SECONDS, RATE

# Joins show best in the middle of an encoder, and voices lower down. Whisper gets there sooner.
_DEPTHS = {"whisper": (0, 1 / 6, 1 / 3, 2 / 3)}
_OTHER_DEPTHS = (3 / 12, 5 / 12, 7 / 12, 11 / 12)


def layers(family: str, depth: int) -> tuple[int, ...]:
    """The layers whose embeddings the cues read, of an encoder with `depth` blocks."""
    return tuple(sorted({round(share * depth) for share in _DEPTHS.get(family, _OTHER_DEPTHS)}))


def stacked(view: View, frames: np.ndarray | slice = slice(None)) -> np.ndarray:
    """(frames, layers × width): each frame's unit vectors side by side."""
    units = [view.units[layer][frames] for layer in layers(view.family, view.depth)]
    return np.concatenate(units, axis=1, dtype=np.float32)


def in_context(readings: np.ndarray) -> np.ndarray:
    """Each frame's (frames, n) readings beside those just before, just after and for 3 s around.

    Readings count from their median over 4 s. That removes what the neighbourhood shares: speaker,
    room, channel, and Whisper's code for the position, which short clips cannot teach a fit.
    """
    readings = readings - np.column_stack([running(track, 50, 201) for track in readings.T])
    frames = np.arange(len(readings))

    def around(offset: int, width: int) -> np.ndarray:
        mean = scipy.ndimage.uniform_filter1d(readings, width, axis=0)
        return mean[np.clip(frames + offset, 0, len(frames) - 1)]

    places = (0, 1), (-2, 3), (2, 3), (-7, 9), (7, 9), (0, 151)
    return np.concatenate([around(*place) for place in places], axis=1)


def marks(spans: Sequence[tuple[float, float]], frames: int) -> dict[str, np.ndarray]:
    """Tracks in [0, 1] that mark the edits' starts, ends, surroundings and insides."""
    times = np.arange(frames)[:, None] * FRAME_SECONDS + FIELD / RATE / 2
    starts, ends = np.reshape(spans, (-1, 2)).T

    def near(seams: np.ndarray, offset: float, width: float) -> np.ndarray:
        # An edit that reaches the window's edge has no seam there.
        seams = seams[(seams > times[0] + FRAME_SECONDS) & (seams < times[-1] - FRAME_SECONDS)]
        return np.exp(-0.5 * ((times - seams - offset) / width) ** 2).max(axis=1, initial=0)

    return {
        "start": near(starts, 0, 0.02),
        "end": near(ends, 0, 0.02),
        "before": near(np.append(starts, ends), -0.07, 0.03),
        "after": near(np.append(starts, ends), 0.07, 0.03),
        "inside": ((times >= starts) & (times < ends)).any(axis=1).astype(float),
    }
