"""Generated audio, and random-weight checkpoints of real shapes, for timing extraction."""

from pathlib import Path

import numpy as np
import soundfile
import transformers

from trace_audio.audio.clips import Clip
from trace_audio.windows import RATE

LONG_SECONDS = 180
_LARGE = {
    "hidden_size": 1024,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
}
_WHISPER_BASE = {
    "d_model": 512,
    "encoder_layers": 6,
    "encoder_attention_heads": 8,
    "encoder_ffn_dim": 2048,
    "decoder_layers": 1,
    "decoder_attention_heads": 8,
}
SHAPES = {
    "wavlm-large": ("wavlm", _LARGE),
    "wav2vec2-base": ("wav2vec2", {}),
    "whisper-base": ("whisper", _WHISPER_BASE),
}


def short_lengths(seconds: float) -> np.ndarray:
    """Sample counts like PartialSpoof's: 0.5 to 18 s, with a mean near 3.5 s."""
    draws = np.random.default_rng(0).lognormal(np.log(3.15), 0.46, int(seconds))
    lengths = (draws.clip(0.5, 18) * RATE).astype(int)
    return lengths[np.cumsum(lengths) <= seconds * RATE]


def clips(folder: Path, kind: str, seconds: float) -> list[Clip]:
    """16-bit WAV files of noise, `short` or `long`, of about `seconds` in all."""
    long = [LONG_SECONDS * RATE] * max(round(seconds / LONG_SECONDS), 1)
    rng = np.random.default_rng(1)
    noise = rng.normal(0, 3000, 2 * LONG_SECONDS * RATE).astype(np.int16)
    found = []
    for i, samples in enumerate(long if kind == "long" else short_lengths(seconds).tolist()):
        path, start = folder / f"{kind}-{i}.wav", rng.integers(LONG_SECONDS * RATE)
        if not path.exists():
            soundfile.write(path, noise[start : start + samples], RATE)
        found.append(Clip(path.stem, path, samples, (0,)))
    return found


def model(folder: Path, name: str) -> str:
    """A checkpoint of one of `SHAPES`. Any other name is a real model's, and is left as it is."""
    if name not in SHAPES:
        return name
    if not (folder / name).exists():
        family, shape = SHAPES[name]
        config = transformers.AutoConfig.for_model(family, **shape)
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        if family == "whisper":
            transformers.WhisperFeatureExtractor().save_pretrained(folder / name)
        else:
            extractor = transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True)
            extractor.save_pretrained(folder / name)
    return str(folder / name)
