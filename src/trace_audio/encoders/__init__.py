"""Frozen speech encoders: samples to the embeddings of each layer.

`checkpoints.fetch` identifies a model and `load` readies it. Importing this does not import torch.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trace_audio.encoders.checkpoints import Checkpoint, contents
from trace_audio.settings import EncoderSettings
from trace_audio.windows import LAGS

if TYPE_CHECKING:
    from trace_audio.encoders.encoder import Encoder


@dataclass(frozen=True)
class Encoded:
    """Consecutive segments, their frames end to end."""

    chords: np.ndarray  # (layers, LAGS, frames) float32; a segment's last `lag` frames hold 0
    units: np.ndarray  # (kept layers, frames, width) float16
    norms: np.ndarray  # (kept layers, frames) float32


def bytes_per_frame(layers: int, kept: int, width: int) -> int:
    return layers * len(LAGS) * 4 + kept * (2 * width + 4)


def load(
    checkpoint: Checkpoint,
    settings: EncoderSettings,
    device: str = "auto",
    last_layer: int | None = None,
) -> "Encoder":
    """The encoder, which gives the layers up to `last_layer`."""
    from trace_audio.encoders import devices, packed, plain

    backend, found = devices.choose(device, settings.precision), contents(checkpoint)
    last = checkpoint.depth if last_layer is None else last_layer
    if found.architecture:
        return packed.PackedEncoder(checkpoint, backend, last, found, settings)
    return plain.PlainEncoder(checkpoint, backend, last, found)
