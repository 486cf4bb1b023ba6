"""The metrics and statistics written the slow, plain way, to check the fast ones against."""

from fractions import Fraction

import numpy as np
from scipy import stats

WINDOWS = (3, 5, 10, 25, 50)


def slow_eer(genuine, fake):
    rates = [
        (
            Fraction(sum(g > t for g in genuine), len(genuine)),
            Fraction(sum(f <= t for f in fake), len(fake)),
        )
        for t in sorted(genuine + fake)
    ]
    return float(50 * sum(min(rates, key=lambda pair: abs(pair[0] - pair[1]))))


def slow_statistics(embeddings):
    """The formulas of docs/method.md, a frame at a time, in float64."""
    u = [e / np.linalg.norm(e) for e in embeddings.astype(float)]

    def track(values):
        return np.array(list(values) or [0.0])

    def lag(k):
        return track(np.linalg.norm(u[t + k] - u[t]) for t in range(len(u) - k))

    def dt(k):
        return track(abs(f1[t + k] - f1[t]) for t in range(len(f1) - k))

    def turn(t):
        a, b = u[t + 1] - u[t], u[t + 2] - u[t + 1]
        return np.arccos(a @ b / np.linalg.norm(a) / np.linalg.norm(b))

    def reduce(name, x, kinds):
        every = {"mean": x.mean(), "std": x.std(), "rms": np.sqrt(np.mean(x**2)), "max": x.max()}
        every |= {f"top{k}": np.mean(sorted(x)[-k:]) for k in (3, 5, 10)}
        return {f"{name}_{kind}": every[kind] for kind in kinds.split()}

    f1 = lag(1)
    found = reduce("f1", f1, "mean std rms max top3 top5 top10")
    found |= {"f1_cv": f1.std() / f1.mean(), "f1_crest": f1.max() / found["f1_rms"]}
    found["f1_skew"] = stats.skew(f1) if len(f1) > 1 else 0
    found["f1_kurtosis"] = stats.kurtosis(f1, fisher=False) if len(f1) > 1 else 0
    found |= {f"f1_p{p}": np.percentile(f1, p) for p in (25, 50, 75, 90, 95, 99)}
    for w in WINDOWS:
        means = [f1[t : t + w].mean() for t in range(max(len(f1) - w + 1, 1))]
        found |= {f"f1_winmax{w}": max(means), f"f1_winrange{w}": max(means) - min(means)}
    for k in (2, 4, 8):
        found |= reduce(f"lag{k}", lag(k), "mean std rms max") | reduce(
            f"dt{k}", dt(k), "mean rms max"
        )
    found |= reduce("angle", track(map(turn, range(len(u) - 2))), "mean std rms max top5")
    return found | reduce("f2", dt(1), "mean std rms max top5")
