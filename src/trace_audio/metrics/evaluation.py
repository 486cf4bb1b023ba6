"""One detector's metrics on one dataset, subset by subset."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trace_audio import metrics
from trace_audio.metrics import localisation
from trace_audio.metrics.localisation import frame_labels

Row = dict[str, Any]


def subsets(manifest: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each subset's name and rows: its fakes, with all of the dataset's genuine files."""
    spoof = manifest["spoof"].to_numpy()
    yield "all", np.ones(len(manifest), bool)
    for name in sorted(set(manifest["subset"][spoof]) - {""}):
        yield name, ~spoof | (manifest["subset"] == name).to_numpy()


def detection(
    manifest: pd.DataFrame, scores: np.ndarray, threshold: float, repeats: int
) -> Iterator[Row]:
    spoof, speakers = manifest["spoof"].to_numpy(), manifest["speaker"].to_numpy()
    for name, rows in subsets(manifest):
        genuine, fake = rows & ~spoof, rows & spoof
        row: Row = {"subset": name, "n_bonafide": int(genuine.sum()), "n_spoof": int(fake.sum())}
        if genuine.any():
            row["far"] = metrics.far(scores[genuine], threshold)
        if fake.any():
            row["frr"] = metrics.frr(scores[fake], threshold)
        if genuine.any() and fake.any():
            row["eer"] = metrics.eer(scores[genuine], scores[fake])
            row["auc"] = metrics.auc(scores[genuine], scores[fake])
            row["transfer_eer"] = (row["far"] + row["frr"]) / 2
            row["eer_low"], row["eer_high"], row["resampled"] = metrics.eer_interval(
                scores[rows], spoof[rows], speakers[rows], repeats
            )
        else:
            row["note"] = (
                f"no EER: the set has no {'spoof' if genuine.any() else 'bona fide'} files"
            )
        yield row


def location(
    manifest: pd.DataFrame,
    frames: Sequence[np.ndarray],
    spans: Sequence[Sequence[tuple[float, float]]],
) -> Iterator[Row]:
    """Over the genuine files and the fakes whose spans are known."""
    known, spoof = manifest["spans"].notna().to_numpy(), manifest["spoof"].to_numpy()
    if not (known & spoof).any():
        return
    lengths = np.array([len(scores) for scores in frames])
    truth = zip(manifest["spans"], lengths, strict=True)
    fake = np.concatenate([frame_labels(() if s is None else s, n) for s, n in truth])
    flagged = np.concatenate(list(map(frame_labels, spans, lengths)))
    scores = np.concatenate(frames)
    for name, rows in subsets(manifest):
        rows = rows & known
        if (rows & spoof).any():
            used = rows.repeat(lengths)
            counts = {
                "n_bonafide": int((rows & ~spoof).sum()),
                "n_spoof": int((rows & spoof).sum()),
            }
            found = localisation.measure(scores[used], fake[used], flagged[used], lengths[rows])
            yield {"subset": name} | counts | found


def separation(manifest: pd.DataFrame, values: np.ndarray) -> Iterator[Row]:
    """EER and AUC of any one number a clip, a higher one meaning spoof."""
    spoof = manifest["spoof"].to_numpy()
    for name, rows in subsets(manifest):
        genuine, fake = values[rows & ~spoof], values[rows & spoof]
        if len(genuine) and len(fake):
            yield {
                "subset": name,
                "eer": metrics.eer(genuine, fake),
                "auc": metrics.auc(genuine, fake),
            }
