"""Remake speech in the speaker's own voice with vocoders that need no training.

They stand in for a speech editor's decoder. Audio is 16 kHz mono, and keeps its length and timing.
"""

import numpy as np
import scipy

from trace_audio.windows import RATE

_SIZE, _HOP = 768, 192
_MEL_BANDS = 80
_ITERATIONS = 16


def griffin_lim(audio: np.ndarray, rng: np.random.Generator, blur: np.ndarray) -> np.ndarray:
    """From the mel spectrogram alone. `blur` has a value from 0 to 1 for each sample.

    Where it is 1, the mel spectrogram is as smooth as an acoustic model would predict it.
    """
    bank, magnitude = _mel_bank(), np.abs(_stft(audio))
    mel = np.log(magnitude @ bank + 1e-3 * magnitude.mean() + 1e-20)
    widths = rng.uniform(0.6, 1.6), rng.uniform(0.7, 2)  # in frames and in bands
    smooth = scipy.ndimage.gaussian_filter(mel, widths)
    # The lowest bands resolve the pitch, which such a model predicts well.
    share = np.linspace(-rng.uniform(0, 1), 3, _MEL_BANDS).clip(0, 1)
    share = share * np.interp(np.arange(len(mel)) * _HOP, np.arange(len(blur)), blur)[:, None]
    target = (np.exp(mel + share * (smooth - mel)) @ np.linalg.pinv(bank, 0.02)).clip(0)

    target = target.astype(np.float32)
    last = spectra = target * np.exp(2j * np.pi * rng.random(target.shape)).astype(np.complex64)
    for _ in range(_ITERATIONS):
        rebuilt = _stft(_istft(spectra, len(audio)))
        ahead, last = 2 * rebuilt - last, rebuilt
        spectra = target * ahead / (np.abs(ahead) + 1e-20)
    return _istft(spectra, len(audio))


def _stft(audio: np.ndarray) -> np.ndarray:
    """(frames, bins)"""
    return scipy.signal.stft(audio.astype(np.float32), nperseg=_SIZE, noverlap=_SIZE - _HOP)[2].T


def _istft(spectra: np.ndarray, samples: int) -> np.ndarray:
    return scipy.signal.istft(spectra.T, nperseg=_SIZE, noverlap=_SIZE - _HOP)[1][:samples]


def _mel_bank() -> np.ndarray:
    """(bins, bands) triangles."""
    mels = np.log1p(np.fft.rfftfreq(_SIZE, 1 / RATE) / 700)
    places = mels / mels[-1] * (_MEL_BANDS - 1)
    return (1 - np.abs(places[:, None] - np.arange(_MEL_BANDS))).clip(0)
