"""The page to listen to: sound, waveform, spectrogram and cues, all inside one HTML file."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from trace_audio.audio import AudioError
from trace_audio.audio.clips import stream_segments
from trace_audio.audio.decoding import open_file
from trace_audio.files.escaping import printable
from trace_audio.methods.detector import Detector
from trace_audio.reporting.html import fill
from trace_audio.reporting.outputs import clock
from trace_audio.scoring.result import CAVEAT, Failure, Result
from trace_audio.windows import FRAME_SECONDS, HOP, RATE, cuts

# MP3, which every browser plays, at about 35 kbit/s: 16 MB an hour. libsndfile writes it, as some
# FFmpeg releases put a wrong delay in its header.
MP3 = {"format": "MP3", "bitrate_mode": "AVERAGE", "compression_level": 0.84}
BINS_TO_A_ROW = 4
RANGE_DB = 70


def render(outcomes: Sequence[Result | Failure], detector: Detector) -> str:
    recordings, failures = [], [f for f in outcomes if isinstance(f, Failure)]
    for result in (outcome for outcome in outcomes if isinstance(outcome, Result)):
        path = result.path or ""
        try:
            recordings.append(
                {
                    "result": result,
                    "name": printable(path),
                    "sha256": _sha256(Path(path)),
                    "channels": [_channel(result, channel) for channel in result.cues],
                }
            )
        except (AudioError, OSError) as error:
            failures.append(Failure(path, f"it changed after it was scored ({error})"))
    return fill(
        "listen.html",
        recordings=recordings,
        failures=[printable(f"{f.path}: {f.error}") for f in failures],
        detector=detector,
        caveat=CAVEAT,
        clock=clock,
    )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _channel(result: Result, channel: int) -> dict[str, Any]:
    """What the page's script draws and plays for one channel."""
    samples, sound = round(result.seconds * RATE), io.BytesIO()
    windows = stream_segments(open_file(Path(result.path or "")), samples, (channel,))
    peaks, tiles = [], []
    with soundfile.SoundFile(sound, "w", RATE, 1, **MP3) as encoder:
        for cut, window in zip(cuts(samples), windows, strict=True):
            kept = window[cut.keep.start * HOP : cut.keep.stop * HOP].clip(-1, 1)
            encoder.write(kept)
            peaks.append(np.abs(kept.reshape(-1, HOP)).max(axis=1))
            first = cut.start // HOP + cut.keep.start
            tiles.append([first, len(peaks[-1]), _tile(window, cut.keep)])
    waveform, level = np.concatenate(peaks), result.alarm_level or 0
    lanes = [{"name": "waveform", "values": _bytes(waveform, 0, waveform.max())}]
    # All cues share one scale, with the alarm level 60% of the way up.
    low = min(level - 1e-3, *(np.median(track) for track in result.cues[channel].values()))
    high = low + (level - low) / 0.6
    lanes += [{"name": n, "values": _bytes(t, low, high)} for n, t in result.cues[channel].items()]
    return {
        "channel": channel,
        "step": FRAME_SECONDS,
        "seconds": result.seconds,
        "sound": b64encode(sound.getvalue()).decode(),
        "tiles": tiles,
        "lanes": lanes,
        "spans": [[s.start, s.end] for s in result.spans if s.channel == channel],
    }


def _tile(samples: np.ndarray, frames: slice) -> str:
    """A spectrogram from 40 ms windows, as a JPEG."""
    pieces = sliding_window_view(np.pad(samples - samples.mean(), (HOP // 2, HOP)), 2 * HOP)
    power = np.abs(np.fft.rfft(pieces[::HOP][frames] * np.hanning(2 * HOP), 1024)) ** 2
    rows = power[:, 1:].reshape(len(power), -1, BINS_TO_A_ROW).mean(axis=2).T[::-1]
    decibels = 10 * np.log10(rows + 1e-20)
    shade = ((decibels.max() - decibels) / RANGE_DB).clip(0, 1) if power.any() else rows + 1
    image = io.BytesIO()
    Image.fromarray((255 * shade).astype(np.uint8)).save(image, "JPEG", quality=70)
    return b64encode(image.getvalue()).decode()


def _bytes(values: np.ndarray, low: float, high: float) -> str:
    scaled = (255 * (values - low) / max(high - low, 1e-20)).clip(0, 255)
    return b64encode(scaled.astype(np.uint8).tobytes()).decode()
