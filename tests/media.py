"""Write audio as people's devices and editors do."""

from fractions import Fraction

import av
import numpy as np
import soundfile
import soxr

CODECS = {
    **dict.fromkeys([".m4a", ".mp4", ".mov", ".mkv", ".aac", ".ts", ".flv"], "aac"),
    **dict.fromkeys([".opus", ".webm", ".mka"], "libopus"),
    ".wma": "wmav2",
    ".avi": "pcm_s16le",
}
VIDEOS = (".mp4", ".mov", ".mkv", ".avi")


def save(path, samples, rate=16_000, subtype=None):
    """`samples` is (samples,) or (samples, channels) at 16 kHz."""
    if path.suffix.lower() in CODECS:
        return mux(path, [samples], rate)
    soundfile.write(path, at_rate(samples, rate), rate, subtype)
    return path


def at_rate(samples, rate):
    return soxr.resample(samples, 16_000, rate) if rate != 16_000 else samples


def mux(path, tracks, rate=16_000, delay=lambda time: 0, video_seconds=1, **options):
    """A sound track for each of `tracks`, each packet later by `delay` of its time."""
    suffix = path.suffix.lower()
    options |= {"movflags": "faststart"} if suffix in (".m4a", ".mp4", ".mov") else {}
    with av.open(str(path), "w", options=options) as file:
        streams = []
        for samples in tracks:
            layout = ("mono", "stereo")[samples.ndim - 1]
            streams.append(file.add_stream(CODECS[suffix], rate=rate, layout=layout))
            streams[-1].codec_context.bit_rate = 48_000 * samples.ndim
        if suffix in VIDEOS:
            video = file.add_stream("mpeg4", rate=1, width=16, height=16)
            for second in range(video_seconds):
                picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                picture.pts, picture.time_base = second, Fraction(1)
                file.mux(video.encode(picture))
            file.mux(video.encode(None))
        for stream, samples in zip(streams, tracks, strict=True):
            planes = np.ascontiguousarray(np.atleast_2d(at_rate(samples, rate).T), np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", stream.codec_context.layout.name)
            frame.sample_rate, frame.pts = rate, 0
            for packet in stream.encode(frame) + stream.encode(None):
                if packet.pts is not None:
                    shift = round(delay(packet.pts / rate) * rate)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                file.mux(packet)
    return path


def decoded(samples, frame_rate):
    """A toy neural decoder at 16 kHz: it mixes each frame's samples by one fixed matrix."""
    size = round(16_000 / frame_rate)
    there = soxr.resample(np.pad(samples, (0, 999)), 16_000, size * frame_rate)
    frames = there[: len(there) // size * size].reshape(-1, size)
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size // 2)))[0]
    remade = (frames + 0.3 * frames @ basis @ basis.T).ravel()
    return soxr.resample(remade, size * frame_rate, 16_000)[: len(samples)].astype(np.float32)
