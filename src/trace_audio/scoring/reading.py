"""Recordings to their windows' tracks. One thread decodes, and others take a window each."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from trace_audio.audio import speech
from trace_audio.audio.clips import Probe, TooShortError, probe
from trace_audio.audio.recording import Recording
from trace_audio.errors import InputError
from trace_audio.windows import RATE, segments

WORKERS = 4  # at most, as each takes about 0.2 GB. Further cores are shared among them
AHEAD = 16  # windows that are decoded and waiting


class UnreadableError(InputError):
    """This one recording cannot be decoded. Others may still be scored."""


@dataclass
class Reading:
    recording: Recording
    seconds: float = 0
    found: Probe | None = None  # with the channels that hold speech
    objection: str | None = None  # why there is nothing to judge
    error: Exception | None = None
    count: int = 0  # of segments to be scored
    parts: list[np.ndarray] = field(default_factory=list)  # each segment's tracks

    def segments(self) -> Iterator[np.ndarray]:
        """Those to be scored. The other fields are filled on the way."""
        try:
            found = probe(self.recording.open())
            self.seconds = found.samples / RATE
            spoken, self.objection = speech.spoken(self.recording.segments(found), found)
            if spoken:
                self.found = replace(found, channels=spoken)
                self.count = len(segments(found.samples, spoken))
                yield from self.recording.segments(self.found)
        except TooShortError as error:
            self.seconds, self.objection = error.seconds, f"too little speech: {error}"
        except (InputError, OSError) as error:
            self.error = UnreadableError(f"{self.recording.path or 'the array'}: {error}")
            self.error.__cause__ = error
        except Exception as error:  # it must not cost the results of those before it
            self.error = error


def read(
    recordings: Iterable[Recording],
    tracks: Callable[[np.ndarray], np.ndarray],
    workers: Callable[[int], AbstractContextManager[Executor]],
    progress: Callable[[float], object] | None,
) -> Iterator[Reading]:
    """In order. `workers` is called when the first speech arrives, with how many are of use."""
    steps = (
        (reading, samples)
        for reading in map(Reading, recordings)
        for samples in chain(reading.segments(), [None])  # None ends a recording
    )
    first = list(islice(steps, WORKERS + 1))
    waiting: deque[tuple[Reading, Future[np.ndarray] | None]] = deque()

    def finish(leave: int) -> Iterator[Reading]:
        while len(waiting) > leave or (waiting and not waiting[0][1]):
            reading, future = waiting.popleft()
            if future is None:
                yield reading
            elif isinstance(error := future.exception(), Exception):
                reading.error = reading.error or error
            else:
                reading.parts.append(future.result())
                if progress:
                    progress(len(reading.parts) / reading.count)

    with ExitStack() as stack:
        pool = None
        for reading, samples in chain(first, steps):
            if samples is None:
                waiting.append((reading, None))
            else:
                pool = pool or stack.enter_context(workers(len(first) - 1))
                waiting.append((reading, pool.submit(tracks, samples)))
            yield from finish(AHEAD)
        yield from finish(0)
