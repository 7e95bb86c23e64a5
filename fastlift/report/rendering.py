"""A run in each form that `Result` offers. It is imported on first use, since many programs want only the tables."""

from collections.abc import Collection
from functools import partial

from fastlift.report import charts
from fastlift.report.building import document_of
from fastlift.report.document import Spec
from fastlift.report.story.check import check_headline
from fastlift.report.view import View
from fastlift.report.writers import html, terminal
from fastlift.report.writers.files import SPEC_LIMITS, render_files
from fastlift.tables.run import Run


def as_text(run: Run) -> str:
    """Write the report as a terminal shows it."""
    return terminal.write(document_of(run, terminal.LIMITS))


def as_fragment(run: Run) -> str:
    """Write the headline and the tables as HTML that can be put inside another page."""
    return html.write_fragment(document_of(run, html.FRAGMENT_LIMITS))


def for_notebook(run: Run) -> str:
    """Write the same HTML as `as_fragment`, with the first two charts as images."""
    return html.write_fragment(document_of(run, html.NOTEBOOK_LIMITS), pictures=2)


def as_files(run: Run, kinds: Collection[str], title: str | None) -> dict[str, bytes]:
    """Render the reports and charts in some formats, such as "html" and "png". Returns each file by its name."""
    document = partial(document_of, run, title=title)
    return render_files(kinds, document, lambda: charts.figures(View(run, SPEC_LIMITS)).values())


def chart_spec(run: Run, name: str) -> Spec:
    """Return the Vega-Lite spec of one of the charts."""
    return charts.figure(View(run, SPEC_LIMITS), name).spec


def check_verdict(run: Run) -> str:
    """Say whether a check passed, and why not if it did not."""
    return check_headline(View(run, terminal.LIMITS))
