"""The paper's statistics: reductions of F1, F2, the angle and the longer lags."""

from collections.abc import Sequence

import numpy as np

from trace_audio.statistics.reductions import Reductions, ratio
from trace_audio.tracks import Tracks
from trace_audio.windows import LAGS


def measure(tracks: Tracks, windows: Sequence[int]) -> dict[str, np.ndarray]:
    f1, angle = Reductions(tracks.f1), Reductions(tracks.angle)
    f2 = Reductions(np.abs(tracks.f2))
    values = {
        "f1_mean": f1.mean,
        "f1_std": f1.std,
        "f1_rms": f1.rms,
        "f1_cv": ratio(f1.std, f1.mean),
        "f1_skew": f1.moment(3),
        "f1_kurtosis": f1.moment(4),
        "f1_max": f1.max,
        "f1_crest": ratio(f1.max, f1.rms),
    }
    for count in (3, 5, 10):
        values[f"f1_top{count}"] = f1.top(count)
    for percent in (25, 50, 75, 90, 95, 99):
        values[f"f1_p{percent}"] = f1.percentile(percent)
    for width in windows:
        values[f"f1_winmax{width}"] = highest = f1.winmax(width)
        values[f"f1_winrange{width}"] = highest - f1.winmin(width)
    for k in LAGS[1:]:
        lag, dt = Reductions(tracks.lag(k)), Reductions(np.abs(tracks.dt(k)))
        values |= {f"lag{k}_mean": lag.mean, f"lag{k}_std": lag.std}
        values |= {f"lag{k}_rms": lag.rms, f"lag{k}_max": lag.max}
        values |= {f"dt{k}_mean": dt.mean, f"dt{k}_rms": dt.rms, f"dt{k}_max": dt.max}
    for name, track in (("angle", angle), ("f2", f2)):
        values |= {f"{name}_mean": track.mean, f"{name}_std": track.std, f"{name}_rms": track.rms}
        values |= {f"{name}_max": track.max, f"{name}_top5": track.top(5)}
    return values
