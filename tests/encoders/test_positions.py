import numpy as np
import pytest
import torch
import torch.nn.functional as F

from trace_audio.encoders.devices import choose
from trace_audio.encoders.packed.positions import _ByFFT, _Direct
from trace_audio.encoders.packing import Packing


@pytest.mark.parametrize("taps", [128, 19])
@pytest.mark.parametrize("direct", [True, False])
def test_each_clip_is_convolved_as_if_it_were_alone(taps, direct):
    torch.manual_seed(0)
    lengths, cpu = [2, 128, 129, 300, 19], choose("cpu", "fp32")
    x, weight, bias = torch.randn(sum(lengths), 12), torch.randn(12, 3, taps) / 9, torch.randn(12)
    alone = [F.conv1d(c.T, weight, bias, 1, taps // 2, 1, 4).T[: len(c)] for c in x.split(lengths)]
    conv = _Direct(weight, bias, 4, cpu) if direct else _ByFFT(weight, bias, 4)
    found = conv(x, Packing(np.array(lengths), cpu))
    np.testing.assert_allclose(found, F.gelu(torch.cat(alone)), atol=1e-5)
