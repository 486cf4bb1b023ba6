"""A table as CSV, Markdown or LaTeX. Names from users stay text in each."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from trace_audio.files.escaping import inert

_LATEX = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {"[": "{[}", "*": "{*}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


def cells(table: pd.DataFrame) -> list[list[str]]:
    """For reading: the header, then rounded values, with the empty columns left out."""
    shown = {name: [_cell(name, value) for value in table[name].tolist()] for name in table}
    kept = {name: column for name, column in shown.items() if any(column) or table.empty}
    return [list(kept), *map(list, zip(*kept.values(), strict=True))]


def _cell(column: str, value: Any) -> str:
    if pd.isna(value) or value is False or (column in ("n_skipped", "n_overlap") and not value):
        return ""
    if isinstance(value, float):
        return f"{value:.{4 if column == 'auc' else 2}f}"
    return "yes" if value is True else " ".join(str(value).split())


def to_csv(table: pd.DataFrame) -> str:
    text = {
        name: table[name].map(inert) for name in table.select_dtypes(exclude=["number", "bool"])
    }
    return str(table.assign(**text).to_csv(index=False, float_format="%.6f"))


def to_markdown(table: pd.DataFrame) -> str:
    special = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])")
    header, *rows = [[special.sub(r"\\\g<0>", cell) for cell in row] for row in cells(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def to_latex(table: pd.DataFrame) -> str:
    """Needs booktabs."""
    header, *rows = [" & ".join(c.translate(_LATEX) for c in row) + r" \\" for row in cells(table)]
    columns = "l" * len(cells(table)[0])
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


RENDERERS: dict[str, Callable[[pd.DataFrame], str]] = {
    "csv": to_csv,
    "md": to_markdown,
    "tex": to_latex,
}
