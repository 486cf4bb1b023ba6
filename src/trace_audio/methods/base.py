"""The interface: a `Method` holds settings and fits `Model`s, which score and are plain data."""

import inspect
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from pydantic import Field, model_validator

from trace_audio.encoders.checkpoints import Checkpoint
from trace_audio.methods.explaining import Exhibit, Wording
from trace_audio.methods.inputs import Copy, Example, Layers, Window
from trace_audio.methods.verdict import Span, Verdict
from trace_audio.metrics.localisation import runs
from trace_audio.settings import EncoderSettings, Names, Settings, StatisticSettings
from trace_audio.windows import FRAME_SECONDS

if TYPE_CHECKING:
    import pandas as pd

    from trace_audio.methods.detector import Detector, EncoderUse

Row = dict[str, Any]
Encoders = Mapping[str, EncoderSettings]
Statistics = tuple[dict[str, np.ndarray], np.ndarray]  # as `Results.statistics` gives them
# A job's MB, MB a minute of audio, minutes to run, and minutes a minute of audio.
Cost = tuple[float, float, float, float]


class Model(Settings):
    """Its fields hold every number that moves a score. A higher score means more like a fake."""

    reads: ClassVar[frozenset[str]]  # of "chords", "embeddings", "norms" and "waveform"
    method: str  # its key in METHODS

    @abstractmethod
    def layers(self) -> Layers:
        """Those whose chords or embeddings it reads."""

    @abstractmethod
    def tracks(self, window: Window) -> np.ndarray:
        """(tracks, frames). A channel's windows are joined, and all else follows from that."""

    @abstractmethod
    def scores(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """A score for each channel's tracks."""

    @abstractmethod
    def frames(self, tracks: np.ndarray) -> np.ndarray:
        """A score for each frame."""

    @abstractmethod
    def judge(
        self, tracks: np.ndarray, score: float, threshold: float, alarms_per_hour: float
    ) -> Verdict: ...

    def bound(self, plugins: Sequence[Path]) -> Self:
        """Able to score, given the files of a user's code that it was made with."""
        return self

    @property
    def locates(self) -> bool:
        """Whether its frame scores say where a fake is."""
        return True

    def columns(self) -> Row:
        """What the tables say of it."""
        return {"encoder": "+".join(self.layers()), "plugin": ""}

    def cue_tracks(self, tracks: np.ndarray) -> dict[str, np.ndarray]:
        """What the listening page draws against the verdict's level."""
        return {self.method: self.frames(tracks)}

    def wording(self, findings: Sequence[str]) -> dict[str, Wording]:
        """For people: the cues that can raise an alarm in a recording with these findings."""
        return {self.method: Wording(self.method, "The method's frame score is high here.")}

    def finding_scores(self, clip: np.ndarray, findings: Sequence[str]) -> dict[str, float]:
        """The score for each kind of finding, where there are more kinds than an edit."""
        return {}

    def exhibit(self, finding: str, samples: np.ndarray) -> Exhibit | None:
        """The evidence in one window for a finding of the whole recording."""
        return None

    def cue_scores(self, clip: np.ndarray) -> dict[str, float]:
        """The score that each cue alone would give (channels, tracks, frames)."""
        return {}

    def objection(self, samples: int) -> str | None:
        """Why `score` leaves a recording of this length undecided, if it does."""
        return None


def spans_above(frames: np.ndarray, level: float, cue: str, reach: int = 0) -> list[Span]:
    """Where the frame scores pass a level, or else `reach` frames either side of their peak."""
    peak = int(frames.argmax())
    found = runs(frames > level) or [(max(peak - reach, 0), min(peak + reach + 1, len(frames)))]
    return [
        Span(a * FRAME_SECONDS, b * FRAME_SECONDS, cue, float(frames[a:b].max())) for a, b in found
    ]


class Fitted(NamedTuple):
    model: Model
    threshold: float
    genuine: np.ndarray  # the scores that it was calibrated on
    fake: np.ndarray


class Scored(NamedTuple):
    """A detector's results for each clip of a manifest. A higher score means more like a fake."""

    scores: np.ndarray
    threshold: float
    flagged: np.ndarray
    frames: Sequence[np.ndarray] = ()  # empty, like `spans`, if it does not say where
    spans: Sequence[Sequence[tuple[float, float]]] = ()
    cues: Sequence[dict[str, float]] = ()
    llrs: np.ndarray | None = None  # log-likelihood ratios


class Data(Protocol):
    """What a method may fit on and score. `Results` and `StoredData` describe the readers."""

    encoders: Encoders
    threads: int  # that the job may use

    def checkpoint(self, encoder: str) -> Checkpoint: ...
    def manifest(self, dataset: str) -> "pd.DataFrame": ...
    def examples(self, datasets: Sequence[str], layers: Layers) -> list[Example]: ...
    def statistics(self, datasets: Sequence[str], encoder: str) -> Statistics: ...
    def chords(self, dataset: str, encoder: str, layer: int) -> Iterator[np.ndarray]: ...
    def save_ablations(self, text: str) -> None: ...
    def detector(self, name: str) -> "Detector": ...
    def tracks(self, dataset: str, model: Model) -> Iterator[tuple[list[np.ndarray], Any]]: ...


class Method(Settings):
    """One entry of the config's `methods`."""

    model: ClassVar[type[Model]]
    # The top-level keys that are its fields' defaults. It must have a value for the first.
    keys: ClassVar[tuple[str, ...]] = ()
    copies: ClassVar[tuple[Copy, ...]] = ()  # of the reference, for the workflow to render
    has_detectors: ClassVar[bool] = True  # so it has a job that fits, and files in detectors/
    needs_encoder: ClassVar[bool] = False
    has_ablations: ClassVar[bool] = False
    published: ClassVar[bool] = False  # so its rows show the EER that the TRACE paper gives
    threads: ClassVar[int] = 1  # to fit
    fit_cost: ClassVar[Cost] = (8_000, 0, 60, 0.05)
    score_cost: ClassVar[Cost] = (6_000, 0.3, 15, 0.05)

    name: str = Field(exclude=True)  # of its rows, its rule `calibrate_<name>` and its detector
    type: str  # its key in METHODS
    calibrate_on: Names = ()
    reference: str | None = None
    encoders: Names = ()  # those of the config that it reads

    @model_validator(mode="after")
    def _has_its_sets(self) -> Self:
        if self.keys and not getattr(self, self.keys[0]):
            raise ValueError(f"set `{self.keys[0]}`, here or at the top level")
        if self.needs_encoder and not self.encoders:
            raise ValueError(f"the type {self.type} needs an encoder: add one under `encoders`")
        for key, names in (("calibrate_on", self.calibrate_on), ("encoders", self.encoders)):
            if len(set(names)) < len(names):
                raise ValueError(f"`{key}` has a name twice")
        return self

    def fit(self, data: Data) -> Mapping[str, "Fitted | Detector"]:
        """Each of `detectors`, and under `name` the one that it chooses."""
        raise NotImplementedError

    def score(self, name: str, dataset: str, data: Data) -> Scored:
        """One of its detectors on a dataset that it `covers`."""
        detector, found = data.detector(name).bound(self.code()), []
        cues: list[dict[str, float]] = []
        for tracks, channels in data.tracks(dataset, detector.model):
            found += detector.assess(tracks, channels)
            cues += map(detector.model.cue_scores, tracks)
        located = found if detector.model.locates else []
        scores, ratios = np.array([clip.score for clip in found]), detector.calibration.ratios
        return Scored(
            scores=scores,
            threshold=detector.threshold,
            flagged=np.array([clip.decision == "spoof" for clip in found]),
            frames=[clip.frames for clip in located],
            spans=[[(span.start, span.end) for span in clip.spans] for clip in located],
            cues=cues,
            llrs=ratios(scores) if ratios else None,
        )

    def detectors(self, encoders: Encoders) -> dict[str, list[str]]:
        """The name of each detector that is scored, with the config's encoders that it reads."""
        return {self.name: list(self.encoders)}

    def describe(self, names: list[str], saved: Mapping[str, "Detector"]) -> dict[str, Row]:
        """For each of its detectors, what the tables say of it."""
        chosen = next(name for name in names if saved[name] == saved[self.name])
        return {
            name: {"selected": name == chosen, "threshold": saved[name].threshold}
            | saved[name].model.columns()
            for name in names
        }

    def covers(self, dataset: str) -> bool:
        return True

    def embedding_layers(self, checkpoint: Checkpoint) -> tuple[int, ...]:
        """Those that the stores of its `encoders` must keep."""
        return ()

    def own_encoders(self) -> dict[str, tuple["EncoderUse", tuple[int, ...]]]:
        """Those that it brings, each with the layers that a store must keep."""
        return {}

    def tabulated(self) -> StatisticSettings | None:
        """The statistics that it is fitted on, if any."""
        return None

    def code(self) -> list[Path]:
        """The user's files that its detectors run."""
        return []

    def sources(self, dataset: str | None = None) -> list[Path]:
        """The files that decide its fit or, given a dataset, its scores."""
        return [Path(inspect.getfile(type(self))), *self.code()]

    def check(self, manifests: Mapping[str, "pd.DataFrame"]) -> None:
        """Before any job, raise InputError if it cannot work. Skipped clips have a `problem`."""

    def among(self, fingerprints: Mapping[str, str]) -> Self:
        """For a run that has only these datasets, given with their `results.fingerprint`s."""
        return self

    def ablate(self, saved: bytes, encoder: str, table: Statistics, spoof: np.ndarray) -> list[Any]:
        """The ablation tables' rows for one dataset, from what `fit` saved."""
        return []

    def role(self, dataset: str) -> str:
        if dataset not in self.seen:
            return "test"
        is_reference = dataset == self.reference and dataset not in self.calibrate_on
        return "reference" if is_reference else "calibration"

    @property
    def caveat(self) -> str:
        """For the rows of its test sets."""
        return ""

    @property
    def datasets(self) -> list[str]:
        """Those of the config that this run fits it on."""
        return list(dict.fromkeys(filter(None, [self.reference, *self.calibrate_on])))

    @property
    def seen(self) -> list[str]:
        """Those that it is fitted on, here or elsewhere."""
        return self.datasets

    @property
    def named(self) -> list[str]:
        """All that its settings name."""
        return self.seen

    @property
    def suffix(self) -> str:
        """Of its ablations' files."""
        return "" if self.name == self.type else f"@{self.name}"

    @property
    def rendered(self) -> dict[str, Copy]:
        """Its copies, by the name of the dataset that each becomes."""
        return {f"{self.reference}~{copy.name}": copy for copy in self.copies}
