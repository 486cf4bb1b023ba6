"""What a method concludes about one channel of one recording."""

from dataclasses import dataclass
from typing import Literal, get_args

Decision = Literal["bonafide", "undecided", "spoof"]
DECISIONS = get_args(Decision)  # from least to most alarming
EDIT = "edit"
ALARMS_PER_HOUR = 2.0
FALSE_ALARM_RATE = 5.0  # percent, where there are no labelled fakes to set a threshold with


@dataclass(frozen=True)
class Span:
    """A stretch to listen to, in seconds, with the cue that fired there."""

    start: float
    end: float
    cue: str
    strength: float
    channel: int = 0


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    spans: list[Span]
    level: float  # that a cue had to pass
    # Why it is a spoof: EDIT for spans, and the name of each cue that spoke of the whole recording.
    findings: tuple[str, ...] = ()
