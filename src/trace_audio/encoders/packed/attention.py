"""Self-attention within each clip of a packed batch, with WavLM's gated position bias."""

from math import log

import numpy as np
import torch
import torch.nn.functional as F

from trace_audio.encoders.packed.weights import Weights
from trace_audio.encoders.packing import Packing
from trace_audio.windows import HOP, WINDOW_SAMPLES

LONGEST = WINDOW_SAMPLES // HOP
TILE = 64  # queries to a block of the fused kernel


def position_bias(attention: Weights, max_distance: int) -> torch.Tensor:
    """(heads, 2 * LONGEST + 1): the bias for a key that is (column - LONGEST) after its query.

    Each direction has half of the buckets: one a frame nearby, then logarithmically wider ones.
    """
    table = attention["rel_attn_embed.weight"]
    half, exact = len(table) // 2, len(table) // 4
    offset = torch.arange(-LONGEST, LONGEST + 1)
    distance = offset.abs()
    far = torch.log(distance.float() / exact) / log(max_distance / exact) * (half - exact)
    bucket = torch.where(distance < exact, distance, (exact + far).long().clamp(max=half - 1))
    return table[(bucket + half * (offset > 0)).to(table.device)].T.contiguous()


def gate_projection(attention: Weights, heads: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Weight and bias that give each head's two gate logits from the whole frame."""
    weight, bias = (
        attention[f"gru_rel_pos_linear.{name}"].unflatten(0, (2, 4)).sum(dim=1)
        for name in ("weight", "bias")
    )
    return torch.block_diag(*[weight] * heads), bias.repeat(heads)


class Attention:
    """What all blocks share for one batch."""

    def __init__(self, packing: Packing, heads: int, width: int, bias: torch.Tensor | None) -> None:
        self.packing, self.heads, self.width, self.bias = packing, heads, width, bias
        backend = packing.backend
        if backend.fused:
            tiles = Packing(-(-packing.lengths // TILE), backend)
            start, length = (np.repeat(a, tiles.lengths) for a in (packing.starts, packing.lengths))
            plan = np.stack([start, length, tiles.position * TILE], axis=1)
            self.tiles = backend.upload(plan.astype(np.int32))
        elif bias is not None:
            longest = int(packing.lengths.max())
            near = bias[:, LONGEST - longest + 1 : LONGEST + longest].to(backend.dtype)
            self.dense = near.unfold(1, longest, 1).flip(1)  # (heads, queries, keys)

    def __call__(self, projected: torch.Tensor, gain: torch.Tensor | None) -> torch.Tensor:
        """A row of `projected` is its query, key and value, then with a `gain` its gate logits."""
        out = projected.new_empty(len(projected), self.width)
        if self.packing.backend.fused:
            from trace_audio.encoders.packed.kernels import attend

            attend(projected, out, self.tiles, TILE, self.heads, self.bias, gain)
            return out
        qkv = projected[:, : 3 * self.width].unflatten(1, (3, 1, self.heads, -1)).movedim(0, 3)
        if gain is not None:
            a, b = (
                projected[:, 3 * self.width :].float().sigmoid().view(-1, self.heads, 2).unbind(2)
            )
            gate = (a * (b * gain - 1) + 2).T[:, :, None].to(out.dtype).contiguous()
        for start, n in zip(self.packing.starts, self.packing.lengths, strict=True):
            rows = slice(start, start + n)
            mask = None if gain is None else (gate[:, rows] * self.dense[:, :n, :n])[None]
            query, key, value = qkv[:, :, :, rows]
            mixed = F.scaled_dot_product_attention(query, key, value, mask)
            out[rows].view(n, self.heads, -1).copy_(mixed[0].transpose(0, 1))
        return out
