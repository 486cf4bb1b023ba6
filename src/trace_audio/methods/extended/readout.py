"""From embeddings to how much each frame looks like an edit's start, end and inside.

A linear probe reads each encoder. The read-out weighs the probes' readings in their context.
"""

from collections.abc import Sequence

import numpy as np
import scipy
from pydantic import Field, NonNegativeInt

from trace_audio.methods.extended.cues import CueWindow
from trace_audio.methods.extended.linear import Linear, apply
from trace_audio.methods.extended.signals import Percent, Speech, Width, running, unit_power
from trace_audio.methods.inputs import View, Window
from trace_audio.settings import Settings
from trace_audio.windows import FIELD, FRAME_SECONDS, HOP, RATE, frame_count


class Probe(Linear):
    layers: tuple[NonNegativeInt, ...] = Field(min_length=1)


class Context(Settings):
    """Sets each frame's (frames, n) readings beside their means over `places`: (offset, width).

    Readings count from a running median. That removes what the neighbourhood shares: speaker,
    room, channel, and Whisper's code for the position, which short clips cannot teach a fit.
    """

    median: Width = 201
    places: tuple[tuple[int, Width], ...] = ((0, 1), (-2, 3), (2, 3), (-7, 9), (7, 9), (0, 151))

    def __call__(self, readings: np.ndarray) -> np.ndarray:
        readings = readings - np.column_stack([running(t, 50, self.median) for t in readings.T])
        frames, mean = np.arange(len(readings)), scipy.ndimage.uniform_filter1d
        parts = [mean(readings, w, 0).take(frames + at, 0, mode="clip") for at, w in self.places]
        return np.concatenate(parts, axis=1)


class Noise(Settings):
    """Genuine speech looks more edited in noise, so the read-out is discounted there.

    Where there is no speech it is 0.
    """

    floor: float = 1e-8  # of the mean power
    loud: float = 0.95  # the quantile of the frames' energy whose loudness is 0
    decades: float = 4  # of energy below that, where loudness reaches −1
    ceiling: float = 0.125
    quiet: tuple[Percent, Width] = (10, 401)
    margin: float = 0.65  # the discount starts once the quiet frames are within 26 dB
    discount: float = 1.5
    speech: Speech | None = Speech()

    def loudness(self, samples: np.ndarray) -> np.ndarray:
        frames = unit_power(samples)[: frame_count(len(samples)) * HOP].reshape(-1, HOP)
        energy = (frames**2).mean(axis=1) + self.floor
        relative = np.log10(energy / np.quantile(energy, self.loud))
        return np.clip(relative / self.decades, -1, self.ceiling)

    def discounted(self, window: Window, readout: np.ndarray) -> CueWindow:
        noise = np.maximum(running(self.loudness(window.samples), *self.quiet) + self.margin, 0)
        found = CueWindow(window.samples, window.views, *readout.T / (1 + self.discount * noise))
        if self.speech:
            for track in found.start, found.end, found.inside:
                track *= found.shared(self.speech)
        return found


class Readout(Linear):
    probes: dict[str, Probe] = Field(min_length=1)  # by encoder
    context: Context
    noise: Noise

    def __call__(self, window: Window) -> CueWindow:
        readings = [
            apply(probe.weights, stacked(window.views[name], probe.layers))
            for name, probe in sorted(self.probes.items())
        ]
        return self.noise.discounted(window, apply(self.weights, self.context(np.hstack(readings))))


def stacked(view: View, layers: Sequence[int]) -> np.ndarray:
    """(frames, layers × width): each frame's unit vectors side by side."""
    return np.concatenate([view.units[n] for n in layers], axis=1, dtype=np.float32)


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
