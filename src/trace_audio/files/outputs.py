"""Find out before the work starts whether its outputs can be written, and at no input's cost."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from trace_audio.errors import InputError
from trace_audio.files import exists, identity


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Raise InputError unless each output can be written as a file, and is none of the inputs.

    Links and other spellings of an input count as that input. Nothing is left on disk.
    """
    protected = {identity(path): path for path in inputs}
    for path in outputs:
        try:
            target = Path(os.path.realpath(path))
            if exists(target):
                if source := protected.get(identity(target)):
                    raise InputError(f"{path} would replace the input {source}")
                if not target.is_file():
                    kind = "a folder" if target.is_dir() else "not an ordinary file"
                    raise InputError(f"cannot write {path}: it is {kind}")
                if not os.access(target, os.W_OK):
                    raise InputError(f"cannot write {path}: it is read-only")
            folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
            if not folder.is_dir():
                raise InputError(f"cannot write {path}: {folder} is not a folder")
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
