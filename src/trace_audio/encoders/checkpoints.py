"""Identify a model, and find it again. One that the packed path knows needs no torch for this."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from trace_audio.encoders import sources
from trace_audio.encoders.repository import HUB_NAME
from trace_audio.encoders.sources import Contents
from trace_audio.errors import InputError


class Checkpoint(BaseModel):
    """Layers run from 0, the input of the first block, to `depth`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str  # a hub name, an absolute folder, or SOURCE:NAME
    revision: str | None  # the hub's commit
    family: str
    depth: int
    width: int
    weights: str  # digest of the weight files and the architecture


def fetch(model: str, revision: str | None = None) -> Checkpoint:
    """Identify a model. The network is used only for files not yet downloaded."""
    found = _stating_its_input(next(sources.find(model, revision)))
    if found.architecture:
        depth, width = found.architecture.depth, found.architecture.width
    else:
        from trace_audio.encoders.plain import measure

        depth, width = measure(found)
    return Checkpoint(
        model=found.model,
        revision=found.revision,
        family=found.family,
        depth=depth,
        width=width,
        weights=found.digest,
    )


def contents(checkpoint: Checkpoint) -> Contents:
    """The model, once it is known to be the one that the checkpoint was identified by."""
    for found in sources.find(checkpoint.model, checkpoint.revision):
        if found.digest == checkpoint.weights:
            return found
    raise InputError(
        f"{checkpoint.model} now has different weights ({found.digest[:12]}) from those "
        f"recorded ({checkpoint.weights[:12]}). Restore that checkpoint, or run the "
        "workflow again with this one."
    )


def locate(checkpoint: Checkpoint) -> Path | None:
    """Check that new stores can be made with a checkpoint, and give its folder if it has one."""
    return _stating_its_input(contents(checkpoint)).folder


def is_hub_name(model: str) -> bool:
    """Whether a model is downloaded by its name, rather than read from the user's folder."""
    local = Path(model).is_dir() or Path(model.partition("#")[0]).is_dir()
    return bool(HUB_NAME.fullmatch(sources.split(model)[1])) and not local


def _stating_its_input(found: Contents) -> Contents:
    if not found.states_input:
        raise InputError(
            f"{found.model} has no preprocessor_config.json, which says whether its audio is "
            "normalised. Put the file of the model that it was trained from in a folder with it. "
            'For a model of waveforms, {"do_normalize": true} or {"do_normalize": false} is enough.'
        )
    return found
