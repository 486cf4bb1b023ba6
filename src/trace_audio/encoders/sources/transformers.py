"""Speech models in transformers' format. `MODEL#fra` picks one of MMS's language adapters."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trace_audio.encoders.architecture import recognise
from trace_audio.encoders.repository import Repository, read_json, tensor_names
from trace_audio.encoders.sources import Contents, Embed
from trace_audio.errors import InputError
from trace_audio.windows import RATE

if TYPE_CHECKING:
    import torch

# In order of preference. An index lists the files of a checkpoint saved in parts.
WEIGHTS = (
    "model.safetensors",
    "pytorch_model.bin",
    "model.safetensors.index.json",
    "pytorch_model.bin.index.json",
)
_BOOKKEEPING = ("transformers_version", "_name_or_path")


def find(name: str, revision: str | None) -> Iterator[Contents]:
    model, _, language = (name, "", "") if Path(name).is_dir() else name.partition("#")
    if (file := Repository(model, revision).file("config.json")) is None:
        raise InputError(f"{model} is not a transformers checkpoint: it has no config.json")
    folder, local = file.parent, Path(model).is_dir()
    repository = Repository(model, None if local else folder.name)  # every file from one commit
    config, preprocessor = read_json(file), _preprocessor(repository)
    settings = config | preprocessor
    if (rate := settings.get("sampling_rate", RATE)) != RATE:
        raise InputError(f"{model} takes audio at {rate} Hz, and an encoder must take {RATE} Hz")
    adapter = _adapter(repository, language) if language else None
    architecture = None if adapter else recognise(settings)
    if architecture:
        description = architecture.model_dump_json(exclude_defaults=True)
        # Whisper's input follows from its weights. The others' weights do not tell.
        stated = architecture.model_type == "whisper" or "do_normalize" in config
    else:
        kept = {key: value for key, value in config.items() if key not in _BOOKKEEPING}
        description, stated = json.dumps([kept, preprocessor], sort_keys=True), False
    first = None
    for first in repository.files(*WEIGHTS):
        files = _parts(repository, first) if first.suffix == ".json" else (first,)
        if architecture and files[0].suffix == ".safetensors":
            _check_has_block(model, files, architecture.depth - 1)
        yield Contents(
            model=(str(folder.resolve()) if local else model) + name.removeprefix(model),
            family=str(config.get("model_type")),
            description=description,
            load=partial(_load, first, adapter),
            weight_files=(*files, adapter) if adapter else files,
            folder=folder,
            revision=repository.revision,
            architecture=architecture,
            states_input=stated or bool(preprocessor),
        )
    if first is None:
        raise InputError(f"{model} has no weights: it needs {WEIGHTS[0]} or {WEIGHTS[1]}")


def _preprocessor(repository: Repository) -> dict[str, Any]:
    for file in repository.files("preprocessor_config.json", "processor_config.json"):
        found = read_json(file)
        if file.name == "preprocessor_config.json":
            return found
        if nested := found.get("feature_extractor") or found.get("audio_processor"):
            return nested
    return {}


def _adapter(repository: Repository, language: str) -> Path:
    file = repository.file(f"adapter.{language}.safetensors", f"adapter.{language}.bin")
    if file is None:
        raise InputError(f"{repository.model} has no adapter for the language {language!r}")
    return file


def _parts(repository: Repository, index: Path) -> tuple[Path, ...]:
    files = []
    for name in sorted(set(read_json(index).get("weight_map", {}).values())):
        if Path(name).name != name or (file := repository.file(name)) is None:
            raise InputError(f"{repository.model} lacks {name}, a part of its weights")
        files.append(file)
    if not files:
        raise InputError(f"{index} lists no weights")
    return tuple(files)


def _check_has_block(model: str, files: tuple[Path, ...], block: int) -> None:
    """Refuse early what headers can show. Loading checks every tensor, in either format."""
    wanted = f"encoder.layers.{block}."
    if not [name for file in files for name in tensor_names(file) if wanted in name]:
        raise InputError(f"{model} lacks the encoder's weights, such as {wanted}*")


def _load(weights: Path, adapter: Path | None, device: "torch.device") -> Embed:
    import torch
    import transformers

    extractor = transformers.AutoFeatureExtractor.from_pretrained(
        weights.parent, trust_remote_code=False
    )
    model = _encoder(weights)
    if adapter:
        _adapt(model, adapter)
    model.eval().to(device)

    def embed(clip: np.ndarray) -> list[torch.Tensor]:
        with torch.autocast("cpu", enabled=False):
            inputs = extractor(clip, sampling_rate=RATE, return_tensors="pt").to(device)
        output = model(**inputs, output_hidden_states=True, return_dict=True)
        # In pre-norm models the last of `hidden_states` may be from before the final LayerNorm.
        layers = [state[0] for state in (*output.hidden_states[:-1], output.last_hidden_state)]
        mask = inputs.get("attention_mask")
        if mask is not None and mask.shape[1] == len(layers[0]):
            return [layer[: int(mask.sum())] for layer in layers]  # w2v-BERT pads a lone clip too
        return layers

    return embed


def _encoder(weights: Path) -> Any:
    import torch
    import transformers
    from transformers.utils import logging

    config = transformers.AutoConfig.from_pretrained(weights.parent, trust_remote_code=False)
    # This adapter, unlike MMS's, follows the last block and lowers the frame rate.
    getattr(config, "encoder", config).add_adapter = False
    pair = getattr(config, "is_encoder_decoder", False)
    auto = transformers.AutoModelForSpeechSeq2Seq if pair else transformers.AutoModel
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it would list every tensor of the unused heads
    logging.disable_progress_bar()
    try:
        model, report = auto.from_pretrained(
            weights.parent,
            config=config,
            dtype=torch.float32,
            use_safetensors="safetensors" in weights.name,
            trust_remote_code=False,
            output_loading_info=True,
        )
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    encoder = model.get_encoder() if pair else model
    prefix = next(name for name, module in model.named_modules() if module is encoder)
    # transformers fills what is missing with random numbers. Only training uses the mask's vector.
    for name in sorted(report["missing_keys"]):
        if name.startswith(prefix) and not name.endswith("masked_spec_embed"):
            raise InputError(f"{weights.parent} lacks the encoder's weights, such as {name}")
    return encoder


def _adapt(model: Any, adapter: Path) -> None:
    """transformers' own `load_adapter` needs the model to have the language's output layer."""
    from transformers.modeling_utils import load_state_dict

    tensors = load_state_dict(str(adapter))
    wanted = [name for name in model.state_dict() if ".adapter_layer." in name]
    prefix = f"{model.base_model_prefix}."
    if not wanted or any(prefix + name not in tensors for name in wanted):
        raise InputError(f"{adapter} does not fit the model's adapter layers")
    model.load_state_dict({name: tensors[prefix + name] for name in wanted}, strict=False)
