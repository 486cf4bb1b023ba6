"""A checkpoint's tensors by transformers' names.

They are read directly: importing transformers' model code takes longer than scoring a clip.
"""

import pickle
from dataclasses import dataclass, replace

import torch
from safetensors.torch import load_file

from trace_audio.encoders.devices import Backend
from trace_audio.encoders.sources import Contents
from trace_audio.errors import InputError

# Before transformers used parametrisations, weight normalisation had the names on the right.
_RENAMED = {
    "parametrizations.weight.original0": "weight_g",
    "parametrizations.weight.original1": "weight_v",
}


@dataclass(frozen=True)
class Weights:
    """`weights / "encoder"` is the part under that name, and `weights["bias"]` a tensor."""

    tensors: dict[str, torch.Tensor]
    source: str
    backend: Backend
    prefix: str = ""

    def __truediv__(self, name: str) -> "Weights":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> torch.Tensor:
        """As float32 on the device."""
        if self.prefix + name not in self.tensors:
            raise InputError(
                f"{self.source} lacks the encoder's weights, such as {self.prefix}{name}"
            )
        return self.tensors[self.prefix + name].to(self.backend.device).float()


def load(contents: Contents, backend: Backend) -> Weights:
    family = contents.family
    under_a_head = "model." if family == "whisper" else f"{family}."
    tensors = {}
    for file in contents.weight_files:
        try:
            if file.suffix == ".safetensors":
                found = load_file(file)
            else:
                found = dict(torch.load(file, map_location="cpu", weights_only=True))
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, TypeError) as error:
            raise InputError(f"{file} is damaged, or holds more than weights") from error
        for name, tensor in found.items():
            for new, old in _RENAMED.items():
                name = name.replace(new, old)
            tensors[name.removeprefix(under_a_head)] = tensor
    return Weights(tensors, str(contents.folder), backend)
