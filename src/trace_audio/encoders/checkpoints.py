"""Find, download and identify an encoder's checkpoint, without importing torch."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open

from trace_audio.encoders.architecture import ARCHITECTURE, Architecture, Family
from trace_audio.errors import InputError

# In order of preference. An index lists the files of a checkpoint saved in parts.
WEIGHTS = (
    "model.safetensors",
    "pytorch_model.bin",
    "model.safetensors.index.json",
    "pytorch_model.bin.index.json",
)
Finder = Callable[[str], Path | None]


class Checkpoint(BaseModel):
    """Layers run from 0, the input of the first block, to `depth`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str  # a hub name or an absolute folder
    revision: str | None  # the hub's commit
    family: Family
    depth: int
    width: int
    weights: str  # digest of the weight files and the architecture


@dataclass(frozen=True)
class Contents:
    folder: Path
    architecture: Architecture
    weight_files: tuple[Path, ...]

    @property
    def digest(self) -> str:
        parts = [self.architecture.model_dump_json(exclude_defaults=True)]
        parts += map(_sha256, self.weight_files)
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def fetch(model: str, revision: str | None = None) -> Checkpoint:
    """Identify a folder or hub model. The network is used only for files not yet downloaded."""
    found = _find(model, revision)
    local = Path(model).is_dir()
    return Checkpoint(
        model=str(found.folder.resolve()) if local else model,
        revision=None if local else found.folder.name,
        family=found.architecture.model_type,
        depth=found.architecture.depth,
        width=found.architecture.width,
        weights=found.digest,
    )


def contents(checkpoint: Checkpoint) -> Contents:
    """The checkpoint's files, once they are known to be the ones it was identified by."""
    found = _find(checkpoint.model, checkpoint.revision)
    if found.digest != checkpoint.weights:
        raise InputError(
            f"{checkpoint.model} now has different weights ({found.digest[:12]}) from those "
            f"recorded ({checkpoint.weights[:12]}). Restore that checkpoint, or run the "
            "workflow again with this one."
        )
    return found


def is_hub_name(model: str) -> bool:
    return bool(re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", model)) and not Path(model).is_dir()


def locate(checkpoint: Checkpoint) -> Path:
    return contents(checkpoint).folder


def _find(model: str, revision: str | None) -> Contents:
    find = _in_folder(Path(model)) if Path(model).is_dir() else _on_hub(model, revision)
    config = find("config.json")
    if config is None:
        raise InputError(f"{model} is not a transformers checkpoint: it has no config.json")
    if not Path(model).is_dir():
        find = _on_hub(model, config.parent.name)  # every file from one commit
    architecture = _architecture(model, _json(config), find)
    files = _weight_files(model, find)
    _check_has_encoder(model, files, architecture)
    return Contents(config.parent, architecture, files)


def _in_folder(folder: Path) -> Finder:
    return lambda name: folder / name if (folder / name).is_file() else None


def _on_hub(model: str, revision: str | None) -> Finder:
    if not is_hub_name(model):
        raise InputError(f"the model {model} is neither a folder nor a hub name")
    import huggingface_hub as hub

    def find(name: str) -> Path | None:
        try:
            # The cache also remembers which files a commit lacks.
            cached = hub.try_to_load_from_cache(model, name, revision=revision)
            if cached is not None:
                return Path(cached) if isinstance(cached, str) else None
            return Path(hub.hf_hub_download(model, name, revision=revision))
        except hub.errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # the client's transports share no base class
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"the model {model} is not a folder, and its {name} cannot be downloaded. Check "
                f"the name and the connection, or give a folder with a copy of it. ({cause})"
            ) from error

    return find


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a JSON object: {error}") from error


def _architecture(model: str, config: dict[str, Any], find: Finder) -> Architecture:
    if config.get("model_type") not in get_args(Family):
        raise InputError(
            f"{model} is of an unsupported kind, {config.get('model_type')!r}. "
            f"Supported: {', '.join(get_args(Family))}."
        )
    path = find("preprocessor_config.json") or find("processor_config.json")
    preprocessor = _json(path) if path else {}
    try:
        return ARCHITECTURE.validate_python(
            config | preprocessor.get("feature_extractor", preprocessor)
        )
    except ValidationError as error:
        fault = error.errors()[0]
        setting = f"{fault['loc'][1]} is {fault['input']!r}" if fault["loc"][1:] else fault["msg"]
        raise InputError(
            f"{model} is of an unsupported kind: {setting.removeprefix('Value error, ')}"
        ) from error


def _weight_files(model: str, find: Finder) -> tuple[Path, ...]:
    first = next(filter(None, map(find, WEIGHTS)), None)
    if first is None:
        raise InputError(f"{model} has no weights: it needs {WEIGHTS[0]} or {WEIGHTS[1]}")
    if first.suffix != ".json":
        return (first,)
    files = []
    for name in sorted(set(_json(first).get("weight_map", {}).values())):
        if Path(name).name != name or (file := find(name)) is None:
            raise InputError(f"{model} lacks {name}, a part of its weights")
        files.append(file)
    return tuple(files)


def _check_has_encoder(model: str, files: tuple[Path, ...], architecture: Architecture) -> None:
    """Refuse early what headers can show. Loading checks every tensor, in either format."""
    names: list[str] = []
    for file in files:
        if file.suffix != ".safetensors":
            return
        try:
            with safe_open(file, "numpy") as tensors:
                names += tensors.keys()
        except SafetensorError as error:
            raise InputError(f"{file} is damaged ({error}). Fetch or copy it again.") from error
    last = f"encoder.layers.{architecture.depth - 1}."
    if not any(last in name for name in names):
        raise InputError(f"{model} lacks the encoder's weights, such as {last}*")


def _sha256(file: Path) -> str:
    real = file.resolve()
    if real.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", real.name):
        return real.name  # the hub's cache names large files by their SHA-256
    status = real.stat()
    return _hash_once(real, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@cache
def _hash_once(file: Path, _version: tuple[int, ...]) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
