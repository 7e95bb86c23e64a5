"""The files that are rendered from a result: chart specs, images and the report."""

import json
from collections.abc import Collection

from fastlift.errors import FastliftError
from fastlift.options import Names, split_commas
from fastlift.render.view import View
from fastlift.results.result import Result
from fastlift.text import quoted


def parse_formats(report: Names) -> list[str]:
    formats = list(dict.fromkeys(name.lower() for name in split_commas(report))) if report else []
    if unknown := [name for name in formats if name not in ("html", "png", "svg")]:
        raise FastliftError(f"--report takes html, png and svg, not {quoted(unknown[0])}")
    return formats


def render_files(result: Result, formats: Collection[str], title: str | None) -> dict[str, bytes]:
    from fastlift.render.charts import all_specs

    specs, files = all_specs(View(result)), {}
    for name, spec in specs.items():
        if "vl.json" in formats:
            files[f"{name}.vl.json"] = spec_as_json(spec).encode()
        if "png" in formats or "svg" in formats:
            import vl_convert

            if "png" in formats:
                files[f"{name}.png"] = vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
            if "svg" in formats:
                files[f"{name}.svg"] = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
    if "html" in formats:
        from fastlift.render.report import report_html

        files["report.html"] = report_html(result, specs, title).encode(errors="replace")
    return files


def spec_as_json(spec: object) -> str:
    """With "<" escaped, a spec can be pasted into a script element whatever its names hold."""
    return json.dumps(spec, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
