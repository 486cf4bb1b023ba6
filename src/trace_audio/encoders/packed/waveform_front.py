"""From samples to the transformer's input, for WavLM, HuBERT and wav2vec 2.0."""

import torch
import torch.nn.functional as F

from trace_audio.encoders.architecture import WaveformArchitecture
from trace_audio.encoders.packed.layers import Conv, Linear, Norm
from trace_audio.encoders.packed.positions import PositionalConv
from trace_audio.encoders.packed.weights import Weights
from trace_audio.encoders.packing import Packing, Waves
from trace_audio.windows import FIELD, HOP

# Frames convolved at once. The first convolution makes 128 KiB of each.
CPU_TILE = 64
GPU_TILE = 8192


class WaveformFront:
    """The convolutions run over all clips as one signal; frames that straddle two are dropped."""

    def __init__(self, weights: Weights, architecture: WaveformArchitecture) -> None:
        self.architecture, self.backend = architecture, weights.backend
        self.grouped = architecture.feat_extract_norm == "group"
        stages = [
            weights / f"feature_extractor.conv_layers.{i}"
            for i in range(len(architecture.conv_stride))
        ]
        (weight, bias), *rest = (self._conv_weights(stage) for stage in stages)
        # Always float32: rounding the samples would bury the quiet high frequencies.
        self.filters = torch.cat([weight[:, 0].T, bias[None]])  # (taps + 1, channels)
        self.convs = [
            Conv(weight, bias, self.backend, stride=stride, gelu=self.grouped)
            for (weight, bias), stride in zip(rest, architecture.conv_stride[1:], strict=True)
        ]
        if self.grouped:
            self.group_norm = stages[0]["layer_norm.weight"], stages[0]["layer_norm.bias"]
        else:
            self.norms = [Norm(stage / "layer_norm", gelu=True) for stage in stages]
        self.feature_norm = None
        if architecture.feat_proj_layer_norm:
            eps = architecture.layer_norm_eps
            self.feature_norm = Norm(weights / "feature_projection.layer_norm", eps)
        self.projection = Linear.load(weights / "feature_projection.projection")
        self.positions = PositionalConv(weights / "encoder.pos_conv_embed", architecture)

    def _conv_weights(self, stage: Weights) -> tuple[torch.Tensor, torch.Tensor]:
        weight = stage["conv.weight"]
        bias = stage["conv.bias"] if self.architecture.conv_bias else weight.new_zeros(len(weight))
        return weight, bias

    def __call__(self, waves: Waves) -> tuple[torch.Tensor, torch.Tensor, Packing]:
        """Features, their position embeddings, and how both are packed."""
        patches = self._patches(waves)
        filters = self._group_normalised_filters(patches, waves) if self.grouped else None
        tile = GPU_TILE if self.backend.on_gpu else CPU_TILE
        pieces = []
        for start in range(0, len(patches) - 1, tile):
            rows = slice(start, start + tile + 1)  # a frame reaches into the next row
            if filters is None:
                x = self.norms[0](patches[rows].flatten(0, 1) @ self.filters)
            else:
                x = (patches[rows] @ filters[waves.packing.owner[rows]]).flatten(0, 1)
                x = torch.ops.aten.gelu_(x.to(self.backend.dtype))
            for i, conv in enumerate(self.convs, start=1):
                x = conv(x) if self.grouped else self.norms[i](conv(x))
            pieces.append(x)
        packing = Packing((waves.counts - FIELD) // HOP + 1, self.backend)
        x = torch.cat(pieces)[packing.rows_in(waves.packing)]
        features = self.projection(self.feature_norm(x) if self.feature_norm else x).float()
        return features, self.positions(features, packing), packing

    def _patches(self, waves: Waves) -> torch.Tensor:
        """(rows, steps, taps + 1): the samples under the first filters, and a 1 for the bias."""
        samples = waves.samples
        if self.architecture.do_normalize:
            precise = samples.double()
            centred = (precise - waves.mean(precise)) * waves.packing.within(waves.counts, HOP)
            samples = (centred * (waves.mean(centred.square()) + 1e-7).rsqrt()).float()
        taps, stride = self.architecture.conv_kernel[0], self.architecture.conv_stride[0]
        patches = F.pad(samples.flatten(), (0, taps - stride)).unfold(0, taps, stride)
        return F.pad(patches, (0, 1), value=1.0).view(len(samples), HOP // stride, taps + 1)

    def _group_normalised_filters(self, patches: torch.Tensor, waves: Waves) -> torch.Tensor:
        """(clips, taps + 1, channels): the first filters with each clip's group norm folded in.

        A filter is linear, so its output's mean and variance follow from those of the patches.
        """
        taps, stride = self.architecture.conv_kernel[0], self.architecture.conv_stride[0]
        inside = waves.packing.within((waves.counts - taps) // stride + 1, HOP // stride)
        masked = patches.where(inside[:, :, None], 0).double()
        moments = waves.packing.reduce(masked.mT @ masked, "sum")
        moments = moments / moments[:, -1:, -1:]
        mean = moments[:, -1:, :-1]
        covariance = moments[:, :-1, :-1] - mean.mT @ mean
        weight = self.filters[:-1].double()
        variance = ((covariance @ weight) * weight).sum(dim=1, keepdim=True).clamp(min=0)
        gain, shift = self.group_norm
        scaled = weight * gain * (variance + 1e-5).rsqrt()
        return torch.cat([scaled, shift - mean @ scaled], dim=1).float()
