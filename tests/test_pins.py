"""constraints.txt holds one version of all that `make` installs."""

import tomllib
from importlib.metadata import distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from project import REPO

PROJECT = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
RANGES = [
    Requirement(text)
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for text in group
]
LINES = (REPO / "constraints.txt").read_text().splitlines()
# Unpacking fails on any other kind of line, such as one that names an index or a URL.
PINS = {
    canonicalize_name(name, validate=True): version
    for name, version in (line.split("==") for line in LINES if not line.startswith("#"))
}


def unmet(requirements):
    pinned = ((r, PINS.get(canonicalize_name(r.name))) for r in requirements)
    return [str(r) for r, version in pinned if not (version and version in r.specifier)]


def test_the_pins_cover_and_satisfy_the_ranges():
    assert unmet(RANGES) == []


def test_they_cover_what_the_pinned_libraries_need():
    needs = [
        Requirement(text)
        for library in distributions()
        if PINS.get(canonicalize_name(library.name)) == library.version
        for text in library.requires or ()
    ]
    assert unmet(r for r in needs if not r.marker or r.marker.evaluate({"extra": ""})) == []
