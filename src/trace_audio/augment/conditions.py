"""What rooms, microphones, lines and clean-up tools do to speech that nobody has edited.

Each condition takes 16 kHz mono audio and a generator, from which it draws its own severity, and
returns audio that is as long and aligned in time.
"""

import io
from collections.abc import Callable

import numpy as np
import scipy
import soundfile
import soxr

from trace_audio.augment.channel import Channel, degrade
from trace_audio.windows import RATE

Generator = np.random.Generator


def room(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """A direct path and a tail of decaying noise, 60 dB down after 0.15 to 0.9 s."""
    decay = np.linspace(0, -3, int(rng.uniform(0.15, 0.9) * RATE))
    response = _coloured(len(decay), rng.uniform(0, 1), rng) * 10**decay
    response[: rng.integers(30, 200)] = 0
    response *= _amplitude(rng.uniform(-12, 3)) / np.linalg.norm(response)
    response[0] = 1
    return scipy.signal.fftconvolve(audio, response)[: len(audio)]


def noise(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """White to brown, 8 to 30 dB down."""
    level = audio.std() * _amplitude(-rng.uniform(8, 30))
    return audio + level * _coloured(len(audio), rng.uniform(0, 2), rng)


def knocks(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """Brief sounds in the background, such as keys, cups and handling."""
    audio, level = audio.copy(), audio.std()
    for start in _moments(audio, 0.7, rng):
        rest = audio[start : start + int(rng.uniform(0.02, 0.4) * RATE)]
        burst = _coloured(len(rest), rng.uniform(-1, 2), rng) * np.geomspace(1, 1e-3, len(rest))
        rest += burst * level * _amplitude(rng.uniform(-10, 10))
    return audio


def hum(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """The mains and its harmonics, 15 to 35 dB down."""
    turns = rng.choice([50, 60]) * np.arange(len(audio)) / RATE
    slope = rng.uniform(0.5, 2)
    buzz = sum(np.sin(2 * np.pi * (k * turns + rng.random())) / k**slope for k in range(1, 41))
    return audio + buzz * audio.std() / np.std(buzz) * _amplitude(-rng.uniform(15, 35))


def gate(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """A noise gate, which leaves pauses of digital silence or nearly so."""
    power = scipy.ndimage.uniform_filter1d(audio**2, RATE // 50)
    loud = power > np.quantile(power, 0.95) * _amplitude(-rng.uniform(18, 38)) ** 2
    held = scipy.ndimage.maximum_filter1d(loud.astype(float), rng.integers(1, RATE // 8))
    gain = scipy.ndimage.uniform_filter1d(held, int(2 ** rng.uniform(0, 8)))
    return audio * np.maximum(gain, rng.choice([0, 0, 0.03]))


def suppression(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """Noise, and then spectral subtraction of it."""
    audio = audio + audio.std() * _amplitude(-rng.uniform(15, 40)) * _coloured(len(audio), 1, rng)
    size = int(rng.choice([320, 512]))
    window = scipy.signal.windows.hann(size, sym=False)
    stft = scipy.signal.ShortTimeFFT(window, size // int(rng.choice([2, 4])), RATE)
    spectra = stft.stft(audio)
    power = np.abs(spectra) ** 2 + 1e-20
    floor = np.quantile(power, 0.2, axis=1, keepdims=True) * rng.uniform(3, 10)
    gain = np.maximum(1 - floor / power, _amplitude(-rng.uniform(12, 30)))
    return stft.istft(spectra * gain, k1=len(audio))


def dropouts(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """Lost packets of 20 to 60 ms, left silent."""
    audio = audio.copy()
    for start in _moments(audio, rng.uniform(0.3, 1), rng):
        audio[start : start + rng.integers(1, 4) * RATE // 50] = 0
    return audio


def levelling(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """Automatic gain, and a limit on the peaks."""
    power = scipy.ndimage.uniform_filter1d(audio**2, int(rng.uniform(0.05, 1) * RATE))
    audio = audio / (np.abs(power) + 0.01 * audio.var() + 1e-20) ** rng.uniform(0.15, 0.45)
    limit = np.quantile(np.abs(audio), 1 - 10 ** rng.uniform(-4, -2))
    return audio.clip(-limit, limit)


def resampling(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """To another rate and back, through a resampler that is worse than ours."""
    rate = int(rng.choice([8_000, 11_025, 22_050, 44_100, 48_000]))
    there = soxr.resample(np.pad(audio, (0, 64)), RATE, rate, rng.choice(["QQ", "LQ"]))
    return scipy.signal.resample_poly(there, RATE, rate)[: len(audio)]


def gsm(audio: np.ndarray, rng: Generator) -> np.ndarray:
    file, peak = io.BytesIO(), 1.2 * np.abs(audio).max() + 1e-20
    narrow = soxr.resample(np.pad(audio / peak, (0, 64)), RATE, 8000)
    soundfile.write(file, narrow, 8000, "GSM610", format="WAV")
    file.seek(0)
    return soxr.resample(soundfile.read(file)[0], 8000, RATE)[: len(audio)] * peak


def compression(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """A lossy codec at a messenger's bit rate."""
    codec, bitrate = [("opus", 12), ("opus", 24), ("aac", 24), ("mp3", 32)][rng.integers(4)]
    return degrade(audio, Channel.model_validate({"codec": codec, "bitrate": bitrate * 1000}), rng)


# In the order in which they befall a recording.
CONDITIONS: dict[str, Callable[[np.ndarray, Generator], np.ndarray]] = {
    condition.__name__: condition
    for condition in (
        *(room, noise, knocks, hum, levelling, suppression, gate),
        *(resampling, gsm, compression, dropouts),
    )
}


def weather(audio: np.ndarray, rng: Generator) -> np.ndarray:
    """`audio` after one or two conditions, drawn at random."""
    drawn = rng.choice(list(CONDITIONS), rng.integers(1, 3), replace=False)
    for name, condition in CONDITIONS.items():
        if name in drawn:
            audio = condition(audio.astype(float), rng)
    return audio.astype(np.float32)


def _amplitude(decibels: float) -> float:
    return 10 ** (decibels / 20)


def _coloured(count: int, slope: float, rng: Generator) -> np.ndarray:
    """Noise of unit power that falls as 1 / frequency ** slope from 100 Hz."""
    hz = np.fft.rfftfreq(count, 1 / RATE).clip(100)
    shaped = np.fft.irfft(np.fft.rfft(rng.standard_normal(count)) / hz ** (slope / 2), count)
    return shaped / np.sqrt(np.mean(shaped**2))


def _moments(audio: np.ndarray, per_second: float, rng: Generator) -> np.ndarray:
    return rng.integers(len(audio), size=1 + rng.poisson(per_second * len(audio) / RATE))
