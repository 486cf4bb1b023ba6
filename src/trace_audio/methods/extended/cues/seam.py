import numpy as np

from trace_audio.methods.extended.cues import Cue, CueWindow


class Seam(Cue):
    name: str = "seam"
    about = "Two pieces of speech seem to be joined here."
    handicap, min_decade = 0.4, 0.5

    def measure(self, window: CueWindow) -> np.ndarray:
        return np.maximum(window.start, window.end)
