"""Ways to tell a fake from a genuine recording. `base` is the interface that each one meets."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trace_audio.methods.base import Method

# In the order of the tables' rows. Imported on first use, so that --help starts fast.
METHODS = {
    "paper": "trace_audio.methods.paper.method:Paper",
    "extended": "trace_audio.methods.extended.method:Extended",
}


def method_type(name: str) -> "type[Method]":
    if name not in METHODS:
        raise ValueError(f"the method {name} is not one of {', '.join(METHODS)}")
    return resolve_name(METHODS[name])
