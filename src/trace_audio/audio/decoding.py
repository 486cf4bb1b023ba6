"""Recordings to blocks of float32 samples, shaped (samples, channels).

A file's channels are those of all its sound tracks, numbered as they first appear. Where a stream
changes its layout, a block may lack some of them: its first channel stands in, as mono does in a
player.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from pathlib import Path

import numpy as np
import soundfile
import soxr
from av.container import InputContainer

from trace_audio.audio import AudioError, framing, playback
from trace_audio.audio.playback import Run, Track
from trace_audio.files import exists
from trace_audio.windows import RATE

BLOCK_SECONDS = 20
MAX_BYTES = 64 * 2**30
RATES = range(4_000, 768_001)


@dataclass
class Stream:
    rate: int
    seconds: float  # as the header states it; 0 where it does not
    blocks: Iterator[np.ndarray] = field(default_factory=lambda: iter(()))
    # Of several tracks or parts, or with silence put in. Known once the blocks have been read.
    assembled: bool = False


def open_array(samples: np.ndarray, rate: int) -> Stream:
    """An array of (samples,) or (samples, channels); integers are scaled as a WAV file's are."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
        raise AudioError(
            "audio must be floats or signed integers shaped (samples,) or (samples, channels), "
            f"not {samples.dtype} shaped {samples.shape}"
        )
    table = samples[:, None] if samples.ndim == 1 else samples
    step = BLOCK_SECONDS * _checked(rate)
    blocks = (playback.as_float(table[i : i + step]) for i in range(0, len(table), step))
    return Stream(rate, len(table) / rate, blocks)


def open_file(path: Path, lowest_rate: int = RATE) -> Stream:
    """All that a player would play. AudioError comes now, or from the blocks."""
    if not path.is_file():
        raise AudioError("not an ordinary file" if exists(path) else "no such file")
    if not path.stat().st_size:
        raise AudioError("the file is empty")
    if path.stat().st_size > MAX_BYTES:
        raise AudioError(f"the file is past the limit of {MAX_BYTES >> 30} GiB")
    parts = framing.parts(path)
    if len(parts) == 1 and parts[0].plain and (plain := _open_plain(path, parts[0])):
        return plain
    first = playback.open_part(path, parts[0])
    # By default no lower than the encoders' rate, in case the sound widens its band later.
    rate = max(lowest_rate, *_rates(first).values())
    stream = Stream(rate, playback.stated_seconds(first), assembled=len(parts) > 1)

    def blocks() -> Iterator[np.ndarray]:
        for part in parts:
            container = first if part is parts[0] else playback.open_part(path, part)
            # Each track reads the file for itself, so that none is held while another is silent.
            tracks = [
                Track(playback.open_part(path, part) if number else container, index, part)
                for number, index in enumerate(_rates(container))
            ]
            yield from _side_by_side([_even(_at_rate(track, rate), rate) for track in tracks])
            stream.assembled |= len(tracks) > 1 or tracks[0].has_gaps

    stream.blocks = blocks()
    return stream


def excerpt(stream: Stream, start: float, end: float | None) -> Stream:
    """From `start` to `end` seconds, or as far as there is sound. No more is decoded."""
    first, last = round(start * stream.rate), None if end is None else round(end * stream.rate)

    def blocks() -> Iterator[np.ndarray]:
        at = 0
        for block in stream.blocks:
            if at + len(block) > first:
                yield block[max(first - at, 0) : None if last is None else last - at]
            at += len(block)
            if last is not None and at >= last:
                return
        if start and at <= first:
            raise AudioError(f"the recording ends at {at / stream.rate:.2f} s, before the range")

    return Stream(stream.rate, max(min(stream.seconds, end or np.inf) - start, 0), blocks())


def _rates(container: InputContainer) -> dict[int, int]:
    """Of each sound track, by its place among them."""
    rates = {}
    for index, track in enumerate(container.streams.audio):
        if track.codec_context:
            rates[index] = track.codec_context.sample_rate
        elif track.name != "apple_apac":  # an iPhone's spatial copy of its stereo track
            raise AudioError(f"FFmpeg has no decoder for sound track {index + 1}")
    if not rates:
        raise AudioError("the file has no sound track that can be decoded")
    _checked(max(RATE, *rates.values()))
    return rates


def _open_plain(path: Path, part: framing.Part) -> Stream | None:
    """Through libsndfile, which is right only for a file with nothing amiss.

    It is several times quicker on a short WAV, reads big-endian WAV and ALAC in CAF as FFmpeg does
    not, and gives Opus at the rate that was encoded: the samples that detectors were fitted to.
    """
    try:
        file = soundfile.SoundFile(bytes(path))
    except soundfile.LibsndfileError:
        return None
    rate, seconds = file.samplerate, file.frames / file.samplerate
    guessed = file.subtype.startswith("MPEG")
    if guessed or (file.format == "OGG" and playback.has_gaps(path, part, seconds)):
        file.close()
        return None

    def blocks() -> Iterator[np.ndarray]:
        count = 0
        with file, suppress(soundfile.LibsndfileError):
            while len(block := file.read(BLOCK_SECONDS * rate, "float32", always_2d=True)):
                count += len(block)
                yield block
        if count < file.frames:
            raise AudioError(playback.DAMAGED)

    return Stream(_checked(rate), seconds, blocks())


def _checked(rate: int) -> int:
    if rate not in RATES:
        raise AudioError(f"a sample rate of {rate} Hz is outside {RATES[0]} to {RATES[-1]}")
    return rate


def pick(block: np.ndarray, channels: Iterable[int]) -> np.ndarray:
    columns = [c if c < block.shape[1] else 0 for c in channels]
    return block if columns == [*range(block.shape[1])] else block.take(columns, axis=1)


def resample(blocks: Iterable[np.ndarray], old: int, new: int, width: int) -> Iterator[np.ndarray]:
    """Blocks that last as long as before, to the nearest sample."""
    if old == new:
        yield from blocks
        return
    resampler, taken, given = soxr.ResampleStream(old, new, width), 0, 0
    for block in blocks:
        resampled = resampler.resample_chunk(np.ascontiguousarray(block))
        taken, given = taken + len(block), given + len(resampled)
        yield resampled
    # The silence covers a count that the resampler rounds down.
    rest = resampler.resample_chunk(np.zeros((64, width), np.float32), last=True)
    yield rest[: round(taken * new / old) - given]


def _at_rate(runs: Iterable[Run], rate: int) -> Iterator[np.ndarray]:
    for (source_rate, width), alike in groupby(runs, lambda run: (run[0], run[1].shape[1])):
        yield from resample((samples for _, samples in alike), _checked(source_rate), rate, width)


def _even(pieces: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    """Blocks of BLOCK_SECONDS, and then the rest."""
    size, held, count = BLOCK_SECONDS * rate, [], 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        while count >= size:
            joined = join(held)
            yield joined[:size]
            held, count = [joined[size:]], count - size
    if count:
        yield join(held)


def join(pieces: Sequence[np.ndarray]) -> np.ndarray:
    width = max(piece.shape[1] for piece in pieces)
    return np.concatenate([p if p.shape[1] == width else pick(p, range(width)) for p in pieces])


def _side_by_side(tracks: Sequence[Iterator[np.ndarray]]) -> Iterator[np.ndarray]:
    """A track that ends before the others is silent from there."""
    if len(tracks) == 1:
        yield from tracks[0]
        return
    columns: dict[tuple[int, int], None] = {}  # (track, channel), in order
    for blocks in zip_longest(*tracks, fillvalue=np.zeros((0, 1), np.float32)):
        for track, block in enumerate(blocks):
            columns |= dict.fromkeys((track, channel) for channel in range(block.shape[1]))
        table = np.zeros((max(map(len, blocks)), len(columns)), np.float32)
        for column, (track, channel) in enumerate(columns):
            table[: len(blocks[track]), column] = pick(blocks[track], [channel])[:, 0]
        yield table
