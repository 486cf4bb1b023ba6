"""The edited and degraded copies of the reference that the cues are fitted on."""

from functools import partial

from trace_audio.augment.channel import Channel
from trace_audio.augment.recipes import Recipe
from trace_audio.methods.inputs import Copy

_OPUS = Channel(noise_snr_db=35, band=(100, 7000), codec="opus", bitrate=32_000)
_PHONE = Channel(band=(300, 3400), codec="mulaw")
_recipe = partial(Recipe, crossfades=(0.0, 0.005, 0.01, 0.03), spacing=2.5)

# Whatever befalls an edited copy also befalls an unedited one, so that it is not taken for an edit.
COPIES = (
    Copy("own", 0.4, _recipe(), "same-speaker"),
    Copy("own-opus", 0.25, _recipe(channel=_OPUS), "same-speaker"),
    Copy("own-weathered", 0.2, _recipe(weathered=True), "same-speaker"),
    Copy("other", 0.1, _recipe(), "other-speaker"),
    Copy("synthetic", 0.15, _recipe(), "inserts"),
    Copy("synthetic-opus", 0.15, _recipe(channel=_OPUS), "inserts"),
    Copy("synthetic-weathered", 0.1, _recipe(weathered=True), "inserts"),
    Copy("pasted", 0.15, _recipe(kind="pasted")),
    Copy("regenerated", 0.15, _recipe(kind="regenerated")),
    Copy("opus", 0.15, _recipe(channel=_OPUS)),
    Copy("phone", 0.1, _recipe(channel=_PHONE)),
    Copy("weathered", 0.7, _recipe(weathered=True)),
    Copy("turns", 0.15, _recipe(kind="turn"), "other-speaker"),
)
