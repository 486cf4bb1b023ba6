"""Find a neural decoder's frame grid in the waveform. docs/extended.md gives the reasoning.

A decoder makes each frame's samples with the same learnt kernels. Frequencies that lie a whole
number of frame rates apart are therefore correlated, and in the same way all through its output.
In natural speech they are not.
"""

from fractions import Fraction
from functools import cache
from typing import Annotated

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from trace_audio.methods.extended.cues import CueWindow
from trace_audio.methods.extended.signals import Speech, Width, unit_power
from trace_audio.settings import Settings
from trace_audio.windows import FRAME_SECONDS, RATE, WINDOW_SAMPLES

# Frames a second: 16 kHz / 320, 256 and 200; 24 kHz / 320, 256 and 240; 22.05 kHz / 256. A decoder
# at a half or a quarter of one of these shows at it too.
RATES = (50, 62.5, 75, 80, 22_050 / 256, 93.75, 100)


class Grid(Settings):
    rates: tuple[Annotated[float, Field(ge=25, le=500)], ...] = Field(RATES, min_length=1)
    speech: Speech = Speech()
    dither_db: float = -70  # fills empty bands, where a resampler's images would be all there is
    spectrum: int = Field(256, ge=64, le=2048, multiple_of=4)  # samples, for whitening
    envelope: Width = 16  # samples over which the level is evened out, so pitch pulses do not lead
    top: float = Field(7900, ge=2000, le=7900)  # Hz
    apart: float = Field(250, ge=0, le=1000)  # Hz: ordinary codecs correlate nearer frequencies
    block: Width = 5  # frames
    reach: Width = 40  # blocks: further ones are not compared, so length adds no evidence
    hum_share: float = 0.04  # of a line's power, in one bin
    hum_peak: float = 14  # times the line's mean bin, which matters in a short window
    aliases: Width = 8  # this many of the strongest offsets between frequencies are a resampler's
    cap: float = 6  # on a pair of blocks' agreement, so that one pair cannot make a finding

    def measure(self, window: CueWindow) -> np.ndarray:
        """(rates, blocks, blocks): how far two blocks agree. In natural speech, about N(0, 1).

        It is 0 on the diagonal, beyond `reach`, and for a block without speech.
        """
        spoken = self.spoken(window)
        agreement = np.zeros((len(self.rates), len(spoken), len(spoken)), np.float32)
        blocks = np.flatnonzero(spoken)
        if len(blocks) > 1:
            white = self._whitened(window.samples)
            for matrix, rate in zip(agreement, self.rates, strict=True):
                matrix[np.ix_(blocks, blocks)] = self._agreement(white, rate, blocks)
        return agreement

    def spoken(self, window: CueWindow) -> np.ndarray:
        """For each block."""
        frames = window.shared(self.speech)
        return frames[: len(frames) // self.block * self.block].reshape(-1, self.block).all(axis=1)

    def frames(self, blocks: np.ndarray, window: CueWindow) -> np.ndarray:
        """A value for each frame, from one for each block."""
        return np.pad(blocks.repeat(self.block), (0, len(window.start) % self.block))

    def _whitened(self, samples: np.ndarray) -> np.ndarray:
        """The fine structure alone: flat in frequency and level in time."""
        size, hop, count = self.spectrum, self.spectrum // 4, len(samples)
        audio = unit_power(samples) + _dither()[:count] * 10 ** (self.dither_db / 20)
        taper = np.hanning(size + 1)[:-1].astype(np.float32)
        pieces = sliding_window_view(np.pad(audio.astype(np.float32), size), size)[::hop]
        spectra = scipy.fft.rfft(pieces * taper)
        power = scipy.ndimage.convolve1d(np.abs(spectra) ** 2, np.ones(3))
        quarters = (scipy.fft.irfft(spectra / np.sqrt(power + 1e-12)) * taper).reshape(-1, 4, hop)
        white = sum(np.pad(quarters[:, n].ravel(), (n * hop, (3 - n) * hop)) for n in range(4))
        white = np.asarray(white)[size : size + count]
        level = scipy.ndimage.uniform_filter1d(white**2, self.envelope)
        return white / np.sqrt(np.abs(level) + 1e-6)

    def _agreement(self, white: np.ndarray, rate: float, blocks: np.ndarray) -> np.ndarray:
        lines = self._lines(white, rate)
        length = self.block * FRAME_SECONDS * rate
        rows = (blocks * length).round().astype(int)[:, None] + np.arange(int(length))
        parts = lines.take(rows, axis=0, mode="wrap")  # (blocks, decoder frames, lines)
        products = _products(parts)
        offsets, distances = _offsets(lines.shape[1])
        paired = distances > self.apart / rate

        power = np.einsum("bp,bp->p", *[products.view(np.float32)] * 2).reshape(-1, 2).sum(axis=1)
        steadiness = (np.abs(products.sum(axis=0)) ** 2 / (power + 1e-20))[paired]
        counts = np.bincount(offsets[paired]).clip(1)
        excess = np.bincount(offsets[paired], steadiness - steadiness.mean()) / np.sqrt(counts)
        usable = paired & ~np.isin(offsets, np.argsort(excess)[-self.aliases :])
        products *= usable / np.sqrt(power + np.float32(1e-20))

        vectors = products.view(np.float32)
        cosines = np.zeros((len(blocks), len(blocks)), np.float32)
        for first in range(0, len(blocks), self.reach):  # only those that may be within reach
            near, far = slice(first, first + self.reach), slice(first, first + 2 * self.reach)
            cosines[near, far] = vectors[near] @ vectors[far].T
        cosines = np.triu(cosines) + np.triu(cosines, 1).T
        norms = np.sqrt(cosines.diagonal()) + 1e-20
        agreement = cosines / np.outer(norms, norms) * np.sqrt(2 * usable.sum())
        gaps = np.abs(blocks[:, None] - blocks)
        return agreement.clip(-self.cap, self.cap) * ((gaps > 0) & (gaps <= self.reach))

    def _lines(self, white: np.ndarray, rate: float) -> np.ndarray:
        """(decoder frames, lines): the complex amplitude at each multiple of `rate`, less its mean.

        The transform spans a whole number of frames, so that every multiple falls on a bin.
        """
        period = Fraction(RATE / rate).limit_denominator(1000)
        repeats = scipy.fft.next_fast_len(-(-len(white) // period.numerator))
        frames, count = repeats * period.denominator, int(self.top / rate - 0.5)
        spectrum = scipy.fft.rfft(white, repeats * period.numerator, norm="ortho")
        bands = spectrum[frames - frames // 2 :][: count * frames].reshape(count, frames)
        # Hum has a grid too, so a line that holds a steady tone gives way to noise.
        power = np.abs(bands) ** 2
        hum = power.max(axis=1) > power.sum(axis=1) * max(self.hum_share, self.hum_peak / frames)
        noise = np.resize(_dither().view(complex), (hum.sum(), frames))
        bands[hum] = noise * np.sqrt(power.mean() / 2)
        lines = scipy.fft.ifft(scipy.fft.ifftshift(bands, 1), norm="ortho").T[
            : len(white) // period
        ]
        return lines - lines.mean(axis=0)


def _products(parts: np.ndarray) -> np.ndarray:
    """(blocks, lines × lines): in each block, the sum over its frames of one line times another.

    Below the diagonal the other is conjugated. Above it it is not, and so is its mirror image.
    """
    blocks, _, lines = parts.shape
    products = np.empty((blocks, lines, lines), np.complex64)
    for part, square in zip(parts, products, strict=True):
        scipy.linalg.blas.cherk(1, part.T, c=square.T, overwrite_c=True)
        scipy.linalg.blas.csyrk(1, part.T, c=square.T, overwrite_c=True, lower=True)
    return products.reshape(blocks, -1)


@cache
def _offsets(lines: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `_products`, a number for its offset in frequency, and its lines' distance."""
    row, column = np.divmod(np.arange(lines**2), lines)
    return np.where(row > column, row - column, lines + row + column), np.abs(row - column)


@cache
def _dither() -> np.ndarray:
    # NumPy promises that this older generator's stream will never change.
    return np.random.RandomState(0).standard_normal(WINDOW_SAMPLES)
