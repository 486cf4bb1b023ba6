"""The extended method: five cues, each measured against genuine speech. See docs/extended.md."""

from trace_audio.methods.extended.copies import EDITS, Copy
from trace_audio.methods.extended.cues import Cues, Finding
from trace_audio.methods.extended.fitting import fit
from trace_audio.methods.extended.probes import layers

__all__ = ["EDITS", "Copy", "Cues", "Finding", "fit", "layers"]
