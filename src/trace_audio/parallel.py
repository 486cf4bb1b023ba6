"""For work on several threads, each with a window or a batch of its own."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from itertools import islice

from threadpoolctl import threadpool_limits


def in_order[T](futures: Iterable[Future[T]], ahead: int) -> Iterator[T]:
    """Their results. `futures` is drawn on only `ahead` in advance, so memory stays bounded."""
    futures = iter(futures)
    running = deque(islice(futures, ahead))
    while running:
        running.extend(islice(futures, 1))
        yield running.popleft().result()


def one_blas_thread() -> AbstractContextManager[object]:
    """More would only spin on the cues' small products, and take the other windows' cores."""
    import scipy.linalg  # noqa: F401  only a library that is loaded can be limited

    return threadpool_limits(1, "blas")
