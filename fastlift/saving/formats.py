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
from fastlift.rows.labels import canonical
from fastlift.saving.commit import Saved, read_results
from fastlift.tables.record import Check, Classes, Record, SegmentColumn, Series
from fastlift.tables.run import TABLES, Run
from fastlift.text import quoted
from fastlift.version import __version__

FORMAT_VERSION = 2
VERSIONS = {"format_version": FORMAT_VERSION, "fastlift_version": __version__}


def table_files(run: Run) -> dict[str, bytes]:
    return {f"{name}.parquet": as_parquet(table) for name in TABLES if (table := getattr(run, name)) is not None}


def as_parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="snappy")
    return buffer.getvalue()


def manifest_of(record: Record) -> Manifest:
    return {
        **VERSIONS,
        **{name: getattr(record, name) for name in ("as_of", "ran_at", "arguments", *_AS_THEY_ARE)},
        "options": asdict(record.options),
        "sources": record.sources,
        "outcomes": record.outcome_sources,
        "models": list(map(asdict, record.series)),
        "segment_columns": list(map(asdict, record.segment_columns)),
        "positive": record.label.wanted,
        "label": asdict(record.label),
        "treatment": asdict(record.treatment),
        "notes": [note.with_flags(record.options.names) for note in record.notes],
        "note_data": list(map(asdict, record.notes)),
        "check": record.check and {"baseline": record.check.baseline, **asdict(record.check.limits)},
    }


def read_run(folder: Folder, tables: Collection[str] = TABLES) -> tuple[Run, Saved]:
    """A table that is not asked for is left out; the gains table is then empty."""
    saved = read_results(folder, [f"{name}.parquet" for name in tables])
    version = saved.manifest["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise FastliftError(
            f"{quoted(folder.location)} was saved in format {version} by fastlift "
            f"{saved.manifest['fastlift_version']}, "
            f"but this version reads formats up to {FORMAT_VERSION}. Upgrade fastlift"
        )
    if saved.manifest.get("kind") == "trend":
        raise FastliftError(
            f"{quoted(folder.location)} holds a trend, not a run. Give the --out folder of a run or a check"
        )
    frames = {name.removesuffix(".parquet"): pl.read_parquet(content) for name, content in saved.files.items()}
    try:
        record = _record(_from_format_1(saved.manifest) if version == 1 else saved.manifest)
        return Run(record, **({} if "gains" in tables else {"gains": pl.DataFrame()}), **frames), saved
    except (KeyError, TypeError, AttributeError):
        raise FastliftError(f"{quoted(folder.path(MANIFEST))} is damaged. Restore it, or run again") from None


_AS_THEY_ARE = ("from_files", "has_outcomes", "rows")


def _record(saved: Manifest) -> Record:
    check = saved["check"]
    return Record(
        options=Options(**_with_tuples(saved["options"])),
        arguments=_with_tuples(saved["arguments"]),
        sources=tuple(saved["sources"]),
        outcome_sources=tuple(saved["outcomes"]),
        series=tuple(Series(**model) for model in saved["models"]),
        segment_columns=tuple(SegmentColumn(**column) for column in saved["segment_columns"]),
        label=Classes(**_with_tuples(saved["label"])),
        treatment=Classes(**_with_tuples(saved["treatment"])),
        notes=tuple(Note(**note) for note in saved["note_data"]),
        check=Check(check["baseline"], CheckLimits.parse(check)) if check else None,
        **{name: saved[name] for name in ("as_of", "ran_at", *_AS_THEY_ARE)},
    )


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def _from_format_1(old: Manifest) -> Manifest:
    """Its tables are read as they are. It had no date, and its notes were finished sentences."""
    options, has_outcomes = Options.parse(old["options"]), old["options"]["label"] is not None
    check = old["check"] and old["check"] | {"drift_only": not has_outcomes and old["check"]["min_lift"] is None}
    arguments = options.changed() | ({"outcomes": old["outcomes"]} if old["outcomes"] else {})
    if check:
        arguments = {"baseline": check["baseline"], **CheckLimits.parse(check).changed(), **arguments}
        arguments = {name: value for name, value in arguments.items() if name in flags_of("check")}
    others = [name for name in old["labels"] if name not in map(canonical, old["positive"])]
    # It listed every label, however rare, so they are named only if there is just the one.
    label = Classes(old["positive"], *((tuple(others), 0) if len(others) == 1 else ((), len(others))))
    notes = [Note("text", "$text", {"text": text}, is_warning="looks inverted" in text) for text in old["notes"]]
    return old | {
        "options": asdict(options),
        "arguments": arguments,
        "as_of": None,
        "ran_at": None,
        "has_outcomes": has_outcomes,
        "label": asdict(label),
        "treatment": {},
        "note_data": list(map(asdict, notes)),
        "check": check,
    }
