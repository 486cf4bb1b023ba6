"""Plan the clips that the workflow makes itself: spliced edits and copies through a channel.

Such a row keeps its source's path and carries a recipe, which the rule `render` follows. Its
digest is that of its ingredients, so its shard is known before its audio exists.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import pandas as pd

from trace_audio.augment.recipes import RENDER_VERSION, Recipe
from trace_audio.augment.splice import SHORTEST_CLIP
from trace_audio.files import digest
from trace_audio.windows import RATE

DONORS = 3  # that a recipe may draw on


def spliceable(rows: pd.DataFrame) -> pd.Series:
    return rows["samples"] >= SHORTEST_CLIP * RATE


def derive(
    rows: pd.DataFrame, recipe: Recipe, donors: str | None = None, pool: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`rows` after `recipe`, with edits where `donors` says which clips of `pool` to take from."""
    chosen: Sequence[Sequence[tuple[str, str]]] = [()] * len(rows)
    if donors and pool is not None:
        chosen = _choose_donors(rows, pool, donors)
    if (donors or recipe.kind) and recipe.kind != "turn":
        rows = rows.assign(spoof=True, spans=None)
    settings = recipe.model_dump_json()
    return rows.assign(
        digest=[
            digest(RENDER_VERSION, host, settings, [content for content, _ in taken])
            for host, taken in zip(rows["digest"].tolist(), chosen, strict=True)
        ],
        recipe=[
            recipe.model_copy(update={"donors": tuple(path for _, path in taken)}).model_dump_json()
            for taken in chosen
        ],
    )


def _choose_donors(
    hosts: pd.DataFrame, pool: pd.DataFrame, kind: str
) -> list[list[tuple[str, str]]]:
    """The (digest, path) of the eligible clips that follow each host in digest order.

    A new file so changes only its neighbours' edits. A host with no eligible donor takes any.
    """
    everyone = sorted(zip(pool["digest"], pool["path"], pool["speaker"], strict=True))
    by_speaker = defaultdict(list)
    for clip in everyone:
        by_speaker[clip[2]].append(clip)
    chosen = []
    for host, speaker in zip(hosts["digest"].tolist(), hosts["speaker"].tolist(), strict=True):
        ring = by_speaker[speaker] if kind == "same-speaker" else everyone
        shun = speaker if kind == "other-speaker" and len(by_speaker) > 1 else None
        start = bisect_right(ring, host, key=lambda clip: clip[0])
        following = (ring[(start + i) % len(ring)] for i in range(len(ring)))
        eligible = (clip for clip in following if clip[0] != host and clip[2] != shun)
        taken = list(islice(eligible, DONORS)) or ring[:DONORS]
        chosen.append([(content, path) for content, path, _ in taken])
    return chosen
