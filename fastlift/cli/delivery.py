"""Take a result to its folder and to stdout."""

import io
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from fastlift.cli.output import progress_bar, show, tell
from fastlift.errors import FastliftError
from fastlift.render.files import parse_formats, render_files
from fastlift.render.fonts import font_warning
from fastlift.render.terminal import as_json, as_text
from fastlift.render.view import View
from fastlift.results import store
from fastlift.results.result import Result, check_outside_baseline, load_with_manifest
from fastlift.selection.writing import write_csv
from fastlift.text import printable, quoted


def deliver(make: Callable[..., Result], given: dict[str, Any], default_out: str) -> Result:
    out, formats = store.local_folder(given.pop("out", default_out)), parse_formats(given.pop("report", None))
    title, form, quiet = given.pop("title", None), given.pop("format", "table"), given.pop("quiet", False)
    if form not in _FORMS:
        raise FastliftError(f'--format takes "table", "json" or "csv", not {quoted(form)}')
    # Refused now, not after a long scan.
    baseline = given.get("baseline") or given.get("cutoffs_from")
    check_outside_baseline(out, store.local_folder(baseline) if baseline else None)
    store.check_room(out, ["gains.parquet", "summary.parquet", *(["report.html"] if "html" in formats else [])])

    _import_charts_meanwhile()
    with progress_bar(quiet=quiet):
        result = make(given.pop("source"), **given)
    paths = result.save(out, report=formats, title=title)
    if not quiet:
        show(_FORMS[form](result) + (f"\n\n{_written(paths)}" if form == "table" else ""))
    for note in result.notes:
        tell(f"Note: {note}")
    _warn_of_fonts(result, formats)
    return result


def render_saved(folder: str, report: list[str], title: str | None, *, quiet: bool) -> None:
    path, formats = store.local_folder(folder), parse_formats(report)
    result, manifest = load_with_manifest(path)
    files = render_files(result, formats, title)
    store.add_files(path, manifest, files)
    if not quiet:
        show(_written([path / name for name in files]))
    _warn_of_fonts(result, formats)


def _import_charts_meanwhile() -> None:
    sys.setswitchinterval(1e-4)  # or the scan would wait 5 ms for Python's lock after every array operation
    threading.Thread(target=import_module, args=["altair"]).start()


def _written(paths: list[Path]) -> str:
    return printable(f"Wrote to {paths[0].parent}: {', '.join(path.name for path in paths)}")


def _warn_of_fonts(result: Result, formats: list[str]) -> None:
    if "png" in formats and (warning := font_warning(View(result))):
        tell(f"Note: {warning}")


def _as_csv(result: Result) -> str:
    buffer = io.BytesIO()
    write_csv(iter([result.gains if result.checks is None else result.checks]), buffer)
    return "\n".join(map(printable, buffer.getvalue().decode().rstrip("\n").split("\n")))


_FORMS: dict[str, Callable[[Result], str]] = {"table": as_text, "json": as_json, "csv": _as_csv}
