"""Take a result to its folder and to stdout."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from fastlift.api.result import Result, results_folder
from fastlift.cli.output import progress_bar, show, tell
from fastlift.filesystems.folders import Folder, open_folder
from fastlift.options import Delivery
from fastlift.report.building import document_of
from fastlift.report.document import Document, Room
from fastlift.report.view import View
from fastlift.report.writers import markdown, terminal
from fastlift.report.writers.files import SPEC_ROOM
from fastlift.report.writers.fonts import font_warning
from fastlift.saving import commit, formats
from fastlift.text import printable


def deliver(make: Callable[..., Result], given: dict[str, Any], default_out: str) -> Result:
    delivery, keywords = _parted(given)
    out = results_folder(delivery.out or default_out, given.get("baseline") or given.get("cutoffs_from"))
    _check_out(out, ["gains.parquet", "summary.parquet"], delivery)
    with progress_bar(quiet=delivery.quiet):
        result = make(keywords.pop("source"), **keywords)
    paths = result.save(delivery.out or default_out, report=delivery.report, title=delivery.title)
    table = result.gains if result.checks is None else result.checks
    _print(delivery, partial(document_of, result, title=delivery.title), table, partial(_as_json, result), paths)
    for note in result.record.notes:
        tell(f"{'Warning' if note.is_warning else 'Note'}: {note.with_flags(result.record.options.names)}")
    if result.checks is not None and not result.passed and (delivery.quiet or delivery.format == "csv"):
        tell(result.verdict)
    _warn_of_fonts(result, delivery)
    return result


def deliver_trend(given: dict[str, Any]) -> None:
    from fastlift.api.trending import trend, trend_folder
    from fastlift.report.trend import trend_document

    delivery, keywords = _parted(given)
    _check_out(trend_folder(out := delivery.out or "fastlift-trend"), ["trend.parquet"], delivery)
    found = trend(**keywords)
    paths = found.save(out, report=delivery.report, title=delivery.title)
    document = partial(trend_document, found, title=delivery.title)
    _print(
        delivery, document, found.table, lambda: _json({}, {"trend": found.table, "findings": found.findings}), paths
    )


def render_saved(given: dict[str, Any]) -> None:
    delivery, folder = Delivery.parse({"report": "html"} | given), open_folder(given["folder"][0])
    run, saved = formats.read_run(folder)
    result = Result.of(run).renamed(given.get("names"))
    files = result.rendered(list(delivery.report), delivery.title)
    commit.write_results(folder, saved.manifest, files, adds_to=saved)
    if not delivery.quiet:
        show(_written([folder.path(name) for name in files]))
    _warn_of_fonts(result, delivery)


def _parted(given: dict[str, Any]) -> tuple[Delivery, dict[str, Any]]:
    return Delivery.parse(given), {name: value for name, value in given.items() if name not in Delivery.flags()}


def _check_out(out: Folder, tables: list[str], delivery: Delivery) -> None:
    """Refused now, not after a long scan."""
    out.check_writable()
    commit.check_room(out, [*tables, *(f"report.{kind}" for kind in delivery.report)])


def _print(
    delivery: Delivery,
    document: Callable[[Room], Document],
    table: pl.DataFrame,
    as_json: Callable[[], str],
    paths: Sequence[Path | str],
) -> None:
    forms = {
        "table": lambda: f"{terminal.write(document(terminal.ROOM))}\n\n{_written(paths)}",
        "markdown": lambda: markdown.write(document(markdown.ROOM)),
        "csv": lambda: _as_csv(table),
        "json": as_json,
    }
    if not delivery.quiet:
        show(forms[delivery.format]())


def _written(paths: Sequence[Path | str]) -> str:
    places = [(path.as_posix() if isinstance(path, Path) else path).rpartition("/") for path in paths]
    return printable(f"Wrote to {places[0][0] or '.'}: {', '.join(name for _, _, name in places)}")


def _warn_of_fonts(result: Result, delivery: Delivery) -> None:
    if "png" in delivery.report:
        view = View(result, SPEC_ROOM)
        names = [
            *map(view.series_name, view.series),
            view.segment_title,
            *map(view.name, view.choices),
            *view.options.names,
        ]
        if warning := font_warning(names):
            tell(f"Note: {warning}")


def _as_csv(table: pl.DataFrame) -> str:
    from fastlift.selection.writing import write_csv

    buffer = io.BytesIO()
    write_csv(iter([table]), buffer)
    return "\n".join(map(printable, buffer.getvalue().decode().rstrip("\n").split("\n")))


def _as_json(result: Result) -> str:
    manifest = formats.manifest_of(result.record)
    head = {name: manifest[name] for name in ("sources", "as_of", "options", "positive", "rows", "notes")}
    if result.checks is None:
        tables = {
            name: getattr(result, name) for name in ("summary", "gains", "comparisons", "double_lift", "findings")
        }
        return _json(head, {name: table for name, table in tables.items() if table is not None})
    verdict = {"passed": result.passed, "outcome": result.outcome, "verdict": result.verdict}
    return _json(verdict | head, {"checks": result.checks, "summary": result.summary, "findings": result.findings})


def _json(values: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> str:
    """Strict JSON, so an infinite score is null."""
    members = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in values.items()]
    return "{" + ", ".join([*members, *(f'"{name}": {table.write_json()}' for name, table in tables.items())]) + "}"
