"""The position embeddings of WavLM, HuBERT and wav2vec 2.0: a grouped convolution of 128 taps."""

import torch
import torch.nn.functional as F

from trace_audio.encoders.architecture import WaveformArchitecture
from trace_audio.encoders.devices import Backend
from trace_audio.encoders.packed.layers import Conv
from trace_audio.encoders.packed.weights import Weights
from trace_audio.encoders.packing import Packing


class PositionalConv:
    def __init__(self, weights: Weights, architecture: WaveformArchitecture) -> None:
        backend, self.batch_norm = weights.backend, None
        if architecture.conv_pos_batch_norm:
            weight = weights["conv.weight"]
            names = ("running_mean", "running_var", "weight", "bias")
            self.batch_norm = [weights[f"batch_norm.{name}"] for name in names]
        else:
            # PyTorch's own weight norm sums less exactly, which moves real chords by 2e-4.
            direction = weights["conv.weight_v"]
            length = direction.square().sum(dim=(0, 1), keepdim=True).sqrt()
            weight = direction * weights["conv.weight_g"] / length
        layer = weight, weights["conv.bias"], architecture.num_conv_pos_embedding_groups
        self.conv = _Direct(*layer, backend) if backend.on_gpu or backend.fused else _ByFFT(*layer)

    def __call__(self, x: torch.Tensor, packing: Packing) -> torch.Tensor:
        if self.batch_norm:
            mean, variance, weight, bias = self.batch_norm
            x = F.batch_norm(x, mean, variance, weight, bias)
        return self.conv(x, packing)


class _Direct:
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, groups: int, on: Backend) -> None:
        self.conv, self.reach = Conv(weight, bias, on, groups=groups), weight.shape[2] // 2

    def __call__(self, x: torch.Tensor, packing: Packing) -> torch.Tensor:
        """Zeros between the clips keep each from seeing its neighbours."""
        spaced = Packing(packing.lengths + self.reach, packing.backend)
        rows, x = packing.rows_in(spaced), x.to(packing.backend.dtype)
        padded = x.new_zeros(self.reach + spaced.total, x.shape[1])
        padded[self.reach :].index_copy_(0, rows, x)
        return self.conv(padded)[rows]


class _ByFFT:
    """Overlap-save on blocks of twice the taps, which takes a thirtieth of the multiplications."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, groups: int) -> None:
        self.taps, self.bias = weight.shape[2], bias
        spectra = torch.fft.rfft(weight, 2 * self.taps).unflatten(0, (groups, -1))
        self.spectra = spectra.permute(3, 0, 2, 1).contiguous().conj_physical_()

    def __call__(self, x: torch.Tensor, packing: Packing) -> torch.Tensor:
        taps, (bins, groups, width, _) = self.taps, self.spectra.shape
        padded = (
            F.pad(clip.T, (taps // 2, -len(clip) % taps + taps - taps // 2))
            for clip in x.split(packing.lengths.tolist())
        )
        blocks = torch.cat([clip.unfold(1, 2 * taps, taps) for clip in padded], dim=1)
        spectra = torch.fft.rfft(blocks).view(groups, width, -1, bins).permute(3, 0, 2, 1)
        mixed = (spectra.contiguous() @ self.spectra).permute(2, 1, 3, 0).flatten(1, 2)
        y = torch.fft.irfft(mixed)[..., :taps].mT.flatten(0, 1)  # (blocks × taps, channels)
        whole = Packing(packing.lengths + -packing.lengths % taps, packing.backend)
        return F.gelu(y[packing.rows_in(whole)] + self.bias)
