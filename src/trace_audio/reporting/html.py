"""Fill a page's template. Every value is escaped, so users' names stay text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def fill(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("trace_audio.reporting"), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template(template).render(values)
