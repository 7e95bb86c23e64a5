"""The one-page HTML report, and its short form for notebooks."""

import base64
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fastlift.render import story, tables
from fastlift.render.view import View
from fastlift.results.result import Result
from fastlift.text import printable
from fastlift.version import __version__

_TEMPLATES = Environment(
    loader=PackageLoader("fastlift.render"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_HOW_TO_READ = {
    "gains": "Work down the list from the best score, and the curve shows how many of the positives you have "
    "found. The further it rises above the dashed line of a random pick, the better.",
    "lift": "How many times more positives you find than a random pick of the same size would. "
    "It always ends at 1. The shaded band is the 95% interval.",
    "bins": "Each bin on its own. A good ranking steps down from left to right.",
    "ks": "The wider the gap, the better the score tells the two classes apart.",
    "segments": "",
    "profit": "What acting on the top of the list earns, after its cost.",
    "amount": "Like gains, with each positive counted by its amount.",
    "drift": "Without drift, each band holds the same share as before. A PSI above 0.25 is a large shift.",
}


@dataclass
class Figure:
    title: str
    captions: list[str]
    spec: dict[str, Any]
    image: str  # for readers whose viewer runs no scripts


def report_html(result: Result, specs: dict[str, dict[str, Any]], title: str | None) -> str:
    import vl_convert

    figures = {}
    for name, spec in specs.items():
        # The page sets the headings, because text inside a chart cannot wrap on a phone.
        bare = {key: value for key, value in spec.items() if key != "title"} | {"padding": 4}
        image = base64.b64encode(vl_convert.vegalite_to_svg(bare, allowed_base_urls=[]).encode()).decode()
        remarks = spec["title"].get("subtitle", [])[name in ("gains", "lift") :]
        figures[name] = Figure(spec["title"]["text"], [_HOW_TO_READ[name], *remarks], bare, image)
    return _TEMPLATES.get_template("report.html").render(
        _content(View(result), most_rows=60),
        title=printable(title or "Gains and lift"),
        figures=figures,
        command=printable(result.record.command()),
        version=__version__,
        vega=vl_convert.javascript_bundle(),  # type: ignore[call-arg]
    )


def notebook_html(result: Result) -> str:
    return _TEMPLATES.get_template("notebook.html").render(_content(View(result), most_rows=20))


def _content(view: View, most_rows: int) -> dict[str, Any]:
    models, is_check = range(len(view.models)), view.result.checks is not None
    return {
        "models": view.models,
        "findings": [story.finding(view, model) for model in models],
        "details": [story.details(view, model) for model in models],
        "evaluated": story.evaluated(view),
        "bin_tables": [tables.bin_table(view, model, most_rows) for model in models],
        "segments": view.segment_count and (tables.segment_heading(view), tables.segment_table(view, most_rows)),
        "comparison": len(models) > 1 and (tables.model_heading(view), tables.model_table(view)),
        "check": is_check
        and {
            "passed": view.result.passed,
            "verdict": story.verdict(view),
            "failures": tables.failure_table(view, most_rows),
            "unjudged": story.unjudged(view),
        },
        "notes": view.result.notes,
    }
