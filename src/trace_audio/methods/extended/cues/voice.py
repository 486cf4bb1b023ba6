import numpy as np
import scipy

from trace_audio.methods.extended.cues import Cue, CueWindow
from trace_audio.methods.extended.signals import Width


class Voice(Cue):
    name: str = "voice"
    about = "This stretch sounds synthetic beside the speech around it."
    handicap, min_decade = 0.4, 0.2

    width: Width = 21  # frames

    def measure(self, window: CueWindow) -> np.ndarray:
        return scipy.ndimage.uniform_filter1d(window.inside, self.width, mode="constant")
