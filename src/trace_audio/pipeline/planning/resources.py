"""What a job asks a scheduler for, from its minutes of audio. Each retry doubles both."""

# rule -> (MB, MB a minute of audio, minutes to run, minutes a minute of audio)
# Extraction is allowed 10 times real time, so that it finishes on a slow GPU or a few cores.
_COSTS = {
    "render": (2_000, 0, 10, 0.1),
    "extract": (10_000, 1, 15, 0.1),
    "statistics": (5_000, 0, 10, 0.002),
    "controls": (2_000, 0, 10, 0.01),
    "calibrate_paper": (3_000, 0.5, 15, 0.01),
    "calibrate_extended": (8_000, 0, 60, 0),
    "score": (4_000, 0.3, 15, 0.002),
    "score_extended": (6_000, 0.3, 15, 0.05),
    "ablate": (2_000, 0.15, 10, 0),
}


def memory_mb(rule: str, minutes: float, attempt: int) -> int:
    fixed, each = _COSTS[rule][:2]
    return int(fixed + each * minutes) << (attempt - 1)


def runtime_minutes(rule: str, minutes: float, attempt: int) -> int:
    fixed, each = _COSTS[rule][2:]
    return int(fixed + each * minutes) << (attempt - 1)
