"""Make the demo's wholly synthetic and resynthesised examples, and their manifest.

Piper is no dependency of the project: `pip install piper-tts` first.
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from transformers import MimiModel

DEMO = Path(__file__).parents[1] / "src" / "trace_audio" / "demo"
RATE, MIMI_RATE = 16_000, 24_000
PHRASES = {  # by Piper voice, none of which made the inserts
    "bryce": "Please hold the line while I look up your account.",
    "kristin": "Your parcel could not be delivered this morning.",
    "norman": "The meeting has been moved to half past four.",
}


def save(subset: str, name: str, audio: np.ndarray, rate: int) -> str:
    path = DEMO / subset / f"{name}.flac"
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, soxr.resample(0.7 * audio / np.abs(audio).max(), rate, RATE), RATE)
    return f"{path.relative_to(DEMO)},spoof,{subset}"


def main() -> None:
    prompts = sorted(DEMO.glob("test/*/*.flac"))[:6]
    rows = ["path,label,subset", *(f"{path.relative_to(DEMO)},bonafide," for path in prompts)]

    for name, phrase in PHRASES.items():
        model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
        hf_hub_download("rhasspy/piper-voices", model + ".json")
        voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", model))
        audio = np.concatenate([part.audio_float_array for part in voice.synthesize(phrase)])
        rows.append(save("synthetic", name, audio, voice.config.sample_rate))

    codec = MimiModel.from_pretrained("kyutai/mimi").eval()
    for path in prompts[:3]:
        audio = soxr.resample(soundfile.read(path, dtype="float32")[0], RATE, MIMI_RATE)
        with torch.inference_mode():
            remade = codec(torch.tensor(audio)[None, None], num_quantizers=16).audio_values
        rows.append(save("resynthesised", path.stem, remade[0, 0].numpy(), MIMI_RATE))
    (DEMO / "decoded.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
