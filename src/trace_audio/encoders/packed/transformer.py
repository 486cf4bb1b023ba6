"""The stack of transformer blocks, which all four families share up to names and norm order."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from trace_audio.encoders.architecture import Architecture, WhisperArchitecture
from trace_audio.encoders.packed.attention import Attention, gate_projection, position_bias
from trace_audio.encoders.packed.layers import Linear, Norm
from trace_audio.encoders.packed.weights import Weights
from trace_audio.encoders.packing import Packing


@dataclass(frozen=True)
class Block:
    project: Linear
    gain: torch.Tensor | None  # (heads,), of WavLM's gate
    merge: Linear
    expand: Linear
    contract: Linear


class Transformer:
    def __init__(self, weights: Weights, architecture: Architecture, blocks: int) -> None:
        self.heads, self.width, self.bias = architecture.heads, architecture.width, None
        encoder = weights / "encoder"
        if isinstance(architecture, WhisperArchitecture):
            first_norm, pre_norm, eps = "self_attn_layer_norm", True, 1e-5
        else:
            first_norm = "layer_norm"
            pre_norm, eps = architecture.pre_norm, architecture.layer_norm_eps
            if architecture.model_type == "wavlm":
                attention = encoder / "layers.0.attention"
                self.bias = position_bias(attention, architecture.max_bucket_distance)
        self.blocks = [_block(encoder / f"layers.{i}", architecture) for i in range(blocks)]
        # A norm follows each addition to the residual stream. With `pre_norm` it belongs to the
        # next branch and leaves the stream alone, and the encoder's own norm comes last.
        inner = [
            Norm(encoder / f"layers.{i}.{name}", eps, replaces=not pre_norm)
            for i in range(architecture.depth)
            for name in (first_norm, "final_layer_norm")
        ]
        outer = Norm(encoder / "layer_norm", eps, replaces=True)
        self.norms = [*inner, outer] if pre_norm else [outer, *inner]

    def layers(
        self, stream: torch.Tensor, positions: torch.Tensor, packing: Packing
    ) -> Iterator[torch.Tensor]:
        """Each layer's (rows, width) float32 embeddings, which the next one overwrites."""
        attend = Attention(packing, self.heads, self.width, self.bias)
        norms = iter(self.norms)
        x = next(norms)(stream, positions)
        yield stream
        for block in self.blocks:
            x = next(norms)(stream, block.merge(attend(block.project(x), block.gain)))
            x = next(norms)(stream, block.contract(block.expand(x)))
            yield stream


def _block(layer: Weights, architecture: Architecture) -> Block:
    whisper = architecture.model_type == "whisper"
    attention = layer / ("self_attn" if whisper else "attention")
    weights = [attention[f"{part}_proj.weight"] for part in "qkv"]
    # Whisper has no key bias, and softmax cancels the others'.
    query_bias = attention["q_proj.bias"]
    biases = [query_bias, torch.zeros_like(query_bias), attention["v_proj.bias"]]
    gain = None
    if architecture.model_type == "wavlm":
        weight, bias = gate_projection(attention, architecture.heads)
        weights, biases = [*weights, weight], [*biases, bias]
        gain = attention["gru_rel_pos_const"].flatten()
    return Block(
        project=Linear(torch.cat(weights), torch.cat(biases), layer.backend),
        gain=gain,
        merge=Linear.load(attention / "out_proj"),
        expand=Linear.load(
            layer / ("fc1" if whisper else "feed_forward.intermediate_dense"), gelu=True
        ),
        contract=Linear.load(layer / ("fc2" if whisper else "feed_forward.output_dense")),
    )
