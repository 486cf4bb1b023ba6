"""The conditions, the vocoder, and the recipes that use them."""

import numpy as np
import pytest
import scipy
import soundfile
from project import SPEECH

from trace_audio.augment.conditions import CONDITIONS
from trace_audio.augment.recipes import Recipe
from trace_audio.windows import RATE

VOICE, OTHER = (soundfile.read(path)[0] for path in SPEECH[:2])


def envelope(samples):
    return scipy.ndimage.uniform_filter1d(np.abs(samples), 320)


def follow(donors=(), **recipe):
    audio, spans = Recipe(crossfades=[0], **recipe).follow(
        VOICE[None], donors, np.random.default_rng(0)
    )
    return audio[0], spans


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_changes_the_sound_and_keeps_its_timing(name):
    changed = CONDITIONS[name](VOICE, np.random.default_rng(1))
    assert len(changed) == len(VOICE)
    assert not np.allclose(changed, VOICE, atol=1e-4)
    lag = scipy.signal.correlate(changed, VOICE).argmax() - len(VOICE) + 1
    assert abs(lag) <= 2
    assert np.isfinite(CONDITIONS[name](np.zeros(RATE), np.random.default_rng(1))).all()


def test_a_pasted_word_changes_its_span_alone():
    audio, ((start, end),) = follow(kind="pasted")
    changed = np.flatnonzero(audio != VOICE) / RATE
    assert (changed[0], changed[-1]) == pytest.approx((start, end), abs=1e-3)


def test_regenerated_speech_has_the_same_envelope_and_another_waveform():
    audio, spans = follow(kind="regenerated", spacing=1)
    assert len(spans) == len(VOICE) // RATE
    assert np.corrcoef(envelope(audio), envelope(VOICE))[0, 1] > 0.9
    assert abs(np.corrcoef(audio, VOICE)[0, 1]) < 0.5


def test_a_turn_is_no_edit():
    audio, spans = follow([OTHER], kind="turn")
    assert spans is None
    assert audio[:RATE] == pytest.approx(VOICE[:RATE])
    assert np.corrcoef(audio[-RATE:], OTHER[-RATE:])[0, 1] == pytest.approx(1)


def test_a_recipes_text_is_that_of_the_first_release():
    """It names the stores."""
    assert (
        Recipe().model_dump_json() == '{"donors":[],"crossfades":[],"spacing":10.0,"channel":null}'
    )
