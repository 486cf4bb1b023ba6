"""Stage 1: one shard's audio files to a finished store.

Threads decode ahead of the encoder and write behind it, each within a fixed amount of memory.
"""

import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import version
from itertools import accumulate, chain, groupby, islice
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from tqdm import tqdm

from trace_audio import encoders, store
from trace_audio.audio.clips import Clip, read_segments
from trace_audio.encoders.checkpoints import Checkpoint
from trace_audio.encoders.devices import set_threads
from trace_audio.encoders.encoder import Encoder, NonFiniteError
from trace_audio.encoders.gpus import claim
from trace_audio.errors import InputError
from trace_audio.parallel import in_order
from trace_audio.settings import EncoderSettings
from trace_audio.windows import FRAME_SECONDS, RATE, segments

DECODERS = 4  # more only compete for the interpreter
TASK_SAMPLES = 120 * RATE
TASKS_AHEAD = 4  # for each decoder
EARLY_SEGMENTS = 24  # of one clip: about 10 minutes, or 46 MB
PROGRESS = "{desc}: {percentage:3.0f}% of {total:,.0f} s of audio in {elapsed}, {remaining} left"
LOG_SECONDS = 3  # between progress lines
LIBRARIES = ("torch", "transformers", "zarr", "numpy", "soundfile", "soxr")


def extract(
    clips: Sequence[Clip],
    checkpoint: Checkpoint,
    settings: EncoderSettings,
    path: Path,
    *,
    key: str,
    device: str = "auto",
    batch_seconds: float | None = None,
    threads: int = 1,
) -> None:
    """Write the store of `clips` at `path`. A GPU is waited for, and held, as `claim` does it."""
    set_threads(threads)
    with claim(device) as claimed:
        encoder = encoders.load(checkpoint, settings, claimed, settings.last(checkpoint.depth))
        write_shard(encoder, clips, settings, path, key, batch_seconds, threads)


def write_shard(
    encoder: Encoder,
    clips: Sequence[Clip],
    settings: EncoderSettings,
    path: Path,
    key: str,
    batch_seconds: float | None,
    threads: int,
) -> None:
    checkpoint = encoder.checkpoint
    kept = settings.kept(checkpoint.depth)
    plan = [(clip, cut) for clip in clips for cut, _ in segments(clip.samples, clip.channels)]
    # On a CPU the encoder needs the cores, and one decoder keeps well ahead of it.
    decoders = min(threads, DECODERS) if encoder.backend.on_gpu else 1
    stream = encoder.stream_side_by_side if encoder.reentrant else encoder.stream
    with (
        closing(_decoded(clips, decoders)) as decoded,
        closing(stream(decoded, kept, batch_seconds)) as batches,
    ):
        try:
            store.write(
                path,
                clips,
                _with_progress(batches, sum(cut.frames for _, cut in plan), path.stem),
                key=key,
                layers=encoder.last_layer + 1,
                kept=kept,
                width=checkpoint.width,
                made_with=_provenance(encoder, settings),
            )
        except NonFiniteError as error:
            raise InputError(f"{plan[error.index][0].path}: {error}") from error


def _decoded(clips: Sequence[Clip], threads: int) -> Generator[np.ndarray, None, None]:
    """Every segment in order, from tasks of about `TASK_SAMPLES` each."""
    starts = accumulate((clip.samples * len(clip.channels) for clip in clips), initial=0)
    groups = groupby(zip(clips, starts, strict=False), lambda pair: pair[1] // TASK_SAMPLES)
    pool = ThreadPoolExecutor(threads)
    try:
        tasks = (pool.submit(_decode, [clip for clip, _ in group]) for _, group in groups)
        yield from chain.from_iterable(in_order(tasks, TASKS_AHEAD * threads))
    finally:
        pool.shutdown(cancel_futures=True)


def _decode(clips: list[Clip]) -> Iterator[np.ndarray]:
    """The rest of a very long last clip is left to be decoded as it is needed."""
    early = [segment for clip in clips[:-1] for segment in read_segments(clip)]
    last = read_segments(clips[-1])
    return chain(early, list(islice(last, EARLY_SEGMENTS)), last)


def _with_progress(
    batches: Iterable[encoders.Encoded], frames: int, name: str
) -> Iterator[encoders.Encoded]:
    """A line now and then in the log, by which the run's own display moves too."""
    total, began, done, logged = round(frames * FRAME_SECONDS, 2), monotonic(), 0, 0.0
    for batch in batches:
        yield batch
        done += batch.chords.shape[-1]
        seconds, elapsed = round(done * FRAME_SECONDS, 2), monotonic() - began
        if done == frames or elapsed > logged + LOG_SECONDS:
            line = tqdm.format_meter(seconds, total, elapsed, prefix=name, bar_format=PROGRESS)
            print(line, file=sys.stderr, flush=True)
            logged = elapsed


def _provenance(encoder: Encoder, settings: EncoderSettings) -> dict[str, Any]:
    return {
        "checkpoint": encoder.checkpoint.model_dump(mode="json"),
        "settings": settings.model_dump(mode="json"),
        "versions": {name: version(name) for name in LIBRARIES},
        "device": encoder.backend.device_name,
        "arithmetic": encoder.backend.arithmetic,
    }
