"""The cues that look for a neural decoder's frame grid."""

import numpy as np
import pytest
import soundfile
from media import decoded
from project import DEMO, SPEECH

from trace_audio.augment.channel import Channel, degrade
from trace_audio.augment.conditions import CONDITIONS
from trace_audio.methods.extended.cues import CueWindow
from trace_audio.methods.extended.cues.decoder import Decoder
from trace_audio.methods.extended.cues.patch import Patch
from trace_audio.methods.extended.cues.regularity import Regularity
from trace_audio.methods.extended.grid import RATES, Grid
from trace_audio.windows import RATE, frame_count

VOICE = np.concatenate([soundfile.read(path, dtype="float32")[0] for path in SPEECH[:2]])
MIMI = np.concatenate([soundfile.read(p)[0] for p in sorted(DEMO.glob("resynthesised/*"))[:2]])


def window(samples):
    return CueWindow(samples.astype(np.float32), {}, *np.zeros((3, frame_count(len(samples)))))


def test_blocks_of_natural_speech_agree_by_chance_alone():
    agreement = Grid().measure(window(VOICE))
    assert agreement[agreement != 0].mean() == pytest.approx(0, abs=0.1)
    assert agreement[agreement != 0].std() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("rate", RATES)
def test_a_decoder_shows_at_its_own_frame_rate_from_any_first_sample(rate):
    found = window(decoded(VOICE, rate)[137:])
    assert Decoder().measure(found) > 20
    assert RATES[found.shared(Grid()).sum(axis=(1, 2)).argmax()] == rate


@pytest.mark.parametrize("codec", [None, "mp3", "aac", "opus"])
def test_a_real_codec_shows_through_an_ordinary_one_and_that_alone_does_not(codec):
    channel, rng = Channel(codec=codec, bitrate=32_000), np.random.default_rng(0)
    remade, natural = (Decoder().measure(window(degrade(x, channel, rng))) for x in (MIMI, VOICE))
    assert natural < 3 < 6 < remade


@pytest.mark.parametrize("name", CONDITIONS)
def test_no_condition_passes_for_a_decoder(name):
    found = window(CONDITIONS[name](VOICE.astype(float), np.random.default_rng(0)))
    assert Decoder().measure(found) < 3
    assert Patch().measure(found).max() < 5.5


def test_a_crude_resampler_and_a_whine_do_not_pass_for_a_decoder():
    held = VOICE[::2].repeat(2)
    time = np.arange(len(VOICE)) / RATE
    whine = VOICE + 0.05 * sum(np.sin(2000 * np.pi * k * time) for k in range(1, 8))
    assert max(Decoder().measure(window(x)) for x in (held, whine)) < 3


def test_a_pasted_stretch_is_a_patch_at_its_place_and_no_decoder():
    audio = VOICE.copy()
    audio[RATE : 2 * RATE] = decoded(VOICE, 75)[RATE : 2 * RATE]
    found = window(audio)
    marked = np.flatnonzero(Patch().measure(found) > 8)
    assert (marked[0], marked[-1]) == pytest.approx((50, 100), abs=12)
    assert Decoder().measure(found) < 3
    assert 50 < Regularity().measure(found).argmax() < 100
