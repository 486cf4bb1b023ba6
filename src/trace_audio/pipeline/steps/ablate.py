"""Run the ablations' detectors of one encoder on one dataset."""

import numpy as np
import pandas as pd

from trace_audio import metrics
from trace_audio.files import atomic
from trace_audio.methods.paper.ablations import VARIANTS, clip_scores
from trace_audio.results import Results


def run(results: Results, threads: int, dataset: str, encoder: str) -> None:
    spoof = results.manifest(dataset)["spoof"].to_numpy()
    table, starts = results.statistics([dataset], encoder)
    rows = []
    for variant in VARIANTS.validate_json(results.variants_file().read_bytes())[encoder]:
        row = variant.model_dump(exclude={"terms"}) | {"eer": np.nan, "auc": np.nan}
        row["statistics"] = ", ".join(f"{t.statistic} ({t.weight:g})" for t in variant.terms)
        if spoof.any() and not spoof.all():
            scores = clip_scores(variant, table, starts)
            genuine, fake = np.sort(scores[~spoof]), np.sort(scores[spoof])
            row |= {
                "eer": metrics.sorted_eer(genuine, fake),
                "auc": metrics.sorted_auc(genuine, fake),
            }
        rows.append(row)
    with atomic(results.ablation_file(dataset, encoder)) as temporary:
        pd.DataFrame(rows).to_parquet(temporary, index=False)
