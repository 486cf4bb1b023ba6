"""Score a file or an array with a detector, a window at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trace_audio import encoders
from trace_audio.audio import AudioError
from trace_audio.audio.clips import Probe
from trace_audio.audio.recording import Audio, Recording
from trace_audio.encoders import checkpoints
from trace_audio.errors import InputError
from trace_audio.methods.detector import SHIPPED, Detector
from trace_audio.methods.inputs import View, Window
from trace_audio.methods.verdict import ALARMS_PER_HOUR, EDIT
from trace_audio.parallel import one_blas_thread
from trace_audio.scoring.reading import Reading, UnreadableError, read
from trace_audio.scoring.result import Failure, Result
from trace_audio.windows import RATE, stitch

if TYPE_CHECKING:
    from trace_audio.encoders.encoder import Encoder

StrPath = str | PathLike[str]
Progress = Callable[[float], object]  # called with the share done


def load_detector(
    path: StrPath | None = None,
    *,
    device: str = "auto",
    alarms_per_hour: float = ALARMS_PER_HOUR,
    models: Sequence[StrPath] = (),
    plugins: Sequence[StrPath] = (),
) -> "Scorer":
    """A detector that the workflow made, or by default the one that ships in the package.

    `alarms_per_hour` is the false-alarm rate allowed in a long recording. `models` are folders
    that hold the detector's encoders, and `plugins` the Python files that it was made with.
    """
    if not 0 < alarms_per_hour <= 3600:
        raise InputError("the false alarms per hour must be above 0 and at most 3600")
    detector = Detector.load(Path(path or SHIPPED))
    for copy in (checkpoints.fetch(str(folder)) for folder in models):
        uses = {n: u for n, u in detector.encoders.items() if u.checkpoint.weights == copy.weights}
        if not uses:
            raise InputError(f"{copy.model} has different weights from the detector's encoders")
        moved = {n: use.model_copy(update={"checkpoint": copy}) for n, use in uses.items()}
        detector = detector.model_copy(update={"encoders": detector.encoders | moved})
    return Scorer(detector.bound([Path(plugin) for plugin in plugins]), device, alarms_per_hour)


def check_range(start: float, end: float | None) -> None:
    if not (0 <= start < np.inf and (end is None or start < end < np.inf)):
        raise InputError("a time range must start at 0 or later, and end after its start")


class Scorer:
    """A detector with its encoders, which are loaded when the first speech arrives."""

    def __init__(self, detector: Detector, device: str, alarms_per_hour: float) -> None:
        self.detector = detector
        self._device, self._alarms_per_hour = device, alarms_per_hour

    def score(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        start: float = 0,
        end: float | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Score a file, or an array or tensor (see `Audio`) with its `rate` in Hz.

        Only the seconds from `start` to `end` are scored. Times stay on the recording's clock.
        """
        (reading,) = self._read([Recording.of(audio, rate)], start, end, progress)
        return self._result(reading, start, end)

    def score_many(
        self,
        recordings: Iterable[Audio],
        *,
        start: float = 0,
        end: float | None = None,
        progress: Progress | None = None,
    ) -> Iterator[Result | Failure]:
        """Score paths or (array, rate) pairs, several at once, and yield their results in order.

        One that cannot be read gives a `Failure`. `progress` is of the one to be yielded next.
        """
        for reading in self._read(map(Recording.of, recordings), start, end, progress):
            try:
                outcome: Result | Failure = self._result(reading, start, end)
            except Exception as error:
                outcome = Failure(reading.recording.path or "the array", _cause(error))
            yield outcome

    def _read(
        self,
        recordings: Iterable[Recording],
        start: float,
        end: float | None,
        progress: Progress | None,
    ) -> Iterator[Reading]:
        check_range(start, end)
        if start or end is not None:
            recordings = (recording.between(start, end) for recording in recordings)
        return read(recordings, self._tracks, self._workers, progress)

    def _result(self, reading: Reading, start: float, end: float | None) -> Result:
        if reading.error:
            raise reading.error
        name, seconds = reading.recording.path, reading.seconds
        if reading.found:
            result = self._judge(name, reading.found, reading.parts)
        else:
            result = Result(
                name, "undecided", None, None, reading.objection, seconds, self._identity
            )
        return result.excerpted(start) if start or end is not None else result

    def _judge(self, name: str | None, found: Probe, parts: list[np.ndarray]) -> Result:
        detector = self.detector
        tracks = stitch(parts, found.samples)
        (outcome,) = detector.assess([tracks], [found.channels], self._alarms_per_hour)
        decision, spans, findings = outcome.decision, outcome.spans, outcome.findings
        scores = detector.model.finding_scores(tracks, findings) or {EDIT: outcome.score}
        if reason := detector.model.objection(found.samples):
            decision, spans, findings, scores = "undecided", [], (), {}
        elif decision == "undecided":
            reason = (
                "the spans are worth a listen, but genuine recordings this long often have such"
            )
        return Result(
            path=name,
            decision=decision,
            score=outcome.score,
            rarity=detector.rarity(outcome.score),
            reason=reason,
            seconds=found.samples / RATE,
            detector=self._identity,
            spans=tuple(spans),
            findings=findings,
            scores=scores,
            wording=detector.model.wording(findings),
            frames=outcome.frames,
            cues=dict(zip(found.channels, map(detector.model.cue_tracks, tracks), strict=True)),
            alarm_level=outcome.level,
            beyond_calibration=outcome.score > max(detector.calibration.genuine_scores),
        )

    @contextmanager
    def _workers(self, most: int) -> Iterator[Executor]:
        from trace_audio.encoders.threads import workers

        most = most if all(e.reentrant for e in self._encoders.values()) else 1
        with one_blas_thread(), workers(most) as pool:
            yield pool

    def _tracks(self, samples: np.ndarray) -> np.ndarray:
        return self.detector.model.tracks(self._window(samples))

    def _window(self, samples: np.ndarray) -> Window:
        views = {}
        for name, layers in self.detector.model.layers().items():
            encoded = self._encoders[name].encode([samples], layers)
            units = dict(zip(layers, encoded.units, strict=True))
            norms = dict(zip(layers, encoded.norms, strict=True))
            views[name] = View(units, {layer: encoded.chords[layer] for layer in layers}, norms)
        return Window(samples, views)

    @cached_property
    def _identity(self) -> str:
        return self.detector.identity

    @cached_property
    def _encoders(self) -> dict[str, "Encoder"]:
        for use in self.detector.encoders.values():
            try:
                checkpoints.contents(use.checkpoint)
            except InputError as error:
                raise InputError(
                    f"{error}\nA copy of the model can be named with --model."
                ) from error
        layers = self.detector.model.layers()
        return {
            name: encoders.load(use.checkpoint, use.settings, self._device, max(layers[name]))
            for name, use in self.detector.encoders.items()
        }


def _cause(error: Exception) -> str:
    """Why one recording failed. A fault of the detector, which all would meet, is raised again."""
    if isinstance(error, UnreadableError):
        return str(error.__cause__)
    if isinstance(error, AudioError):
        return str(error)
    if isinstance(error, InputError):
        raise error
    return f"{type(error).__name__}: {error}"
