# mypy: allow-untyped-defs
"""Triton kernels for recent NVIDIA GPUs. Each has a plain twin where it is called.

Sizes that vary with the batch are never specialised on, so a kernel compiles once a model.
Tensors are contiguous, and all sums are in float32.
"""

import torch
import triton
import triton.language as tl

LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def _gelu(x):
    return 0.5 * x * (1 + tl.erf(x * 0.7071067811865476))


@triton.jit(do_not_specialize=["rows", "group_size"], do_not_specialize_on_alignment=["rows"])
def _convolve(
    x, weight, bias, out, rows, group_size,
    STEP: tl.constexpr, K: tl.constexpr, N: tl.constexpr, GROUPS: tl.constexpr,
    IN: tl.constexpr, GELU: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr,
):  # fmt: skip
    across: tl.constexpr = (N + BN - 1) // BN
    group = tl.program_id(1)
    m = (tl.program_id(0) // across).to(tl.int64) * BM + tl.arange(0, BM)
    n = tl.program_id(0) % across * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    left = x + group.to(tl.int64) * group_size * IN + tl.minimum(m, rows - 1)[:, None] * STEP
    right = weight + (group * N + tl.minimum(n, N - 1))[None, :] * K
    total = tl.zeros((BM, BN), tl.float32)
    for at in range(0, K, BK):
        if K % BK == 0:
            a = tl.load(left + (at + k)[None, :])
            b = tl.load(right + (at + k)[:, None])
        else:
            a = tl.load(left + (at + k)[None, :], (at + k < K)[None, :], 0.0)
            b = tl.load(right + (at + k)[:, None], (at + k < K)[:, None], 0.0)
        total = tl.dot(a, b, total, input_precision="ieee")
    total += tl.load(bias + group * N + n, n < N)[None, :].to(tl.float32)
    if GELU:
        total = _gelu(total)
    target = out + m[:, None] * (GROUPS * N) + (group * N + n)[None, :]
    tl.store(target, total, (m < rows)[:, None] & (n < N)[None, :])


def convolve(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, stride: int, groups: int, gelu: bool
) -> torch.Tensor:
    """With each group's channels together, a window is a run of memory: a row of a product."""
    channels, taps, inputs = weight.shape
    rows, n = (len(x) - taps) // stride + 1, channels // groups
    out = x.new_empty(rows, channels)
    grouped = x.view(len(x), groups, inputs).transpose(0, 1).contiguous()
    half = x.dtype == torch.float16
    bm, bn, bk = (128, 128 if n > 64 else 64, 64) if half else (128, 64, 16)
    _convolve[triton.cdiv(rows, bm) * triton.cdiv(n, bn), groups](
        grouped, weight, bias, out, rows, len(x),
        stride * inputs, taps * inputs, n, groups, inputs, gelu, bm, bn, bk,
        num_warps=4, num_stages=3,
    )  # fmt: skip
    return out


@triton.jit(do_not_specialize=["rows"])
def _normalise(
    x, branch, out, weight, bias, rows, eps,
    WIDTH: tl.constexpr, GELU: tl.constexpr, REPLACES: tl.constexpr,
    ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, BLOCK)[None, :]
    at, inside = row * WIDTH + column, (row < rows) & (column < WIDTH)
    value = tl.load(x + at, inside, 0.0).to(tl.float32)
    if branch is not None:
        value += tl.load(branch + at, inside, 0.0).to(tl.float32)
        if not REPLACES:
            tl.store(x + at, value, inside)
    value = tl.where(inside, value - tl.sum(value, 1, keep_dims=True) / WIDTH, 0.0)
    value *= tl.rsqrt(tl.sum(value * value, 1, keep_dims=True) / WIDTH + eps)
    value *= tl.load(weight + column, column < WIDTH)
    value += tl.load(bias + column, column < WIDTH)
    if REPLACES:
        tl.store(x + at, value, inside)
    if GELU:
        value = _gelu(value)
    tl.store(out + at, value, inside)


def normalise(
    x: torch.Tensor,
    branch: torch.Tensor | None,
    out: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor,
    eps: float,
    gelu: bool,
    replaces: bool,
) -> None:
    rows, width = x.shape
    block = triton.next_power_of_2(width)
    together = max(2048 // block, 1)
    _normalise[(triton.cdiv(rows, together),)](
        x, branch, out, weight, bias, rows, eps, width, gelu, replaces, together, block
    )


@triton.jit
def _attend(
    projected, out, tiles, bias, gain,
    ROW: tl.constexpr, HEADS: tl.constexpr, SIZE: tl.constexpr, LONGEST: tl.constexpr,
    BM: tl.constexpr, BN: tl.constexpr, BD: tl.constexpr,
):  # fmt: skip
    width: tl.constexpr = HEADS * SIZE
    tile, head = tiles + 3 * (tl.program_id(0) // HEADS), tl.program_id(0) % HEADS
    start, length = tl.load(tile).to(tl.int64), tl.load(tile + 1)
    rows = tl.load(tile + 2) + tl.arange(0, BM)
    queries = tl.minimum(rows, length - 1)
    d = tl.arange(0, BD)[None, :]
    clip = projected + start * ROW
    head_start = clip + head * SIZE + d
    q = tl.load(head_start + queries[:, None] * ROW, d < SIZE, 0.0)
    if bias is not None:
        logits = clip + queries * ROW + 3 * width + 2 * head
        a = tl.sigmoid(tl.load(logits).to(tl.float32))
        b = tl.sigmoid(tl.load(logits + 1).to(tl.float32))
        gate = (a * (b * tl.load(gain + head) - 1) + 2) * LOG2_E
        by_key = bias + head * (2 * LONGEST + 1) + LONGEST - queries[:, None]
    # Softmax over the keys so far: its largest logit, its denominator and its numerator.
    peak = tl.full((BM,), float("-inf"), tl.float32)
    mass = tl.zeros((BM,), tl.float32)
    mixed = tl.zeros((BM, BD), tl.float32)
    for first in range(0, length, BN):
        columns = first + tl.arange(0, BN)
        keys = tl.minimum(columns, length - 1)
        k = tl.load(head_start + width + keys[:, None] * ROW, d < SIZE, 0.0)
        v = tl.load(head_start + 2 * width + keys[:, None] * ROW, d < SIZE, 0.0)
        scores = tl.dot(q, tl.trans(k), input_precision="ieee") * (LOG2_E * SIZE**-0.5)
        if bias is not None:
            scores += gate[:, None] * tl.load(by_key + keys[None, :])
        scores = tl.where((columns < length)[None, :], scores, float("-inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        mass = mass * fade + tl.sum(shares, 1)
        mixed = tl.dot(shares.to(v.dtype), v, mixed * fade[:, None], input_precision="ieee")
        peak = higher
    target = out + (start + rows[:, None]) * width + head * SIZE + d
    tl.store(target, mixed / mass[:, None], (rows < length)[:, None] & (d < SIZE))


def attend(
    projected: torch.Tensor,
    out: torch.Tensor,
    tiles: torch.Tensor,
    tile: int,
    heads: int,
    bias: torch.Tensor | None,
    gain: torch.Tensor | None,
) -> None:
    """A row of `tiles` is a clip's first row, its length, and the first of `tile` queries in it."""
    size = out.shape[1] // heads
    _attend[(len(tiles) * heads,)](
        projected, out, tiles, bias, gain,
        projected.shape[1], heads, size, 0 if bias is None else bias.shape[1] // 2,
        tile, 64 if out.dtype == torch.float16 else 32, max(triton.next_power_of_2(size), 16),
        num_warps=4, num_stages=2,
    )  # fmt: skip


@triton.jit
def _unit(at, inside, tiny):
    x = tl.load(at, inside, 0.0)
    norm = tl.sqrt(tl.sum(x * x))
    return x * (1 / tl.maximum(norm, tiny, tl.PropagateNan.ALL)), norm


@triton.jit(
    do_not_specialize=["frames"], do_not_specialize_on_alignment=["frames", "chords", "norms"]
)
def _measure_chords(
    x, rows, following, chords, units, norms, frames, tiny,
    LAGS: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    frame = tl.program_id(0).to(tl.int64)
    column = tl.arange(0, BLOCK)
    at, left = x + tl.load(rows + frame) * WIDTH + column, tl.load(following + frame)
    unit, norm = _unit(at, column < WIDTH, tiny)
    for i in tl.static_range(len(LAGS)):
        read = tl.where(left >= LAGS[i], WIDTH, 0)  # Triton 3.9 cannot interpret a scalar in a mask
        later, _ = _unit(at + LAGS[i] * WIDTH, column < read, tiny)
        chord = tl.sqrt(tl.sum((later - unit) * (later - unit)))
        tl.store(chords + i * frames + frame, tl.where(left >= LAGS[i], chord, 0.0))
    if units is not None:
        tl.store(units + frame * WIDTH + column, unit, column < WIDTH)
        tl.store(norms + frame, norm)


def measure_chords(
    x: torch.Tensor,
    rows: torch.Tensor,
    following: torch.Tensor,
    lags: tuple[int, ...],
    tiny: float,
    chords: torch.Tensor,
    kept: tuple[torch.Tensor, torch.Tensor] | None,
) -> None:
    """Frame t is row `rows[t]` of `x`, and has `following[t]` more after it in its clip."""
    units, norms = kept or (None, None)
    width = x.shape[1]
    # Without fused multiply-adds, equal frames give a chord of exactly 0.
    _measure_chords[(len(rows),)](
        x, rows, following, chords, units, norms, len(rows), tiny,
        lags, width, triton.next_power_of_2(width), num_warps=1, enable_fp_fusion=False,
    )  # fmt: skip
