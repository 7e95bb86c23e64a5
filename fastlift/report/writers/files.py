"""The files that are rendered from a document: reports, chart specs and images."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from fastlift.report.document import DisplayLimits, Document, Figure
from fastlift.report.writers import html, images, markdown, workbook

SPEC_LIMITS = DisplayLimits(bins=0, segments=0, choices=60)  # for charts that stand alone, with no tables


class _ReportWriter(NamedTuple):
    limits: DisplayLimits
    write: Callable[[Document], str | bytes]


# Both are by the format's name, which is also the extension of its files.
_REPORT_WRITERS = {
    "html": _ReportWriter(html.LIMITS, html.write),
    "xlsx": _ReportWriter(workbook.LIMITS, workbook.write),
    "md": _ReportWriter(markdown.LIMITS, lambda document: markdown.write(document) + "\n"),
}
_CHART_WRITERS = {"vl.json": images.as_json, "png": images.as_png, "svg": images.as_svg}


def render_files(
    formats: Collection[str], document: Callable[[DisplayLimits], Document], figures: Callable[[], Iterable[Figure]]
) -> dict[str, bytes]:
    """Render the charts and reports in some formats, and return each file's content by its name.

    Args:
        document: Makes the document, within the limits of a writer.
        figures: Draws the charts. It is called only if one of the formats is a chart's.
    """
    files: dict[str, bytes] = {}
    chart_formats = [extension for extension in _CHART_WRITERS if extension in formats]
    if chart_formats:
        for figure in figures():
            for extension in chart_formats:
                files[f"{figure.name}.{extension}"] = _CHART_WRITERS[extension](figure.spec)
    for extension, writer in _REPORT_WRITERS.items():
        if extension in formats:
            content = writer.write(document(writer.limits))
            files[f"report.{extension}"] = content.encode(errors="replace") if isinstance(content, str) else content
    return files
