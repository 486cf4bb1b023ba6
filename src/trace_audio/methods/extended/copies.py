"""The edited and degraded copies of the reference that the cues are fitted on."""

from trace_audio.augment.channel import Channel
from trace_audio.methods.inputs import Copy

_OPUS = Channel(noise_snr_db=35, band=(100, 7000), codec="opus", bitrate=32_000)
_PHONE = Channel(band=(300, 3400), codec="mulaw")
_NOISY = Channel(noise_snr_db=25, codec="aac", bitrate=32_000)
_MP3 = Channel(codec="mp3", bitrate=32_000)

# Each channel also has an unedited copy, so that no channel is taken for an edit.
EDITS = (
    Copy("own", "same-speaker", None, 0.5),
    Copy("own-opus", "same-speaker", _OPUS, 0.35),
    Copy("own-phone", "same-speaker", _PHONE, 0.15),
    Copy("other", "other-speaker", None, 0.2),
    Copy("other-mp3", "other-speaker", _MP3, 0.15),
    Copy("synthetic", "inserts", None, 0.4),
    Copy("synthetic-opus", "inserts", _OPUS, 0.3),
    Copy("synthetic-noisy", "inserts", _NOISY, 0.15),
    Copy("opus", None, _OPUS, 0.3),
    Copy("phone", None, _PHONE, 0.15),
    Copy("noisy", None, _NOISY, 0.15),
    Copy("mp3", None, _MP3, 0.15),
)
