"""A detector: all that is needed to score new audio, saved as plain JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, ValidationError, model_validator

from trace_audio.encoders.checkpoints import Checkpoint
from trace_audio.errors import InputError
from trace_audio.files import digest, write_text
from trace_audio.files.text import read_text
from trace_audio.methods.extended.method import Extended
from trace_audio.methods.paper.method import Paper
from trace_audio.methods.verdict import ALARMS_PER_HOUR, DECISIONS, Decision, Span
from trace_audio.settings import EncoderSettings, Settings

FORMAT_VERSION = 1


class EncoderUse(Settings):
    checkpoint: Checkpoint
    precision: Literal["fp32", "reduced"]
    whisper_input: Literal["stock", "trimmed"]
    layers: tuple[int, ...] = Field(min_length=1)  # those that the detector reads

    @property
    def settings(self) -> EncoderSettings:
        return EncoderSettings(
            model=self.checkpoint.model, precision=self.precision, whisper_input=self.whisper_input
        )


class Calibration(Settings):
    datasets: tuple[str, ...]
    n_bonafide: int
    n_spoof: int
    eer: float | None  # on those sets, so on the hopeful side
    genuine_scores: tuple[FiniteFloat, ...] = Field(min_length=1)  # all, or 1,000 quantiles
    versions: dict[str, str]


@dataclass(frozen=True)
class Assessment:
    """A recording's result: the highest over its channels."""

    score: float
    decision: Decision
    spans: list[Span]
    level: float  # that a cue had to pass
    frames: np.ndarray  # a score for each 20 ms


class Detector(Settings):
    format_version: Literal[1] = 1
    encoders: dict[str, EncoderUse] = Field(min_length=1)
    model: Annotated[Paper | Extended, Field(discriminator="method")]
    threshold: FiniteFloat
    calibration: Calibration

    @model_validator(mode="after")
    def _has_its_encoders(self) -> Self:
        model = self.model
        needed = {model.encoder} if isinstance(model, Paper) else set(model.cues.probes)
        if needed != set(self.encoders):
            raise ValueError("the model and the list of encoders disagree")
        return self

    @classmethod
    def load(cls, path: Path) -> "Detector":
        try:
            data = json.loads(read_text(path))
            version = data["format_version"]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is not a detector file") from error
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this release reads version "
                f"{FORMAT_VERSION}. Upgrade trace-audio."
            )
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise InputError(f"{path} is a damaged detector: {where}: {fault['msg']}") from error

    def save(self, path: Path) -> None:
        write_text(
            path, self.model_dump_json(indent=1 if self.model.method == "paper" else None) + "\n"
        )

    @property
    def identity(self) -> str:
        """The method and a digest of all that decides a score."""
        weights = {
            n: (u.checkpoint.weights, u.precision, u.whisper_input)
            for n, u in self.encoders.items()
        }
        return (
            f"{self.model.method}-{digest(weights, self.model.model_dump(), self.threshold)[:12]}"
        )

    def rarity(self, score: float) -> float:
        """Percent of genuine recordings that score at least this. Calibration cannot show 0."""
        genuine, count = self.calibration.genuine_scores, self.calibration.n_bonafide
        share = sum(value >= score for value in genuine) / len(genuine)
        return 100 * (share * count + 1) / (count + 1)

    def assess(
        self,
        clips: Sequence[np.ndarray],
        channels: Sequence[Sequence[int]],
        plugins: Sequence[Path] = (),
        alarms_per_hour: float = ALARMS_PER_HOUR,
    ) -> list[Assessment]:
        """From each clip's stitched `model.tracks`, shaped (channels, tracks, frames)."""
        scores = iter(self.model.scores([t for clip in clips for t in clip], plugins).tolist())
        found = []
        for clip, numbers in zip(clips, channels, strict=True):
            own = [next(scores) for _ in clip]
            verdicts = [
                self.model.judge(tracks, score, self.threshold, alarms_per_hour)
                for tracks, score in zip(clip, own, strict=True)
            ]
            spans = [
                replace(span, start=round(span.start, 3), end=round(span.end, 3), channel=int(n))
                for verdict, n in zip(verdicts, numbers, strict=True)
                for span in verdict.spans
            ]
            worst = max(verdicts, key=lambda verdict: DECISIONS.index(verdict.decision))
            frames = np.max([self.model.frames(tracks) for tracks in clip], axis=0)
            spans.sort(key=lambda span: span.start)
            found.append(Assessment(max(own), worst.decision, spans, worst.level, frames))
        return found
