"""Which device runs an encoder, and in what arithmetic."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from trace_audio.errors import InputError

_FLOAT32_FLAGS = ("cuda.matmul", "cudnn.conv", "mkldnn.matmul", "mkldnn.conv")


@dataclass(frozen=True)
class Backend:
    device: torch.device
    dtype: torch.dtype  # of matrix products' operands; sums, norms and chords stay float32
    fused: bool  # whether `kernels` can run

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    def upload(self, array: np.ndarray) -> torch.Tensor:
        """Copy without waiting for the work that the device has queued."""
        tensor = torch.from_numpy(array)
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.on_gpu else tensor

    @contextmanager
    def active(self) -> Iterator[None]:
        """Inference on this device, with float32 meaning float32 whatever the caller has set."""
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode())
            stack.enter_context(torch.autocast(self.device.type, enabled=False))
            if self.on_gpu:
                stack.enter_context(torch.cuda.device(self.device))
            for flags in attrgetter(*_FLOAT32_FLAGS)(torch.backends):
                stack.callback(setattr, flags, "fp32_precision", flags.fp32_precision)
                flags.fp32_precision = "ieee"
            yield


def choose(device: str, precision: str) -> Backend:
    gpus = _gpus(device)
    if not gpus:
        bfloat16 = precision == "reduced" and _multiplies_bfloat16()
        return Backend(torch.device("cpu"), torch.bfloat16 if bfloat16 else torch.float32, False)
    dtype = torch.float16 if precision == "reduced" else torch.float32
    return Backend(torch.device("cuda", gpus[0]), dtype, _runs_kernels(gpus[0]))


def _runs_kernels(gpu: int) -> bool:
    if not torch.version.cuda or torch.cuda.get_device_capability(gpu) < (8, 0):
        return False
    try:
        import triton

        with torch.cuda.device(gpu):
            triton.runtime.driver.active.utils.get_device_properties(gpu)
    except Exception as error:  # Triton builds its driver with a C compiler and Python's headers
        print(f"Triton cannot start, so the GPU will be slower: {error}", file=sys.stderr)
        return False
    return True


def _multiplies_bfloat16() -> bool:
    """Whether the CPU does it in hardware."""
    return bool(
        torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@contextmanager
def claim(device: str) -> Iterator[str]:
    """Wait for a GPU that no other job of this user holds, and yield its name, or "cpu".

    Locks go by UUID because jobs may number the same GPUs differently. They end with the process.
    """
    locks = {
        index: FileLock(
            Path(tempfile.gettempdir())
            / f"trace-audio-{os.getuid()}-{torch.cuda.get_device_properties(index).uuid}.lock"
        )
        for index in _gpus(device)
    }
    if not locks:
        yield "cpu"
        return
    if (index := _take(locks)) is None:
        print("Waiting for a GPU that another extraction holds", file=sys.stderr, flush=True)
    while index is None:
        time.sleep(0.2)
        index = _take(locks)
    try:
        yield f"cuda:{index}"
    finally:
        locks[index].release()


def _take(locks: dict[int, FileLock]) -> int | None:
    for index, lock in locks.items():
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return index
    return None


def _gpus(device: str) -> list[int]:
    """The GPUs that `device` allows. None means the CPU."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"the device must be auto, cpu, cuda or cuda:N, not {device!r}")
    if device == "cpu":
        return []
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    allowed = [i for i in range(count) if device in ("auto", "cuda", f"cuda:{i}")]
    if not allowed and device != "auto":
        raise InputError(f"the device {device} was asked for, and PyTorch sees {count} GPUs")
    return allowed
