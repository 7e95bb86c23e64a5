"""The one-page report, and its fragments for notebooks and other pages."""

import base64
from collections.abc import Callable
from functools import cache
from typing import Any

from fastlift.report.document import Bounds, DisplayLimits, Document, Figure, Mixed, Spec, Table
from fastlift.report.numbers import as_text
from fastlift.report.writers.images import as_svg
from fastlift.version import __version__

LIMITS = DisplayLimits(bins=60, segments=1000, choices=150)
FRAGMENT_LIMITS = DisplayLimits(bins=25, segments=40)
NOTEBOOK_LIMITS = FRAGMENT_LIMITS._replace(choices=6)
_CHART_PADDING = 4  # pixels


def write(document: Document) -> str:
    """Write the whole page, with the charts' library inside it so that it works offline."""
    import vl_convert

    vega = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    return _render("report.html", document, version=__version__, vega=vega)


def write_fragment(document: Document, pictures: int = 0) -> str:
    """Write the headline and the tables, with no script and no style, and the first `pictures` charts as images."""
    return _render("fragment.html", document, pictures=document.figures[:pictures])


def _render(template_name: str, document: Document, **variables: Any) -> str:
    template = _environment().get_template(template_name)
    return str(template.render(document=document, **variables))


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("fastlift.report.writers"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    # These let a template ask "block is Table".
    environment.tests |= {"Table": _instance_test(Table), "Figure": _instance_test(Figure)}
    environment.globals |= {
        "as_text": as_text,
        "spec_for_page": _spec_for_page,
        "image_url": _image_url,
        "sort_key": _sort_key,
    }
    return environment


def _instance_test(block_type: type) -> Callable[[object], bool]:
    return lambda block: isinstance(block, block_type)


def _spec_for_page(spec: Spec) -> Spec:
    """Take out a chart's title and its menu.

    The page sets the headings, which cannot wrap inside a chart, and has one menu for all the charts.
    """
    params = [_without(param, "bind") for param in spec.get("params", [])]
    return _without(spec, "title") | {"padding": _CHART_PADDING, "params": params}


def _without(spec: Spec, unwanted: str) -> Spec:
    return {name: setting for name, setting in spec.items() if name != unwanted}


def _image_url(spec: Spec) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(spec)).decode()


def _sort_key(cell: object) -> str | None:
    """Write the number that a cell is sorted by. Text has none, since it is sorted by itself."""
    if isinstance(cell, Bounds):
        cell = cell.low
    elif isinstance(cell, Mixed):
        cell = cell.value
    return f"{cell:.10g}" if isinstance(cell, int | float) else None
