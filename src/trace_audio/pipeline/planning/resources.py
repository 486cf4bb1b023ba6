"""What a job asks a scheduler for, from its minutes of audio. Each retry doubles both."""

from trace_audio.methods.base import Cost

# Extraction is allowed 10 times real time, so that it finishes on a slow GPU or a few cores.
# Rendering holds each clip with three donors.
# A method gives the costs of its own fitting and scoring.
COSTS: dict[str, Cost] = {
    "render": (2_000, 16, 10, 0.1),
    "extract": (10_000, 1, 15, 0.1),
    "statistics": (5_000, 0, 10, 0.002),
    "controls": (2_000, 0, 10, 0.01),
    "ablate": (2_000, 0.15, 10, 0),
}


def memory_mb(cost: Cost, minutes: float, attempt: int) -> int:
    return int(cost[0] + cost[1] * minutes) << (attempt - 1)


def runtime_minutes(cost: Cost, minutes: float, attempt: int) -> int:
    return int(cost[2] + cost[3] * minutes) << (attempt - 1)
