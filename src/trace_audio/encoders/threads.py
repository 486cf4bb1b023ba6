"""Share the cores among several windows or batches at once.

That beats all cores on one: decoding, speech detection and the cues each use only one core, and
threads that share a product all wait while another program has the core of any of them.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

from trace_audio.encoders.devices import exact_float32


@contextmanager
def workers(most: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that divide PyTorch's cores among them. Its settings are put back afterwards."""
    cores = torch.get_num_threads()
    count = min(most, cores)

    def take_share() -> None:
        torch.get_num_threads()  # a thread's first call gives it the process's setting
        torch.set_num_threads(cores // count)

    pool = ThreadPoolExecutor(count, initializer=take_share)
    with exact_float32():  # it is the whole process's, so the workers must not each restore it
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)
