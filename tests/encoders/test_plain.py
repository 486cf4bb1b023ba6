"""Models that the packed path does not know, against plain transformers."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from encoders.test_packed import DEVICES, LENGTHS, chords_of, encoder_for, noise, plain
from safetensors.torch import load_file, save_file
from tiny_models import DEPTH, WIDTH, save_tiny

from trace_audio.encoders import devices
from trace_audio.encoders.checkpoints import contents, fetch, is_hub_name
from trace_audio.encoders.plain import PlainEncoder, measure
from trace_audio.errors import InputError
from trace_audio.windows import RATE, WINDOW_SAMPLES

MMS = {"large": True, "adapter_attn_dim": 4}


def assert_gives(encoder, clips, expected):
    encoded = encoder.encode(clips, range(encoder.last_layer + 1))
    chords = np.concatenate([chords_of(clip) for clip in expected], axis=2)
    np.testing.assert_allclose(encoded.chords, chords, rtol=0, atol=1e-4)
    embeddings = encoded.units * encoded.norms[..., None]
    np.testing.assert_allclose(embeddings, np.concatenate(expected, axis=1), rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("data2vec-audio", {"num_conv_pos_embeddings": 2}),
        ("unispeech-sat", {}),
        ("unispeech-sat", {"large": True}),
        ("wav2vec2", MMS),
        ("wav2vec2-conformer", {}),
        ("hubert", {"hidden_act": "relu"}),
        ("whisper", {"activation_function": "relu"}),
    ],
)
def test_other_models_match_transformers(tmp_path, family, config, device):
    folder, clips = save_tiny(tmp_path, family, **config), noise(LENGTHS[:4])
    encoder = encoder_for(folder, device)
    assert isinstance(encoder, PlainEncoder)
    checkpoint = encoder.checkpoint
    assert (checkpoint.family, checkpoint.depth, checkpoint.width) == (family, DEPTH, WIDTH)
    assert_gives(encoder, clips, plain(folder, clips))


@torch.no_grad()
def test_w2v_bert_matches_transformers_and_its_padding_is_no_frame(tmp_path):
    folder = save_tiny(tmp_path, "wav2vec2-bert")
    even, odd = noise([RATE, RATE + 160])  # 98 and 99 spectra, which the model takes in pairs
    encoder = encoder_for(folder)
    assert_gives(encoder, [even], plain(folder, [even]))
    inputs = transformers.AutoFeatureExtractor.from_pretrained(folder)(
        odd, sampling_rate=RATE, return_tensors="pt"
    )
    assert inputs.attention_mask[0].tolist() == [1] * 49 + [0]
    output = transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)
    assert_gives(encoder, [odd], [torch.cat(output.hidden_states)[:, [*range(49), 48]].numpy()])


@pytest.mark.parametrize("family", ["wavlm", "whisper"])
def test_the_packed_path_agrees_with_the_plain_one(tmp_path, family):
    folder, clips = save_tiny(tmp_path, family, large=True), noise([*LENGTHS, WINDOW_SAMPLES])
    packed = encoder_for(folder)
    found = contents(packed.checkpoint)
    assert not isinstance(packed, PlainEncoder) and measure(found) == (DEPTH, WIDTH)
    other = PlainEncoder(packed.checkpoint, packed.backend, DEPTH, found)
    np.testing.assert_allclose(
        packed.encode(clips, []).chords, other.encode(clips, []).chords, atol=1e-4
    )


@torch.no_grad()
def test_mms_takes_a_language_adapter(tmp_path):
    folder = save_tiny(tmp_path / "mms", "wav2vec2", **MMS)
    transformers.Wav2Vec2ForCTC.from_pretrained(folder).save_pretrained(folder)
    tensors = load_file(folder / "model.safetensors")
    own = [name for name in tensors if "adapter_layer" in name or "lm_head" in name]
    french = {name: torch.randn_like(tensors[name]) for name in own}
    save_file(french, folder / "adapter.fra.safetensors")
    save_file({"lm_head.bias": torch.ones(3)}, folder / "adapter.deu.safetensors")
    model = transformers.Wav2Vec2ForCTC.from_pretrained(folder, target_lang="fra")
    model.wav2vec2.save_pretrained(tmp_path / "french")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "french")

    clips, encoder = noise(LENGTHS[:2]), encoder_for(f"{folder}#fra")
    expected = plain(tmp_path / "french", clips)
    assert_gives(encoder, clips, expected)
    assert np.abs(expected[1] - plain(folder, clips)[1]).max() > 0.1
    assert encoder.checkpoint.model == f"{folder}#fra"
    assert encoder.checkpoint.weights != fetch(str(folder)).weights
    assert is_hub_name("facebook/mms-1b-all#fra") and not is_hub_name(f"{folder}#fra")
    with pytest.raises(InputError, match="no adapter for the language 'spa'"):
        fetch(f"{folder}#spa")
    with pytest.raises(InputError, match="does not fit the model's adapter layers"):
        fetch(f"{folder}#deu")


def test_an_adapter_that_lowers_the_frame_rate_is_left_off(tmp_path):
    folder, clips = save_tiny(tmp_path, "wav2vec2", add_adapter=True), noise([RATE])
    decoder = transformers.BertConfig(vocab_size=4, hidden_size=12, num_hidden_layers=1)
    inner = transformers.AutoModel.from_pretrained(folder)
    pair = transformers.SpeechEncoderDecoderConfig.from_encoder_decoder_configs(
        inner.config, decoder
    )
    transformers.SpeechEncoderDecoderModel(pair, encoder=inner).save_pretrained(tmp_path / "pair")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "pair")
    encoders = encoder_for(folder), encoder_for(tmp_path / "pair")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"add_adapter": False}))
    for encoder in encoders:
        assert_gives(encoder, clips, plain(folder, clips))


@pytest.mark.parametrize(
    ("family", "config", "rate"),
    [
        ("wav2vec2", {"conv_stride": (5, 2, 2, 2, 2, 2, 1)}, 100),
        ("unispeech-sat", {"conv_stride": (5, 2, 2, 2, 2, 2, 4)}, 25),
        ("sew", {"conv_stride": (5, 2, 2, 2, 2, 2, 2), "conv_kernel": (10, 3, 3, 3, 3, 2, 2)}, 25),
    ],
)
def test_another_frame_rate_is_refused_by_name(tmp_path, family, config, rate):
    with pytest.raises(InputError, match=f"frame rate .* gives {rate} frames a second, .* 50 a"):
        fetch(str(save_tiny(tmp_path, family, **config)))


def test_missing_weights_are_never_made_up(tmp_path):
    file = save_tiny(tmp_path, "unispeech-sat") / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(file).items()}
    del tensors["masked_spec_embed"]
    save_file(tensors, file)
    assert fetch(str(tmp_path)).depth == DEPTH
    del tensors["encoder.layers.1.attention.v_proj.bias"]
    save_file(tensors, file)
    with pytest.raises(InputError, match=r"lacks the encoder's weights.*1\.attention\.v_proj"):
        fetch(str(tmp_path))


def test_a_model_that_stops_short_is_not_stretched(tmp_path):
    checkpoint = fetch(str(save_tiny(tmp_path, "hubert")))
    short = replace(contents(checkpoint), load=lambda _: lambda clip: [torch.ones(40, WIDTH)])
    encoder = PlainEncoder(checkpoint, devices.choose("cpu", "fp32"), 0, short)
    with pytest.raises(InputError, match="gave 40 frames for a clip that has 49"):
        encoder.encode(noise([RATE]), [])
