"""Reduce each layer's embeddings, on the device and in float32, to what a store keeps."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from trace_audio.encoders.packing import Packing
from trace_audio.windows import LAGS

TINY = 1e-12  # the norm below which a vector has no direction


def reduce_layers(
    layers: Iterable[torch.Tensor],
    packing: Packing,
    frames: Packing,
    shape: tuple[int, int],
    keep: Sequence[int],
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The fields of `Encoded`, for the rows of `packing` that are `frames`.

    `shape` is (layers, width).
    """
    backend, (count, width) = frames.backend, shape
    rows = frames.rows_in(packing)
    following = backend.upload(np.repeat(frames.lengths, frames.lengths) - frames.position - 1)
    chords = rows.new_zeros(count, len(LAGS), frames.total, dtype=torch.float32)
    units = chords.new_empty(len(keep), frames.total, width, dtype=torch.float16)
    norms = chords.new_empty(len(keep), frames.total)
    for layer, embeddings in enumerate(layers):
        kept = (units[keep.index(layer)], norms[keep.index(layer)]) if layer in keep else None
        if backend.fused:
            from trace_audio.encoders.packed.kernels import measure_chords

            measure_chords(embeddings, rows, following, LAGS, TINY, chords[layer], kept)
            continue
        x = embeddings if packing.total == frames.total else embeddings[rows]
        norm = torch.linalg.vector_norm(x, dim=1)
        unit = x / norm.clamp(min=TINY)[:, None]
        for chord, lag in zip(chords[layer], LAGS, strict=True):
            # From differences: 2 - 2 cos cancels badly for small steps.
            chord[:-lag] = torch.linalg.vector_norm(unit[lag:] - unit[:-lag], dim=1)
            chord.masked_fill_(following < lag, 0)
        if kept:
            kept[0].copy_(unit)
            kept[1].copy_(norm)
    return chords, units, norms
