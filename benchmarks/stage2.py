"""Stage 2 against its obvious implementations: python benchmarks/stage2.py [CLIPS]"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from generated import generate
from sklearn.metrics import roc_auc_score, roc_curve
from timing import timed

from trace_audio import statistics
from trace_audio.methods.paper import fusion
from trace_audio.settings import FusionSettings
from trace_audio.tracks import Tracks
from trace_audio.windows import frame_count

LAYERS, WIDTH, SAMPLE = 25, 1024, 60


def all_statistics(count: int) -> None:
    """The rule `statistics`, start-up and Parquet included, against a loop over embeddings."""
    with TemporaryDirectory() as folder:
        results = generate(Path(folder), {"set": (count, 3.5)}, {"large": LAYERS - 1})
        step = (
            "trace_audio.pipeline.steps",
            "statistics",
            results.root,
            os.cpu_count(),
            "set",
            "large",
        )
        with ThreadPoolExecutor(1) as pool:
            job, memory = pool.submit(timed, sys.executable, "-m", *step), 0.0
            while not job.done():
                with suppress(psutil.Error):
                    processes = psutil.Process().children(recursive=True)
                    memory = max(memory, sum(p.memory_full_info().pss for p in processes) / 1e9)
                time.sleep(0.2)
        ours = job.result()

        rng, frames = np.random.default_rng(0), frame_count(results.manifest("set")["samples"])
        for n, length in enumerate(frames[:SAMPLE]):
            np.save(f"{n}.npy", rng.standard_normal((LAYERS, length, WIDTH), "f4").astype("f2"))
        began = time.perf_counter()
        for n in range(SAMPLE):
            for embeddings in np.load(f"{n}.npy"):
                statistics.compute(Tracks.from_embeddings(embeddings))
        loop = (time.perf_counter() - began) * frames.sum() / frames[:SAMPLE].sum()
        os.chdir(Path(__file__).parent)
    print(f"statistics of {count:,} clips x {LAYERS} layers:", end=" ")
    print(f"{ours.seconds:.1f} s, {memory:.2f} GB in all;", end=" ")
    print(f"loop {loop:.0f} s (from {SAMPLE} clips); {loop / ours.seconds:.0f} times")


def fusion_search(n_bonafide: int = 2_548, n_spoof: int = 22_296) -> None:
    settings, rng = FusionSettings(), np.random.default_rng(0)
    spoof = np.arange(n_bonafide + n_spoof) >= n_bonafide
    noise = rng.normal(size=(settings.pool, len(spoof))) + rng.normal(size=len(spoof))
    z = (noise + rng.uniform(2, 3, (settings.pool, 1)) * spoof).astype(np.float32)
    grid = fusion.weight_grid(settings.pool, settings.terms, settings.steps)

    began = time.perf_counter()
    winner = fusion.best_weights(grid, z[:, ~spoof], z[:, spoof])[0]
    ours = time.perf_counter() - began
    eers = []
    for weights in grid:
        far, hits, _ = roc_curve(spoof, weights @ z, drop_intermediate=False)
        point = np.abs(far + hits - 1).argmin()
        eers.append(round(far[point] + 1 - hits[point], 12))
    theirs = time.perf_counter() - began - ours
    tied = np.flatnonzero(eers == np.min(eers))
    expected = max(tied, key=lambda row: roc_auc_score(spoof, grid[row] @ z))
    print(f"fusion of {len(grid):,} candidates x {len(spoof):,} clips: {ours:.2f} s;", end=" ")
    print(f"roc_curve {theirs:.1f} s; {theirs / ours:.0f} times; same winner: {winner == expected}")


if __name__ == "__main__":
    fusion_search()
    all_statistics(int(sys.argv[1]) if sys.argv[1:] else 96_000)
