"""How one clip is made from another."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from trace_audio.augment import conditions, splice, vocoders
from trace_audio.augment.channel import Channel, degrade
from trace_audio.files import digest
from trace_audio.settings import Settings
from trace_audio.windows import Cut

RENDER_VERSION = 1  # part of each clip's name, so changing it would give up every rendered store


class Recipe(Settings):
    """Its text names the clip and seeds its draws, so fields that are not used stay out of it."""

    donors: tuple[str, ...] = ()  # paths
    crossfades: tuple[float, ...] = ()
    spacing: float = 10  # seconds of audio to an edit
    channel: Channel | None = None
    # In place of a splice. `turn`: a donor takes over in a pause, which is no edit. `pasted`: words
    # are vocoded. `regenerated`: all is vocoded, and words are blurred as an acoustic model would.
    kind: Literal["turn", "pasted", "regenerated"] | None = Field(None, exclude_if=lambda v: not v)
    weathered: bool = Field(False, exclude_if=lambda v: not v)  # by `conditions.weather`

    def follow(
        self, audio: np.ndarray, donors: Sequence[np.ndarray], rng: np.random.Generator
    ) -> tuple[np.ndarray, splice.Spans | None]:
        """From (channels, samples), the new audio and any edits, which are in one channel."""
        host, spans = audio[0], None
        if self.kind == "turn":
            audio = splice.take_turns(host, donors[0])[None]
        elif self.kind:
            words, spans = splice.mark_words(host, rng, self.crossfades, self.spacing)
            remade = vocoders.griffin_lim(host, rng, words)
            audio = (host + words * (remade - host) if self.kind == "pasted" else remade)[None]
        elif donors:
            edited, spans = splice.splice_throughout(
                host, donors, rng, crossfades=self.crossfades, spacing=self.spacing
            )
            audio = edited[None]
        if self.weathered:
            audio = np.array([conditions.weather(samples, rng) for samples in audio])
        if self.channel:
            audio = np.array([degrade(samples, self.channel, rng) for samples in audio])
        return audio, spans


def window_source(source: str, cut: Cut, samples: int) -> str:
    """What names one window of a recording in it and in all its copies."""
    return source if cut.stop - cut.start == samples else digest(source, cut.start)
