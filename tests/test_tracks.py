import numpy as np
import pytest

from trace_audio import InputError
from trace_audio.tracks import Tracks


@pytest.mark.parametrize(
    ("padding", "message"),
    [(0, "frame 7 of row 1 is all zeros.*padding"), (np.nan, "NaN.*padding")],
)
def test_padded_embeddings_are_refused(padding, message):
    embeddings = np.ones((2, 10, 4))
    embeddings[1, 7:] = padding
    with pytest.raises(InputError, match=message):
        Tracks.from_embeddings(embeddings)
