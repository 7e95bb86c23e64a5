"""A run as files, and back. Every format that was ever released still opens."""

import io
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import polars as pl

from fastlift.errors import FastliftError
from fastlift.filesystems.folders import Folder
from fastlift.filesystems.manifest import MANIFEST, Manifest
from fastlift.notes import Note
from fastlift.options import CheckLimits, Options, flags_of
from fastlift.options.analysis import DEFAULT_AT
from fastlift.rows.labels import canonical
from fastlift.saving.commit import Saved, read_results
from fastlift.tables.record import Check, Classes, Record, SegmentColumn, Series
from fastlift.tables.run import TABLES, Run
from fastlift.text import quoted
from fastlift.version import __version__

FORMAT_VERSION = 3
VERSIONS = {"format_version": FORMAT_VERSION, "fastlift_version": __version__}


def table_files(run: Run) -> dict[str, bytes]:
    """Return each table that a run has as the content of a Parquet file, by the file's name."""
    files = {}
    for name in TABLES:
        table = getattr(run, name)
        if table is not None:
            files[f"{name}.parquet"] = as_parquet(table)
    return files


def as_parquet(table: pl.DataFrame) -> bytes:
    """Return the content of the file in which a table of results is saved."""
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="snappy")
    return buffer.getvalue()


def manifest_of(record: Record) -> Manifest:
    """Return what `run.json` says about a run. `write_results` adds the list of files."""
    check = None
    if record.check:
        check = {"baseline": record.check.baseline, **asdict(record.check.limits)}
    return {
        **VERSIONS,
        "as_of": record.as_of,
        "ran_at": record.ran_at,
        "arguments": record.arguments,
        "from_files": record.from_files,
        "has_outcomes": record.has_outcomes,
        "rows": record.rows,
        "options": asdict(record.options),
        "sources": record.sources,
        "outcomes": record.outcome_sources,
        "models": [asdict(series) for series in record.series],
        "segment_columns": [asdict(column) for column in record.segment_columns],
        "positive": record.label.wanted,
        "label": asdict(record.label),
        "treatment": asdict(record.treatment),
        "notes": [note.with_flags(record.options.names) for note in record.notes],
        "note_data": [asdict(note) for note in record.notes],
        "check": check,
    }


def read_run(folder: Folder, tables: Collection[str] = TABLES) -> tuple[Run, Saved]:
    """Read the run that is saved in a folder, and return it with the files that it was read from.

    A table that is not among `tables` is left out. Every run has a gains table, so that one is empty instead.
    """
    saved = read_results(folder, [f"{name}.parquet" for name in tables])
    manifest = saved.manifest
    _check_is_readable_run(folder, manifest)
    frames = {name.removesuffix(".parquet"): pl.read_parquet(content) for name, content in saved.files.items()}
    if "gains" not in tables:
        frames["gains"] = pl.DataFrame()
    try:
        if manifest["format_version"] == 1:
            manifest = _from_format_1(manifest)
        if manifest["format_version"] <= 2:
            manifest = _from_format_2(manifest)
        return Run(_record_of(manifest), **frames), saved
    except (KeyError, TypeError, AttributeError):
        raise FastliftError(f"{quoted(folder.path(MANIFEST))} is damaged. Restore it, or run again") from None


def _check_is_readable_run(folder: Folder, manifest: Manifest) -> None:
    version = manifest["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise FastliftError(
            f"{quoted(folder.location)} was saved in format {version} by fastlift {manifest['fastlift_version']}, "
            f"but this version reads formats up to {FORMAT_VERSION}. Upgrade fastlift"
        )
    if manifest.get("kind") == "trend":
        raise FastliftError(
            f"{quoted(folder.location)} holds a trend, not a run. Give the --out folder of a run or a check"
        )


def _record_of(manifest: Manifest) -> Record:
    """Undo `manifest_of`."""
    check = manifest["check"]
    return Record(
        options=Options(**_with_tuples(manifest["options"])),
        arguments=_with_tuples(manifest["arguments"]),
        sources=tuple(manifest["sources"]),
        outcome_sources=tuple(manifest["outcomes"]),
        series=tuple(Series(**series) for series in manifest["models"]),
        segment_columns=tuple(SegmentColumn(**column) for column in manifest["segment_columns"]),
        label=Classes(**_with_tuples(manifest["label"])),
        treatment=Classes(**_with_tuples(manifest["treatment"])),
        notes=tuple(Note(**note) for note in manifest["note_data"]),
        check=Check(check["baseline"], CheckLimits.parse(check)) if check else None,
        as_of=manifest["as_of"],
        ran_at=manifest["ran_at"],
        from_files=manifest["from_files"],
        has_outcomes=manifest["has_outcomes"],
        rows=manifest["rows"],
    )


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    """Restore the tuples that JSON turned into lists."""
    return {name: tuple(saved) if isinstance(saved, list) else saved for name, saved in fields.items()}


def _from_format_2(old: Manifest) -> Manifest:
    """Bring a manifest of format 2 up to date. It saved the default of `--at` as if it had been typed."""
    if old["options"]["at"] != DEFAULT_AT or "at" in old["arguments"]:
        return old
    return old | {"options": old["options"] | {"at": None}}


def _from_format_1(old: Manifest) -> Manifest:
    """Bring a manifest of format 1 up to format 2. That format's tables are read as they are.

    It had no date, and its notes were finished sentences.
    """
    options = Options.parse(old["options"])
    has_outcomes = old["options"]["label"] is not None
    check = old["check"]
    if check:
        is_drift_only = not has_outcomes and check["min_lift"] is None
        check = check | {"drift_only": is_drift_only}
    notes = [Note("text", "$text", {"text": text}, is_warning="looks inverted" in text) for text in old["notes"]]
    return old | {
        "options": asdict(options),
        "arguments": _format_1_arguments(options, old["outcomes"], check),
        "as_of": None,
        "ran_at": None,
        "has_outcomes": has_outcomes,
        "label": asdict(_format_1_label(old)),
        "treatment": {},
        "note_data": [asdict(note) for note in notes],
        "check": check,
    }


def _format_1_arguments(options: Options, outcome_sources: list[str], check: dict[str, Any] | None) -> dict[str, Any]:
    """Work out the keywords that make the results again, which format 1 did not save."""
    arguments = options.changed()
    if options.at == DEFAULT_AT:
        del arguments["at"]
    if outcome_sources:
        arguments = arguments | {"outcomes": outcome_sources}
    if not check:
        return arguments
    arguments = {"baseline": check["baseline"], **CheckLimits.parse(check).changed(), **arguments}
    return {name: setting for name, setting in arguments.items() if name in flags_of("check")}


def _format_1_label(old: Manifest) -> Classes:
    """Format 1 listed every label, however rare, so the other labels are named only if there is just the one."""
    positives = old["positive"]
    others = [label for label in old["labels"] if label not in map(canonical, positives)]
    if len(others) == 1:
        return Classes(wanted=positives, others=tuple(others))
    return Classes(wanted=positives, rare_others=len(others))
