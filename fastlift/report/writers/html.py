"""The one-page report, and its fragments for notebooks and other pages."""

import base64
from functools import cache
from typing import Any

from fastlift.report.document import Document, Figure, Room, Spec, Table, Text
from fastlift.report.numbers import as_text
from fastlift.report.writers.images import as_svg
from fastlift.version import __version__

ROOM = Room(bins=60, segments=1000, choices=150)
FRAGMENT_ROOM = Room(bins=25, segments=40)
NOTEBOOK_ROOM = FRAGMENT_ROOM._replace(choices=6)


def write(document: Document) -> str:
    import vl_convert

    vega = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    return _render("report.html", document, version=__version__, vega=vega)


def write_fragment(document: Document, pictures: int = 0) -> str:
    """The headline and the tables, with no script and no style. `pictures` is how many charts to show as images."""
    return _render("fragment.html", document, pictures=document.figures[:pictures])


def _render(template: str, document: Document, **more: Any) -> str:
    return str(_templates().get_template(template).render(document=document, **more))


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("fastlift.report.writers"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.tests |= {
        kind.__name__: lambda block, kind=kind: isinstance(block, kind) for kind in (Text, Table, Figure)
    }
    templates.globals |= {"as_text": as_text, "bare": _bare, "picture": _picture, "sort_key": _sort_key}
    return templates


def _bare(spec: Spec) -> Spec:
    """The page sets the headings, which cannot wrap inside a chart, and has one control for all the charts."""
    params = [{name: value for name, value in param.items() if name != "bind"} for param in spec.get("params", [])]
    return {name: value for name, value in spec.items() if name != "title"} | {"padding": 4, "params": params}


def _picture(spec: Spec) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(spec)).decode()


def _sort_key(value: Any) -> Any:
    """What a number sorts by. Text sorts by itself."""
    value = value[0] if isinstance(value, tuple) else getattr(value, "value", value)
    return f"{value:.10g}" if isinstance(value, int | float) else None
