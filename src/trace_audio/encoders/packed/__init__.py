"""Speech encoders: one packed forward pass, for CPU and GPU, on transformers' checkpoints."""

from trace_audio.encoders.packed.devices import claim
from trace_audio.encoders.packed.encoder import Encoder, NonFiniteError

__all__ = ["Encoder", "NonFiniteError", "claim"]
