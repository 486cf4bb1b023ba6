"""What every encoder shares: batching, overlap with the device, chords, and their checks."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
import torch

from trace_audio.audio import AudioError
from trace_audio.encoders import Encoded, bytes_per_frame
from trace_audio.encoders.checkpoints import Checkpoint
from trace_audio.encoders.chords import reduce_layers
from trace_audio.encoders.devices import Backend
from trace_audio.encoders.packing import Packing
from trace_audio.encoders.threads import workers
from trace_audio.errors import InputError
from trace_audio.parallel import in_order
from trace_audio.windows import FRAME_SECONDS, MIN_SAMPLES, RATE, WINDOW_SAMPLES, frame_count

CPU_BATCH_SECONDS = 20.0
GPU_BATCH_SECONDS = 640.0
BATCH_BYTES = 2**29  # of a default batch's result, a few of which are in memory at once


class NonFiniteError(AudioError):
    """The encoder overflowed on the clip at `index` among those it was given."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True)
class _Pending:
    first: int  # index of the batch's first clip
    frames: Packing
    result: Encoded
    filled: torch.cuda.Event | None


class Encoder(ABC):
    """A frozen speech encoder. An implementation gives `layers`."""

    reentrant = False  # whether several threads may encode at once

    def __init__(self, checkpoint: Checkpoint, backend: Backend, last_layer: int) -> None:
        _check_layers([last_layer], checkpoint.depth)
        self.checkpoint, self.backend, self.last_layer = checkpoint, backend, last_layer

    @abstractmethod
    def layers(self, clips: Sequence[np.ndarray]) -> tuple[Iterable[torch.Tensor], Packing]:
        """Layers 0 to `last_layer` as (rows, width) float32, and which rows are each clip's.

        A clip's rows start with its frames. A layer may be overwritten by the next.
        """

    def cost(self, clip: np.ndarray) -> int:
        """The samples of a batch that a clip takes up."""
        return len(clip)

    def encode(self, clips: Sequence[np.ndarray], keep: Sequence[int]) -> Encoded:
        """Chords at every layer, and embeddings at the layers `keep`, in that order.

        A clip is 16 kHz mono, from 45 ms to 30 s long. `windows.cuts` divides longer ones.
        """
        parts = list(self.stream(clips, keep))
        if not parts:
            raise InputError("there are no clips to encode")
        return Encoded(
            np.concatenate([part.chords for part in parts], axis=2),
            np.concatenate([part.units for part in parts], axis=1),
            np.concatenate([part.norms for part in parts], axis=1),
        )

    def stream(
        self, clips: Iterable[np.ndarray], keep: Sequence[int], batch_seconds: float | None = None
    ) -> Generator[Encoded, None, None]:
        """`encode` a batch at a time. A GPU works on the next while the caller has this one."""
        keep, limit = list(keep), self._limit(keep, batch_seconds)
        source, done = iter(clips), 0
        waiting: deque[np.ndarray] = deque()
        running: deque[_Pending] = deque()
        while batch := self._next_batch(waiting, source, limit):
            try:
                running.append(self._launch(batch, keep, done))
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    raise InputError(
                        f"{self.backend.device} has too little free memory for one clip. "
                        "Free it, or use the device `cpu`."
                    ) from error
                limit = sum(map(self.cost, batch)) / 2
                waiting.extendleft(reversed(batch))
                continue
            done += len(batch)
            if len(running) > self.backend.on_gpu:
                yield self._finish(running.popleft())
        yield from map(self._finish, running)

    def stream_side_by_side(
        self, clips: Iterable[np.ndarray], keep: Sequence[int], batch_seconds: float | None = None
    ) -> Generator[Encoded, None, None]:
        """`stream` with a batch to each of PyTorch's cores, if the encoder is `reentrant`."""
        keep, limit = list(keep), self._limit(keep, batch_seconds)
        batches = iter(partial(self._next_batch, deque(), iter(clips), limit), [])
        first = list(islice(batches, torch.get_num_threads()))

        def launched(pool: Executor) -> Iterator[Future[_Pending]]:
            done = 0
            for batch in chain(first, batches):
                yield pool.submit(self._launch, batch, keep, done)
                done += len(batch)

        with workers(max(len(first), 1)) as pool:
            yield from map(self._finish, in_order(launched(pool), 2 * len(first)))

    def _limit(self, keep: Sequence[int], seconds: float | None) -> float:
        """A batch's samples."""
        _check_layers(keep, self.last_layer)
        size = bytes_per_frame(self.last_layer + 1, len(keep), self.checkpoint.width)
        usual = GPU_BATCH_SECONDS if self.backend.on_gpu else CPU_BATCH_SECONDS
        return RATE * (seconds or min(usual, BATCH_BYTES / size * FRAME_SECONDS))

    def _next_batch(
        self, waiting: deque[np.ndarray], source: Iterator[np.ndarray], limit: float
    ) -> list[np.ndarray]:
        batch: list[np.ndarray] = []
        while (clip := waiting.popleft() if waiting else next(source, None)) is not None:
            if clip.ndim != 1 or not MIN_SAMPLES <= len(clip) <= WINDOW_SAMPLES:
                raise InputError(
                    f"a clip must be {MIN_SAMPLES} to {WINDOW_SAMPLES} samples of one channel, "
                    f"not of shape {clip.shape}"
                )
            limit -= self.cost(clip)
            if limit < 0 and batch:
                waiting.appendleft(clip)
                break
            batch.append(clip)
        return batch

    def _launch(self, clips: list[np.ndarray], keep: list[int], first: int) -> _Pending:
        """Queue a batch's work, and the copy of its result, without waiting for either."""
        frames = Packing(np.array([frame_count(len(clip)) for clip in clips]), self.backend)
        shape = (self.last_layer + 1, self.checkpoint.width)
        with self.backend.active():
            reduced = reduce_layers(*self.layers(clips), frames, shape, keep)
            result = Encoded(*(part.to("cpu", non_blocking=True).numpy() for part in reduced))
            filled = torch.cuda.current_stream().record_event() if self.backend.on_gpu else None
        return _Pending(first, frames, result, filled)

    def _finish(self, pending: _Pending) -> Encoded:
        if pending.filled:
            pending.filled.synchronize()
        # Every frame is an end of some chord, so this also covers the embeddings.
        sound = np.isfinite(pending.result.chords).all(axis=(0, 1))
        if not sound.all():
            clip = int(np.searchsorted(pending.frames.starts, sound.argmin(), "right")) - 1
            reduced = self.backend.dtype != torch.float32
            raise NonFiniteError(
                f"{self.checkpoint.model} gave NaN or infinite embeddings. "
                + ("Set `precision: fp32`." if reduced else "Check the audio and the weights."),
                pending.first + clip,
            )
        return pending.result


def _check_layers(layers: Sequence[int], last: int) -> None:
    if len(set(layers)) < len(layers) or not all(0 <= layer <= last for layer in layers):
        raise InputError(f"layers must be distinct and from 0 to {last}, not {list(layers)}")
