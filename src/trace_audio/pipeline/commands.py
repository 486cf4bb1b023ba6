"""Start the workflow from an installed package."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from trace_audio.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package. An editable install leaves it in the checkout.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def snakemake_command(arguments: Sequence[str]) -> list[str]:
    """`--profile slurm` names the profile that ships with the workflow."""
    words = [
        str(WORKFLOW / "profiles" / "slurm") if (before, word) == ("--profile", "slurm") else word
        for before, word in zip(["", *arguments], arguments, strict=False)
    ]
    return [sys.executable, "-m", "snakemake", *words, "--snakefile", str(WORKFLOW / "Snakefile")]


def calibrate(
    folder: Path,
    output: Path,
    models: Sequence[str],
    results: Path | None,
    settings: Mapping[str, object],
) -> None:
    """Fit a detector on a folder of genuine speech, through the workflow."""
    from trace_audio.results import Results

    if output.exists() and output.suffix != ".json":
        raise InputError(f"the detector would replace {output}: give it a name ending in .json")
    output.parent.mkdir(parents=True, exist_ok=True)
    models = [str(Path(model).resolve()) if Path(model).is_dir() else model for model in models]
    with TemporaryDirectory(prefix="trace-audio-") as name:
        scratch = Path(name).absolute()
        results = results.absolute() if results else scratch / "results"
        config = {
            "results": str(results),
            "datasets": {
                "own": {"format": "folder", "root": str(folder.absolute()), "label": "bonafide"}
            },
            "encoders": {f"encoder{n}": {"model": model} for n, model in enumerate(models, 1)},
            "reference": "own",
            **settings,
        }
        file = scratch / "config.yaml"
        file.write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
        options = ["--cores", "all", "--quiet", "rules", "host", "--configfile", str(file)]
        if subprocess.run(snakemake_command(["calibrate", *options]), cwd=scratch).returncode:
            raise InputError("calibration failed, for the reason above")
        made = Results(results)
        shutil.copyfile(made.detector_file(next(iter(made.config.entries()))), output)
