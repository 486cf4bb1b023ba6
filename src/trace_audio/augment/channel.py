"""Pass 16 kHz mono audio through a transmission channel: noise, then a band limit, then a codec."""

import io
from typing import Literal, Self

import numpy as np
import scipy
from pydantic import Field, model_validator

from trace_audio.settings import Settings
from trace_audio.windows import RATE

# FFmpeg's encoder and a container for it.
_CODECS = {
    "opus": ("libopus", "ogg"),
    "mp3": ("libmp3lame", "mp3"),
    "aac": ("aac", "mp4"),
    "mulaw": ("pcm_mulaw", "wav"),
}
_TELEPHONE_RATE = 8000
_FLUSH = 4096  # samples of silence that push the last real ones through a codec's delay


class Channel(Settings):
    """What happens to audio on its way to the listener. A step that is left out is skipped."""

    noise_snr_db: float | None = Field(
        default=None,
        allow_inf_nan=False,
        description="White noise, this many dB below the clip's RMS level.",
    )
    band: tuple[float, float] | None = Field(
        default=None, description="Pass band (low, high) in Hz; 0 or 8000 leaves that side open."
    )
    codec: Literal["opus", "mp3", "aac", "mulaw"] | None = Field(
        default=None, description="Encode and decode once. mulaw is G.711, at 8 kHz."
    )
    bitrate: int = Field(
        default=24_000, ge=8_000, le=96_000, description="Bits a second, for opus, mp3 and aac."
    )

    @model_validator(mode="after")
    def _band_is_ordered(self) -> Self:
        if self.band and not 0 <= self.band[0] < self.band[1] <= RATE / 2:
            raise ValueError(f"band must satisfy 0 <= low < high <= {RATE // 2} Hz")
        return self


def degrade(samples: np.ndarray, channel: Channel, rng: np.random.Generator) -> np.ndarray:
    """`samples` after the channel: as long as before, and aligned with it in time."""
    audio = np.asarray(samples, dtype=np.float64)
    if channel.noise_snr_db is not None:
        level = np.sqrt(np.mean(audio**2)) * 10 ** (-channel.noise_snr_db / 20)
        audio = audio + rng.normal(0, level, len(audio))
    if channel.band:
        for edge, kind in zip(channel.band, ("highpass", "lowpass"), strict=True):
            if 0 < edge < RATE / 2:
                sections = scipy.signal.butter(6, edge, kind, fs=RATE, output="sos")
                audio = scipy.signal.sosfiltfilt(sections, audio, padlen=min(len(audio) - 1, 1024))
    if channel.codec:
        audio = _through_codec(audio, channel.codec, channel.bitrate)
    return audio.astype(np.float32)


def _through_codec(audio: np.ndarray, codec: str, bitrate: int) -> np.ndarray:
    import av  # here, because every workflow job imports Channel

    encoder, form = _CODECS[codec]
    peak = max(1.0, float(np.abs(audio).max()))  # integer codecs would clip
    padded = np.pad(audio / peak, (0, _FLUSH)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(padded[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = RATE, 0

    file = io.BytesIO()
    # Some FFmpeg releases put a wrong delay in an MP3's header, so the header is left out and the
    # delay comes from the encoder. The other containers remove theirs when they are read.
    options = {"write_xing": "0"} if codec == "mp3" else {}
    with av.open(file, "w", format=form, container_options=options) as output:
        rate = _TELEPHONE_RATE if codec == "mulaw" else RATE
        stream = output.add_stream(encoder, rate=rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bitrate
        packets = stream.encode(frame) + stream.encode(None)
        delay = -(packets[0].pts or 0) if codec == "mp3" else 0
        output.mux(packets)

    file.seek(0)
    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    with av.open(file, "r", format=form) as source:
        parts = [
            part.to_ndarray()[0]
            for decoded in source.decode(audio=0)
            for part in resampler.resample(decoded)
        ]
    return np.concatenate(parts)[delay : delay + len(audio)] * peak
