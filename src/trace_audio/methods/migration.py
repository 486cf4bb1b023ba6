"""Bring a format 1 detector's plain data to format 2.

Format 1 left its constants in the code. They are spelt out here, so that it scores as it always
has whatever the defaults for new fits become.
"""

from typing import Any

import yaml

_CONSTANTS = """
spectrum: &spectrum {taper: 1024, beta: 12, floor: 1.0e-8}
click: &click {name: click, spectrum: *spectrum, bands: [[0, 20], [7900, 8000]], trend: [50, 15],
  fast_range: [10, 90], slow_range: [10, 95], context: 301, still_db: 2, clipped: 0.99}
cues:
  - {name: insert, lengths: [8, 70], full_length: 25, apart: 3, inside_weight: 2,
     click: *click, click_weight: 8, click_floor: 0.8, click_cap: 0.75}
  - {name: seam}
  - {name: voice, width: 21}
  - *click
  - {name: bandwidth, spectrum: *spectrum, top: [7900, 8000], under: [7400, 7700], context: 501,
     usual: 60, drop: [80, 19], quiet: 10, loud_db: 10, slope: [20, 301], empty: 35,
     rise: [70, 31], trend: [50, 15], flat_range: [5, 50], flat_weight: 1.5}
handicaps: {insert: 0, seam: 0.7, voice: 0.5, click: 0.5, bandwidth: 0.7}
readout:
  context: {median: 201, places: [[0, 1], [-2, 3], [2, 3], [-7, 9], [7, 9], [0, 151]]}
  noise: {floor: 1.0e-8, loud: 0.95, decades: 4, ceiling: 0.125, quiet: [10, 401], margin: 0.65,
    discount: 1.5}
rules: {averaged: [insert, voice], bridged: {bandwidth: 21}, widen_to: insert, slack: 1, reach: 5,
  gap: 10, long_seconds: 90, too_many: 0.01}
"""


def from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    model, encoders = data["model"], {name: dict(use) for name, use in data["encoders"].items()}
    layers = {name: use.pop("layers") for name, use in encoders.items()}
    if model["method"] == "extended":
        old, fixed = model["cues"], yaml.safe_load(_CONSTANTS)
        probes = {name: probe | {"layers": layers[name]} for name, probe in old["probes"].items()}
        model = {
            "method": "extended",
            "readout": old["readout"] | fixed["readout"] | {"probes": probes},
            "cues": fixed["cues"],
            "rarities": dict(zip(fixed["handicaps"], old["rarities"], strict=True)),
            "fusion": {"handicaps": fixed["handicaps"], "rarity": old["fused"]},
            "rules": fixed["rules"],
        }
    return data | {"format_version": 2, "encoders": encoders, "model": model}
