"""Very small random-weight checkpoints, saved by transformers as it saves real ones."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers

DEPTH = 3
WIDTH = 32


def save_tiny(folder: Path, family: str, large: bool = False, seed: int = 0, **config) -> Path:
    """Save a checkpoint of `DEPTH` blocks and `WIDTH` channels; `config` overrides its settings.

    `large` picks the large models' architecture: layer norm in the front end and before each
    block, or Whisper's 128 mel bins.
    """
    transformers.logging.disable_progress_bar()
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(seed)
        if family == "whisper":
            model, extractor = _whisper(large, config)
        else:
            model, extractor = _waveform_model(family, large, config)
        # Fresh biases are 0 and fresh gains 1, which would hide a forward pass that skips them.
        for name, parameter in model.named_parameters():
            if parameter.ndim == 1 or "rel_" in name:
                parameter += (0.5 if "rel_" in name else 0.1) * torch.randn_like(parameter)
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return Path(folder)


def tiny_pipeline(name, home, monkeypatch, seed=0):
    """Shrink one of torchaudio's pipelines, and put its weights where no download is needed."""
    torchaudio = pytest.importorskip("torchaudio", exc_type=(ImportError, OSError))
    bundle = getattr(torchaudio.pipelines, name)
    convolutions = [(16, *rest) for _, *rest in bundle._params["extractor_conv_layer_config"]]
    small = bundle._params | {
        "extractor_conv_layer_config": convolutions,
        "encoder_embed_dim": WIDTH,
        "encoder_num_layers": DEPTH,
        "encoder_num_heads": 2,
        "encoder_ff_interm_features": 64,
    }
    bundle = replace(bundle, _params=small)
    if hasattr(bundle, "_remove_aux_axis"):
        bundle = replace(bundle, _remove_aux_axis=())
    wavlm = bundle._model_type == "WavLM"
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = (torchaudio.models.wavlm_model if wavlm else torchaudio.models.wav2vec2_model)(
            **small
        )
        tensors = {n: t + 0.05 * torch.randn_like(t) for n, t in model.state_dict().items()}
    (home / "hub/checkpoints").mkdir(parents=True, exist_ok=True)
    torch.save(tensors, home / "hub/checkpoints" / Path(bundle._path).name)
    monkeypatch.setenv("TORCH_HOME", str(home))
    monkeypatch.setattr(torchaudio.pipelines, name, bundle)
    return bundle


def _waveform_model(family, large, overrides):
    settings = {
        "hidden_size": WIDTH,
        "num_hidden_layers": DEPTH,
        "num_attention_heads": 2,
        "intermediate_size": 64,
        "conv_dim": (16,) * 7,
        "num_conv_pos_embeddings": 16,
        "num_conv_pos_embedding_groups": 2,
        "initializer_range": 0.15,
        "conv_bias": large,
        "feat_extract_norm": "layer" if large else "group",
        "do_stable_layer_norm": large,
    }
    config = transformers.AutoConfig.for_model(family, **settings | overrides)
    if family == "wav2vec2-bert":
        return transformers.AutoModel.from_config(
            config
        ), transformers.SeamlessM4TFeatureExtractor()
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=large or family != "wavlm")
    return transformers.AutoModel.from_config(config), extractor


def _whisper(large, overrides):
    settings = {
        "d_model": WIDTH,
        "num_mel_bins": 128 if large else 80,
        "encoder_layers": DEPTH,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 64,
        "decoder_layers": 1,
        "decoder_attention_heads": 2,
        "decoder_ffn_dim": 8,
        "init_std": 0.1,
        "vocab_size": 8,
        "pad_token_id": 0,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "decoder_start_token_id": 1,
        "begin_suppress_tokens": None,
    }
    config = transformers.WhisperConfig(**settings | overrides)
    extractor = transformers.WhisperFeatureExtractor(feature_size=config.num_mel_bins)
    return transformers.WhisperModel(config), extractor
