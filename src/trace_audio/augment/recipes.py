"""How one clip is made from another."""

from trace_audio.augment.channel import Channel
from trace_audio.files import digest
from trace_audio.settings import Settings
from trace_audio.windows import Cut

RENDER_VERSION = 1  # raise it when the same recipe starts to give other audio


class Recipe(Settings):
    donors: tuple[str, ...] = ()  # paths; none means no edit
    crossfades: tuple[float, ...] = ()
    spacing: float = 10  # seconds of audio to an edit
    channel: Channel | None = None


def window_source(source: str, cut: Cut, samples: int) -> str:
    """What names one window of a recording in it and in all its copies."""
    return source if cut.stop - cut.start == samples else digest(source, cut.start)
