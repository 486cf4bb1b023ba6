"""Write the manifest of the shipped detector's reference, from the data under data/.

Its `subset` is the corpus, so that the fit counts false alarms on corpora that it left out.
"""

from pathlib import Path

import pandas as pd

DATA, MANIFEST = Path("data"), Path("results-detector/reference.csv")
# Those whose licences allow a fit to be distributed.
CORPORA = ["ami", "common-voice-en", "fleurs", "harper-valley", "speechocean762"]


def main() -> None:
    field = pd.read_csv(DATA / "field/genuine.csv").query(f"subset in {CORPORA}")
    rows = [(DATA / "field" / row.path, row.speaker, row.subset) for row in field.itertuples()]
    # One clip of each reader, or read English would outweigh the rest. Dev speakers stay out.
    dev = set(pd.read_csv(DATA / "panel/word-edits/dev.csv")["speaker"].astype(str))
    for speaker in sorted((DATA / "panel/genuine").iterdir()):
        if speaker.name not in dev:
            corpus = "librispeech" if speaker.name.isdigit() else "asvspoof"
            rows.append((min(speaker.iterdir()), speaker.name, corpus))
    table = pd.DataFrame(rows, columns=["id", "speaker", "subset"])
    table = table.assign(path=[Path("..", path) for path in table["id"]], label="bonafide")
    MANIFEST.parent.mkdir(exist_ok=True)
    table.to_csv(MANIFEST, index=False)


if __name__ == "__main__":
    main()
