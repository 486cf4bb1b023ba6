"""Is there enough speech to judge? Every test is relative, so gain has no part in the answer."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft

from trace_audio.windows import FRAME_SECONDS, HOP, RATE, frame_count

MIN_SPEECH = 0.5  # seconds above the noise floor
MIN_VOICED = 0.14  # seconds with a pitch
_WINDOW = np.hanning(2 * HOP).astype(np.float32)
_FFT = 1024
_BAND = slice(100 * _FFT // RATE, 4000 * _FFT // RATE)
_PITCH_LAGS = slice(RATE // 400, RATE // 60)
LEVEL, ACTIVE, TONAL, VOICED = range(4)


def spectra(samples: np.ndarray) -> np.ndarray:
    """(frames, 513) power spectra of 40 ms windows."""
    padded = np.pad(samples - samples.mean(), (HOP // 2, HOP))
    frames = sliding_window_view(padded, 2 * HOP)[::HOP][: frame_count(len(samples))]
    return np.square(np.abs(rfft(frames * _WINDOW, _FFT)))


def describe(samples: np.ndarray) -> np.ndarray:
    """(4, frames) for one window: the rows LEVEL, ACTIVE, TONAL and VOICED."""
    whole = spectra(samples)
    band = whole[:, _BAND]
    # Tilted upwards, so that neither rumble nor the first harmonic decides.
    tilted = band * np.arange(_BAND.start, _BAND.stop, dtype=np.float32)
    power = tilted.sum(axis=1) + 1e-30
    active = power > max(4 * np.percentile(power, 10), 1e-4 * np.percentile(power, 98))

    rest, bins = tilted.copy(), np.arange(band.shape[1])
    for _ in range(2):  # a dial tone has two frequencies
        rest[np.abs(bins - rest.argmax(axis=1)[:, None]) <= 4] = 0
    tonal = rest.sum(axis=1) < 0.03 * power

    correlation = irfft(np.pad(np.sqrt(band * tilted), ((0, 0), (_BAND.start, 0))), _FFT)
    pitched = correlation[:, _PITCH_LAGS].max(axis=1) > 0.45 * correlation[:, 0]
    voiced = active & pitched & ~tonal
    if voiced.sum() > 1:
        shapes = np.sqrt(tilted[voiced] / power[voiced, None])
        if np.linalg.norm(shapes.mean(axis=0)) > 0.95:  # one spectrum throughout: a buzzer
            tonal, voiced = tonal | voiced, np.zeros_like(voiced)
    return np.array([whole.sum(axis=1) / (_FFT / 2 * _WINDOW @ _WINDOW), active, tonal, voiced])


def objection(frames: np.ndarray) -> str | None:
    """Why a recording with this stitched `describe` cannot be judged, if it cannot."""
    active, voiced = frames[[ACTIVE, VOICED]].sum(axis=1) * FRAME_SECONDS
    if active >= MIN_SPEECH and voiced >= max(MIN_VOICED, 0.05 * active):
        return None
    if frames[LEVEL].max() < 1e-7:
        return "no speech: the recording is silent"
    if frames.shape[1] * FRAME_SECONDS < 2 * MIN_SPEECH or (voiced and active < MIN_SPEECH):
        return f"too little speech: at least {MIN_SPEECH} s is needed"
    if np.average(frames[TONAL], weights=frames[LEVEL]) > 0.5:
        return "no speech: the recording is a tone"
    return "no speech: the recording is noise or a steady sound"
