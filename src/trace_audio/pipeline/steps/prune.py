"""Delete the stores and rendered audio that the configured datasets and encoders have outgrown."""

import shutil

from trace_audio.results import Results


def run(results: Results, threads: int) -> None:
    plan = results.plan
    for dataset, shards in plan.shards.items():
        wanted = {results.root / "audio" / dataset: set(shards)}
        for encoder, recipe in plan.recipes.items():
            stores = [results.store(dataset, encoder, shard, recipe) for shard in shards]
            wanted[stores[0].parent] = {store.stem for store in stores}
        for folder, names in wanted.items():
            for path in sorted(folder.glob("*")):
                if path.stem not in names:
                    print(f"Deleting {path}")
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
