"""Clips laid end to end along one axis, so that no work is spent on padding."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from trace_audio.encoders.devices import Backend
from trace_audio.windows import HOP


class Packing:
    """Clip i has `lengths[i]` rows, from row `starts[i]`."""

    def __init__(self, lengths: np.ndarray, backend: Backend) -> None:
        self.lengths, self.backend = lengths, backend
        self.starts = np.cumsum(lengths) - lengths
        self.total = int(lengths.sum())

    @cached_property
    def position(self) -> np.ndarray:
        """Each row's index within its clip."""
        return np.arange(self.total) - np.repeat(self.starts, self.lengths)

    @cached_property
    def owner(self) -> torch.Tensor:
        """Each row's clip."""
        return self.backend.upload(np.repeat(np.arange(len(self.lengths)), self.lengths))

    def rows_in(self, wider: "Packing") -> torch.Tensor:
        """Where these rows lie in a packing that gives each clip at least as many."""
        return self.backend.upload(np.repeat(wider.starts, self.lengths) + self.position)

    def within(self, counts: np.ndarray, per_row: int) -> torch.Tensor:
        """(rows, per_row): whether an item is among the first `counts` of its clip."""
        left = np.repeat(counts, self.lengths) - self.position * per_row
        return (
            torch.arange(per_row, device=self.backend.device) < self.backend.upload(left)[:, None]
        )

    def reduce(self, rows: torch.Tensor, how: str) -> torch.Tensor:
        """(rows, ...) to (clips, ...)"""
        lengths = self.backend.upload(self.lengths)
        return torch.segment_reduce(rows, how, lengths=lengths, unsafe=True)


class Waves:
    """`samples` is (rows, HOP) on the device. Each clip starts a row, and zeros fill its last."""

    def __init__(self, clips: Sequence[np.ndarray], backend: Backend) -> None:
        self.counts = np.array([len(clip) for clip in clips])
        self.packing = Packing(-(-self.counts // HOP), backend)
        host = torch.empty(self.packing.total, HOP, dtype=torch.float32, pin_memory=backend.on_gpu)
        filler = np.zeros(HOP, np.float32)
        pieces = [piece for clip in clips for piece in (clip, filler[: -len(clip) % HOP])]
        np.concatenate(pieces, out=host.numpy().reshape(-1))
        self.samples = host.to(backend.device, non_blocking=True)

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        """(rows, HOP) to (rows, 1): each clip's mean, given zeros past its end."""
        sums = self.packing.reduce(values.sum(dim=1), "sum")
        return (sums / self.packing.backend.upload(self.counts))[self.packing.owner, None]
