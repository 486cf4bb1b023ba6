"""Keep users' names as text in spreadsheets, field-separated files and terminals."""

import re
from typing import Any
from urllib.parse import quote

_UNSAFE = re.compile(r"""[\s%,;"]|^[=+\-@#]""")


def token(name: str) -> str:
    """An id as one field that no spreadsheet takes for a formula: the rest is percent-encoded."""
    return _UNSAFE.sub(lambda found: quote(found[0], safe="").replace("-", "%2D"), name)


def printable(name: str) -> str:
    """A name can hold control codes for a terminal, or bytes that are no text at all."""
    return re.sub(
        "[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]",
        lambda c: ascii(c[0])[1:-1],
        name,
    )


def inert(cell: Any) -> Any:
    """A leading apostrophe keeps text that looks like a formula from being run."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
