"""Matrix products with a layer's weights, in floating point or in 8-bit integers.

oneDNN's calls are private, so a release of PyTorch may drop or change them. Public ones then do
the same arithmetic.
"""

from collections.abc import Callable
from functools import cache, partial
from math import gcd

import torch
import torch.nn.functional as F

from trace_audio.encoders.devices import Backend

Product = Callable[[torch.Tensor], torch.Tensor]  # (rows, inputs) to (rows, outputs)
MIXED = 32  # channels that are rotated together
WEIGHT_STEPS = 64  # AVX2 adds two products in 16 bits, which holds 2 × 255 × 64
# Added to a float32, this rounds it to a whole number n, and leaves n + 128 in its lowest byte.
ROUNDER = 1.5 * 2**23 + 128


def product(weight: torch.Tensor, bias: torch.Tensor, backend: Backend) -> Product:
    """`weight` is (outputs, inputs)."""
    if backend.int8:
        return Int8Product(weight, bias)
    weight, bias = weight.to(backend.dtype), bias.to(backend.dtype)
    # MKL is the faster with AVX2, but makes no use of AVX-512 on AMD's processors.
    if not backend.on_gpu and _has("AVX512") and _works(_onednn_floats):
        return _onednn_floats(weight, bias)
    return partial(F.linear, weight=weight, bias=bias)


class Int8Product:
    """Each input row and each output's weights have their own scale, so nothing is calibrated.

    Both are first rotated alike, which spreads the few huge channels that would set the scale.
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, stride: int = 1) -> None:
        """`weight` is (outputs, inputs), or a convolution's (outputs, taps, inputs)."""
        self.bias, self.rotation = bias, _hadamard(gcd(weight.shape[-1], MIXED)).to(weight.device)
        self.taps, self.stride = weight[0].numel() // weight.shape[-1], stride
        rows, scale = self._rotated(weight.flatten(0, -2), WEIGHT_STEPS, self.taps)
        fast = weight.is_cpu and _has("AVX") and _works(_onednn_integers)
        make = _onednn_integers if fast else _integers_as_floats
        self.multiply = make(rows.div_(scale).round_(), scale[:, 0])

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        rows, scale = self._rotated(x, 127, self.stride)
        apart = self.stride == self.taps  # runs that overlap cannot be overwritten
        offset = rows.new_full(rows.shape[1:], ROUNDER)
        y = self.multiply(torch.addcdiv(offset, rows, scale, out=rows if apart else None))
        return torch.addcmul(self.bias, y, scale, out=y)

    def _rotated(self, x: torch.Tensor, most: int, step: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Each run of `taps` rows as one row, and the scale that divides it into ±`most`."""
        x = (x.reshape(-1, len(self.rotation)) @ self.rotation).view(len(x), -1)
        tops = torch.maximum(x.amax(1), -x.amin(1)).unfold(0, self.taps, step)
        scale = tops.amax(1, keepdim=True).clamp_(min=1e-30) / most
        return x.flatten().unfold(0, self.taps * x.shape[1], step * x.shape[1]), scale


def _hadamard(size: int) -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / size**0.5


def _integers_as_floats(steps: torch.Tensor, scale: torch.Tensor) -> Product:
    """The product with `steps` × `scale`, of rows to which `ROUNDER` has been added."""
    return lambda x: F.linear(x.sub_(ROUNDER), steps).mul_(scale)


def _onednn_integers(steps: torch.Tensor, scale: torch.Tensor) -> Product:
    """The same, as a convolution of one pixel: with AVX2, `qlinear` is slower on few rows."""
    geometry, zero = ([1, 1], [0, 0], [1, 1], 1), torch.zeros(len(scale), dtype=torch.int64)
    filters, shape = steps.to(torch.int8)[..., None, None], [1, steps.shape[1], 1, 1024]
    weight = torch.ops.onednn.qconv_prepack(filters, scale, 1.0, 0, *geometry, shape)
    layer = (1.0, 0, weight, scale, zero, -128 * steps.sum(dim=1) * scale, *geometry)

    def multiply(x: torch.Tensor) -> torch.Tensor:
        image = x.view(torch.int32).to(torch.uint8)[None, None].permute(0, 3, 1, 2)
        y = torch.ops.onednn.qconv_pointwise(image, *layer, 1.0, 0, torch.float32, "none", [], "")
        return y[0, :, 0].T

    return multiply


def _onednn_floats(weight: torch.Tensor, bias: torch.Tensor) -> Product:
    weight = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "none")


def _has(instructions: str) -> bool:
    return instructions in torch.backends.cpu.get_cpu_capability()


@cache
def _works(make: Callable[[torch.Tensor, torch.Tensor], Product]) -> bool:
    try:
        make(torch.eye(2), torch.ones(2))(torch.eye(2))
    except (AttributeError, RuntimeError, TypeError):
        return False
    return True
