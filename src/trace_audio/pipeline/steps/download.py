"""Fetch each configured corpus whose archives have known checksums."""

import json

from trace_audio.config import Config
from trace_audio.corpora.download import fetch
from trace_audio.results import Results


def run(results: Results, threads: int) -> None:
    config = Config.model_validate(json.loads(results.download_file.read_bytes()))
    for name, corpus in config.datasets.items():
        downloads = corpus.downloads()
        print(f"{name}: {len(downloads) or 'no'} files to download")
        for download in downloads:
            fetch(download, config.download_mirror)
