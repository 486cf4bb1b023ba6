"""The five cues before calibration: one track each, higher where an edit is likelier."""

import numpy as np
import scipy

from trace_audio.methods.extended.signals import Signals, running

NAMES = ("insert", "seam", "voice", "click", "bandwidth")
SHORTEST, LONGEST = 8, 70  # frames in an insert
_VOICE_FRAMES = 21
_INSIDE_WEIGHT = 2.0
_CLICK_WEIGHT = 8.0
_NOISE_DISCOUNT = 1.5


def cue_tracks(readout: np.ndarray, heard: Signals) -> np.ndarray:
    """(cues, frames), from the (frames, 3) read-out of start, end and inside."""
    # Genuine speech looks more edited in noise, so discount it once the floor is within 26 dB.
    noise = np.maximum(running(heard.loudness, 10, 401) + 0.65, 0)
    start, end, inside = readout.T / (1 + _NOISE_DISCOUNT * noise)
    # Genuine clicks seldom pass 0.8, so only those above it help to bound an insert.
    bound = _CLICK_WEIGHT * np.clip(heard.click - 0.8, 0, 0.75)
    return np.stack(
        [
            stretches(start + bound, end + bound, _INSIDE_WEIGHT * inside),
            np.maximum(start, end),
            scipy.ndimage.uniform_filter1d(inside, _VOICE_FRAMES, mode="constant"),
            heard.click,
            heard.bandwidth,
        ]
    )


def stretches(start: np.ndarray, end: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Give each frame the score of the stretch that claims it, best stretch first, or 0.

    Frames a to b score start[a] + end[b] + the mean of inside[a:b], that mean counting for less
    under 0.5 s. Stretches stay apart, so that one seam cannot serve two of them.
    """
    frames = len(start)
    first = np.arange(frames)[:, None]
    lengths = np.arange(SHORTEST, LONGEST + 1)
    last = np.minimum(first + lengths, frames - 1)
    total = np.append(0, np.cumsum(inside))
    mean = (total[last] - total[first]) / np.sqrt(lengths * np.maximum(lengths, 25))
    scores = np.where(first + lengths < frames, start[first] + end[last] + mean, 0)

    track = np.zeros(frames)
    while scores.max() > 0:
        a, length = np.unravel_index(scores.argmax(), scores.shape)
        b = last[a, length]
        track[a:b] = scores[a, length]
        near = slice(max(a - LONGEST - 3, 0), b + 3)
        scores[near][last[near] > a - 3] = 0
    return track
