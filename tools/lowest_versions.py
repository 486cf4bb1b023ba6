"""Print pip constraints that hold each dependency at the lowest version that the package claims."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["torchaudio"]):
    print(re.sub(r"[>~]=", "==", requirement))
