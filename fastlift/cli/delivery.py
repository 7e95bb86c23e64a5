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
from fastlift.report.document import DisplayLimits, Document
from fastlift.report.view import View
from fastlift.report.writers import markdown, terminal
from fastlift.report.writers.files import SPEC_LIMITS
from fastlift.report.writers.fonts import font_warning
from fastlift.saving import commit, formats
from fastlift.text import printable

# What `--format json` prints of a result's manifest, and of its tables.
_JSON_MANIFEST_KEYS = ("sources", "as_of", "options", "positive", "rows", "notes")
_JSON_RUN_TABLES = ("summary", "gains", "comparisons", "double_lift", "findings")


def deliver(evaluate: Callable[..., Result], given: dict[str, Any], default_out: str) -> Result:
    """Make a run's or a check's result, save it, and print it with its notes.

    Args:
        evaluate: `fastlift.run` or `fastlift.check`.
        given: The command's options, by keyword.
        default_out: The folder to write to, unless `--out` names one.
    """
    delivery = Delivery.parse(given)
    keywords = _library_keywords(given)
    out = delivery.out or default_out
    baseline = given.get("baseline") or given.get("cutoffs_from")
    _check_out(results_folder(out, baseline), ["gains.parquet", "summary.parquet"], delivery)

    with progress_bar(quiet=delivery.quiet):
        result = evaluate(keywords.pop("source"), **keywords)
    paths = result.save(out, report=delivery.report, title=delivery.title)

    _print(
        delivery,
        make_document=partial(document_of, result, title=delivery.title),
        csv_table=result.gains if result.checks is None else result.checks,
        make_json=partial(_result_as_json, result),
        paths=paths,
    )
    _tell_notes(result)
    stdout_lacks_verdict = delivery.quiet or delivery.format == "csv"
    if result.checks is not None and not result.passed and stdout_lacks_verdict:
        tell(result.verdict)
    _warn_of_fonts(result, delivery)
    return result


def deliver_trend(given: dict[str, Any]) -> None:
    """Make a trend from saved results, save it and print it. `given` holds the command's options, by keyword."""
    from fastlift.api.trending import trend, trend_folder
    from fastlift.report.trend import trend_document

    delivery = Delivery.parse(given)
    out = delivery.out or "fastlift-trend"
    _check_out(trend_folder(out), ["trend.parquet"], delivery)

    history = trend(**_library_keywords(given))
    paths = history.save(out, report=delivery.report, title=delivery.title)

    _print(
        delivery,
        make_document=partial(trend_document, history, title=delivery.title),
        csv_table=history.table,
        make_json=lambda: _json_object({}, {"trend": history.table, "findings": history.findings}),
        paths=paths,
    )


def render_saved(given: dict[str, Any]) -> None:
    """Add reports to a folder of saved results. `given` holds the command's options, by keyword."""
    delivery = Delivery.parse({"report": "html"} | given)
    (location,) = given["folder"]
    folder = open_folder(location)
    run, saved = formats.read_run(folder)
    result = Result.of(run).renamed(given.get("names"))
    files = result.rendered(list(delivery.report), delivery.title)
    commit.write_results(folder, saved.manifest, files, adds_to=saved)
    if not delivery.quiet:
        show(_written_line([folder.path(name) for name in files]))
    _warn_of_fonts(result, delivery)


def _library_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that only the command line has."""
    delivery_flags = Delivery.flags()
    return {name: typed for name, typed in given.items() if name not in delivery_flags}


def _check_out(out: Folder, table_files: list[str], delivery: Delivery) -> None:
    """Refuse an unusable `--out` now, not after a long scan."""
    out.check_writable()
    report_files = [f"report.{extension}" for extension in delivery.report]
    commit.refuse_replacing_user_files(out, table_files + report_files)


def _print(
    delivery: Delivery,
    *,
    make_document: Callable[[DisplayLimits], Document],
    csv_table: pl.DataFrame,
    make_json: Callable[[], str],
    paths: Sequence[Path | str],
) -> None:
    """Print a result as `--format` asks. Only that form of it is built."""
    if delivery.quiet:
        return
    if delivery.format == "table":
        report = terminal.write(make_document(terminal.LIMITS))
        show(f"{report}\n\n{_written_line(paths)}")
    elif delivery.format == "markdown":
        show(markdown.write(make_document(markdown.LIMITS)))
    elif delivery.format == "csv":
        show(_as_csv(csv_table))
    else:
        show(make_json())


def _written_line(paths: Sequence[Path | str]) -> str:
    """Say which files were written. They are all in one folder."""
    locations = [path.as_posix() if isinstance(path, Path) else path for path in paths]
    folder, _, _ = locations[0].rpartition("/")
    names = [location.split("/")[-1] for location in locations]
    return printable(f"Wrote to {folder or '.'}: {', '.join(names)}")


def _tell_notes(result: Result) -> None:
    for note in result.record.notes:
        heading = "Warning" if note.is_warning else "Note"
        tell(f"{heading}: {note.with_flags(result.record.options.names)}")


def _warn_of_fonts(result: Result, delivery: Delivery) -> None:
    """Add a note if the PNG charts hold names that no font here can draw."""
    if "png" not in delivery.report:
        return
    view = View(result, SPEC_LIMITS)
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
    lines = buffer.getvalue().decode().rstrip("\n").split("\n")
    return "\n".join(map(printable, lines))


def _result_as_json(result: Result) -> str:
    manifest = formats.manifest_of(result.record)
    description = {key: manifest[key] for key in _JSON_MANIFEST_KEYS}
    if result.checks is not None:
        verdict = {"passed": result.passed, "outcome": result.outcome, "verdict": result.verdict}
        check_tables = {"checks": result.checks, "summary": result.summary, "findings": result.findings}
        return _json_object(verdict | description, check_tables)
    run_tables = {}
    for name in _JSON_RUN_TABLES:
        table = getattr(result, name)
        if table is not None:
            run_tables[name] = table
    return _json_object(description, run_tables)


def _json_object(plain_values: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> str:
    """Write one object of plain values and then tables. It is strict JSON, so an infinite score is null."""
    members = [f"{json.dumps(name)}: {json.dumps(plain)}" for name, plain in plain_values.items()]
    members += [f'"{name}": {table.write_json()}' for name, table in tables.items()]
    return "{" + ", ".join(members) + "}"
