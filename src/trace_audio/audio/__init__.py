"""Files and arrays to 16 kHz samples, and where in them the speech is."""

from trace_audio.errors import InputError


class AudioError(InputError):
    """One recording is at fault. Others may still be read."""
