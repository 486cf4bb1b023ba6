"""Recordings as the encoders see them: 16 kHz float32, one window of one channel at a time.

Channels are never mixed, since a mix can cancel the speech or hide an edit. Each channel that
carries something of its own is analysed separately.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from trace_audio.audio import AudioError
from trace_audio.audio.decoding import Stream, open_file, pick, resample
from trace_audio.windows import MIN_SAMPLES, RATE, cuts

MAX_HOURS = 24
MAX_CHANNELS = 64  # of all sound tracks together
COPY_RESIDUAL = 1e-3  # -30 dB: what a lossy codec leaves between two copies of one channel
INAUDIBLE = 1e-5  # -50 dB from the loudest channel


@dataclass(frozen=True)
class Clip:
    """A recording that has been probed. `samples` counts at 16 kHz."""

    id: str
    path: Path
    samples: int
    channels: tuple[int, ...]


@dataclass(frozen=True)
class Probe:
    samples: int
    channels: tuple[int, ...]  # those worth analysing
    sound: str  # digest of the decoded samples: equal for lossless copies
    assembled: bool  # as in Stream


def probe(stream: Stream) -> Probe:
    """Decode everything once, and raise AudioError for whatever would fail later."""
    _check_duration(stream.seconds)
    digest, count, grams = xxhash.xxh3_128(), 0, []
    for block in stream.blocks:
        count += len(block)
        _check_duration(count / stream.rate)
        if block.shape[1] > MAX_CHANNELS:
            raise AudioError(
                f"{block.shape[1]} channels are past the limit of {MAX_CHANNELS} "
                "(an array must be shaped (samples, channels))"
            )
        if not np.isfinite(block).all():
            raise AudioError("the audio has NaN or infinite samples")
        digest.update(np.ascontiguousarray(block).data)
        if block.shape[1] > 1:
            pieces = np.array_split(block.astype(float), max(2 * len(block) // stream.rate, 1))
            grams += [piece.T @ piece for piece in pieces]
    samples = round(count * RATE / stream.rate)
    if samples < MIN_SAMPLES:
        raise TooShortError(count / stream.rate)
    width = range(max(map(len, grams), default=0))
    grams = [g if len(g) == len(width) else pick(pick(g, width).T, width) for g in grams]
    channels = _distinct(np.array(grams)) if grams else (0,)
    return Probe(samples, channels, digest.hexdigest(), stream.assembled)


class TooShortError(AudioError):
    """The audio is sound, but holds less than two frames."""

    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"{1000 * seconds:.0f} ms of audio is too short for one step "
            f"({1000 * MIN_SAMPLES / RATE:.0f} ms)"
        )
        self.seconds = seconds


def probe_file(path: Path) -> Probe:
    return probe(open_file(path))


def _check_duration(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AudioError(f"the recording is past the limit of {MAX_HOURS} hours")


def _distinct(grams: np.ndarray) -> tuple[int, ...]:
    """Channels that are not silent or a scaled copy of a louder one in every half second.

    `grams` is (half seconds, channels, channels).
    """
    energy = np.einsum("tcc->tc", grams)
    loudest, *others = np.argsort(-energy.sum(axis=0).astype(np.float32), kind="stable").tolist()
    floor = INAUDIBLE * energy[:, loudest].mean()
    kept = [loudest]
    for c in others:
        explained = grams[:, c, kept] ** 2 / np.maximum(energy[:, kept], 1e-30)
        residual = energy[:, c, None] - explained
        if (residual > COPY_RESIDUAL * energy[:, c, None] + floor).any(axis=0).all():
            kept.append(c)
    return tuple(sorted(kept))


def _resampled(stream: Stream, channels: tuple[int, ...]) -> Iterator[np.ndarray]:
    picked = (pick(block, channels) for block in stream.blocks)
    return resample(picked, stream.rate, RATE, len(channels))


def stream_segments(
    stream: Stream, samples: int, channels: tuple[int, ...]
) -> Iterator[np.ndarray]:
    """The samples of each of `windows.segments`, holding about one window in memory."""
    blocks = _resampled(stream, channels)
    held, start = np.empty((0, len(channels)), np.float32), 0
    for cut in cuts(samples):
        held, start = held[cut.start - start :], cut.start
        while start + len(held) < cut.stop:
            block = next(blocks, None)
            if block is None:
                raise AudioError("the audio changed after it was checked; run again")
            held = np.concatenate([held, block]) if len(held) else block
        yield from np.ascontiguousarray(held[: cut.stop - start].T)


def read_segments(clip: Clip) -> Iterator[np.ndarray]:
    try:
        yield from stream_segments(open_file(clip.path), clip.samples, clip.channels)
    except AudioError as error:
        raise AudioError(f"{clip.path}: {error}") from error


def read_whole(path: Path, found: Probe | None = None) -> np.ndarray:
    """(distinct channels, samples)"""
    found = found or probe_file(path)
    blocks = list(_resampled(open_file(path), found.channels))
    return np.concatenate(blocks)[: found.samples].T
