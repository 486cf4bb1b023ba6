"""Write audio as people's devices and editors do."""

import av
import numpy as np
import soundfile
import soxr

CODECS = {
    ".m4a": "aac",
    ".mp4": "aac",
    ".opus": "libopus",
    ".webm": "libopus",
}


def save(path, samples, rate=16_000, subtype=None):
    """`samples` is (samples,) or (samples, channels) at 16 kHz. An .mp4 also gets a picture."""
    samples = soxr.resample(samples, 16_000, rate) if rate != 16_000 else samples
    suffix = path.suffix.lower()
    if suffix not in CODECS:
        soundfile.write(path, samples, rate, subtype)
        return path
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    layout = ("mono", "stereo")[len(planes) - 1]
    options = {"movflags": "faststart"} if CODECS[suffix] == "aac" else {}
    with av.open(str(path), "w", options=options) as file:
        if suffix == ".mp4":
            video = file.add_stream("mpeg4", rate=1, width=16, height=16)
        stream = file.add_stream(CODECS[suffix], rate=rate, layout=layout)
        stream.codec_context.bit_rate = 64_000 * len(planes)
        frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        if suffix == ".mp4":
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            file.mux(video.encode(picture) + video.encode(None))
        file.mux(stream.encode(frame) + stream.encode(None))
    return path
