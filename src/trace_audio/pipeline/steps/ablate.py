"""Run the ablations' detectors of one encoder on one dataset."""

import pandas as pd

from trace_audio.files import atomic
from trace_audio.results import Results


def run(results: Results, threads: int, dataset: str, encoder: str) -> None:
    method, spoof = results.config.ablated(), results.manifest(dataset)["spoof"].to_numpy()
    assert method
    table = results.statistics([dataset], encoder)
    rows = method.ablate(results.variants_file().read_bytes(), encoder, table, spoof)
    with atomic(results.ablation_file(dataset, encoder)) as temporary:
        pd.DataFrame(rows).to_parquet(temporary, index=False)
