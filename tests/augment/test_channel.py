import numpy as np
import pytest
from pydantic import ValidationError
from scipy import signal

from trace_audio.augment.channel import Channel, degrade
from trace_audio.windows import RATE

TIME = np.arange(RATE + 123) / RATE
# Seven harmonics of a gliding pitch: speech codecs need something like a voice.
VOICE = sum(0.05 * signal.chirp(TIME, 150 * k, 1, 220 * k) for k in range(2, 9)).astype(np.float32)


def through(audio: np.ndarray, **settings) -> np.ndarray:
    return degrade(audio, Channel(**settings), np.random.default_rng(0))


@pytest.mark.parametrize("codec", ["opus", "mp3", "aac", "mulaw"])
def test_a_codec_changes_the_samples_but_not_their_timing(codec):
    heard = through(VOICE, codec=codec)
    assert heard.shape == VOICE.shape
    assert abs(signal.correlate(heard, VOICE).argmax() - (len(VOICE) - 1)) <= RATE / 1000
    assert heard.std() == pytest.approx(VOICE.std(), rel=0.2)
    assert np.abs(heard - VOICE).max() > 1e-3
    assert through(VOICE[:720], codec=codec).shape == (720,)


@pytest.mark.parametrize("bitrate", [12_000, 24_000, 96_000])
@pytest.mark.parametrize("codec", ["opus", "mp3", "aac", "mulaw"])
def test_a_codec_keeps_the_timing_to_the_sample(codec, bitrate):
    rumble = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(0, 0.02, RATE))
    heard = through(rumble, codec=codec, bitrate=bitrate)
    assert signal.correlate(heard, rumble).argmax() == len(rumble) - 1


def test_noise_has_the_asked_level():
    noise = through(VOICE, noise_snr_db=20) - VOICE
    assert 20 * np.log10(VOICE.std() / noise.std()) == pytest.approx(20, abs=0.2)


@pytest.mark.parametrize(("hz", "gain"), [(100, 0), (1000, 1), (6000, 0)])
def test_the_band_passes_only_what_is_inside(hz, gain):
    tone = np.sin(2 * np.pi * hz * TIME)
    heard = through(tone, band=(300, 3400))
    assert heard[2000:-2000] == pytest.approx(gain * tone[2000:-2000], abs=0.01)


def test_an_empty_channel_changes_nothing():
    assert np.array_equal(through(VOICE), VOICE)


@pytest.mark.parametrize("settings", [{"band": (3400, 300)}, {"band": (0, 9000)}, {"snr": 3}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Channel(**settings)
