"""Audio files to blocks of float32 samples, shaped (samples, channels), at the file's own rate."""

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from trace_audio.errors import InputError

SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".aif", ".aiff", ".caf"}
    | {".wma", ".amr", ".3gp", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"}
)
BLOCK_SECONDS = 20
# Recorders that write to a pipe put a size of about 2 or 4 GiB in the header.
UNKNOWN_SIZE = 0x7FFF0000


@dataclass(frozen=True)
class Stream:
    rate: int
    seconds: float  # as the header states it; 0 where it does not
    blocks: Iterator[np.ndarray]


def find_audio(folder: Path) -> list[Path]:
    """The audio files at any depth, less hidden ones such as macOS's `._name.wav`."""
    names = glob.glob("**/*", root_dir=folder, recursive=True)  # noqa: PTH207 (follows links)
    paths = (folder / name for name in sorted(names))
    return [path for path in paths if path.suffix.lower() in SUFFIXES and not path.is_dir()]


def open_array(samples: np.ndarray, rate: int) -> Stream:
    """An array of (samples,) or (samples, channels); integers are scaled as a WAV file's are."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
        raise InputError(
            "audio must be floats or signed integers shaped (samples,) or (samples, channels), "
            f"not {samples.dtype} shaped {samples.shape}"
        )
    scale = np.float32(1 / (np.iinfo(samples.dtype).max + 1) if samples.dtype.kind == "i" else 1)
    table = samples[:, None] if samples.ndim == 1 else samples
    step = max(BLOCK_SECONDS * rate, 1)
    blocks = (table[i : i + step].astype(np.float32) * scale for i in range(0, len(table), step))
    return Stream(rate, len(table) / max(rate, 1), blocks)


def open_file(path: Path) -> Stream:
    """libsndfile reads what it can, as it is far quicker on short clips; FFmpeg reads the rest."""
    if not path.is_file():
        raise InputError("no such file")
    if not path.stat().st_size:
        raise InputError("the file is empty")
    if path.suffix.lower() != ".mp3":  # libsndfile guesses the length of some MP3s, and stops there
        try:
            return _open_sndfile(path)
        except soundfile.LibsndfileError:
            pass
    return _open_ffmpeg(path)


def _open_sndfile(path: Path) -> Stream:
    file = soundfile.SoundFile(bytes(path))
    # libsndfile reads what is left of a cut WAV, AIFF or Ogg file, and only notes it in its log.
    log = file.extra_info
    sizes = re.search(r"^ ?(?:data|SSND) : (\d+) \(should be (\d+)\)", log, re.MULTILINE)
    if (sizes and int(sizes[2]) < int(sizes[1]) < UNKNOWN_SIZE) or "end-of-stream" in log.lower():
        file.close()
        raise InputError("the file is truncated")
    stated = file.frames if file.frames < 2**62 else 0

    def blocks() -> Iterator[np.ndarray]:
        with file:
            try:
                while len(block := file.read(BLOCK_SECONDS * file.samplerate, "float32", True)):
                    yield block
            except soundfile.LibsndfileError as error:
                raise InputError(f"the file is truncated or damaged ({error})") from error
            if file.tell() < stated:
                raise InputError("the file is truncated")

    if not stated:  # a stream that was never finalised
        file.close()
        return _open_ffmpeg(path)
    return Stream(file.samplerate, stated / file.samplerate, blocks())


def _open_ffmpeg(path: Path) -> Stream:
    import av  # slow to import, and most corpora never need it

    try:
        # A playlist under an audio name must not make FFmpeg open the network.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        raise InputError(f"the file cannot be decoded ({error.strerror})") from error
    if not container.streams.audio:
        container.close()
        raise InputError("the file has no sound track")
    track = container.streams.audio[0]
    rate = track.codec_context.sample_rate
    stated = float(track.duration * track.time_base) if track.duration and track.time_base else 0
    if not stated and len(container.streams) == 1:  # WebM states only the whole file's length
        stated = (container.duration or 0) / av.time_base
    # Raw MP3 and AAC streams state no length, unless an MP3 has a LAME header: FFmpeg guesses it.
    if container.format.name in ("mp3", "aac", "amr") and not track.start_time:
        stated = 0

    def blocks() -> Iterator[np.ndarray]:
        resampler = av.AudioResampler("fltp", rate=rate, frame_size=BLOCK_SECONDS * rate)
        count = 0
        with container:
            try:
                for frame in chain(container.decode(track), [None]):
                    for block in resampler.resample(frame):
                        count += block.samples
                        yield block.to_ndarray().T
            except (av.FFmpegError, ValueError) as error:
                raise InputError(f"the file is truncated or damaged ({error})") from error
        if count / rate < stated - max(0.3, 0.01 * stated):
            raise InputError("the file is truncated")

    return Stream(rate, stated, blocks())
