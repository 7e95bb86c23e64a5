"""`fastlift.select`: the top rows, as a frame or a file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fastlift.engines.inputs import Input, open_input
from fastlift.engines.local import LocalEngine
from fastlift.errors import FastliftError, source_changed
from fastlift.options import Folder, Names, Options, as_list
from fastlift.ranking.census import take_census
from fastlift.results.manifest import own_files
from fastlift.results.result import Result
from fastlift.results.store import local_folder
from fastlift.rows.columns import require_column, split_names
from fastlift.rows.plan import RowPlan
from fastlift.selection.cut import Rule, find_cuts
from fastlift.selection.picker import with_rank_and_bin
from fastlift.selection.retyping import retyped
from fastlift.selection.writing import table_format, write_table
from fastlift.sources.listing import reaches
from fastlift.sources.opening import locations_of
from fastlift.tables.frames import free_name
from fastlift.tables.notes import name_segments, row_notes
from fastlift.text import listed, quoted


@dataclass
class Written:
    """What `select` put in its `out` file."""

    path: Path
    rows: int
    scored_rows: int
    notes: list[str]


def select(
    source: Any,
    *,
    top: str | float | None = None,
    cutoff: float | None = None,
    cutoffs_from: Folder | Result | None = None,
    score: str | None = None,
    by: Names = None,
    rank: str = "within",
    ties: str = "split",
    bins: int | None = None,
    where: Names = None,
    missing: str = "drop",
    columns: Names = None,
    id: str | None = None,
    out: Folder | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Any:
    """The best rows, best first, with their `rank` and `bin`. No label is needed.

    Returns a Polars frame, or a Spark frame for a Spark source. With `out`, streams the rows to that CSV or
    Parquet file instead, and returns a `Written`.
    """
    options = Options.parse(locals() | {"cutoffs_from": None})
    rule, path = Rule.parse(top, cutoff, cutoffs_from), None if out is None else local_folder(out)
    if rule.baseline:
        saved = rule.baseline.options
        options = replace(options, score=options.score or saved.score, positive=saved.positive)
    if len(options.score) > 1:
        raise FastliftError(
            f"select ranks by one model. Give --score one of: {listed(list(map(quoted, options.score)))}"
        )
    with open_input(source, options) as rows:
        if path:
            _check_target(path, source, rows)
        return _select(rows, rule, columns, path)


def _select(rows: Input, rule: Rule, columns: Names, path: Path | None) -> Any:
    schema, options = rows.source.schema, rows.options
    names = split_names(as_list(columns), schema, "--columns") if columns else list(schema)
    names = list(dict.fromkeys(require_column(name, schema, "--columns") for name in names))
    id_column = require_column(options.id, schema, "--id") if options.id else None
    carried = list(dict.fromkeys([*names, id_column])) if id_column else list(schema)
    added = {name: free_name(name, [n.casefold() for n in names], "fastlift_") for name in ("rank", "bin")}
    plan = RowPlan(rows.source, options, labelled=False)
    engine = rows.engine(plan, carried)
    census = take_census(engine, plan, bins=1)
    picker = find_cuts(engine, census, rule, id_column)
    if not isinstance(engine, LocalEngine):
        if path:
            raise FastliftError("A Spark source gives a Spark frame. Leave out `out`, and write that frame with Spark")
        from fastlift.selection.on_spark import select_on_spark

        return select_on_spark(engine, picker, names, added)

    def frames() -> Iterator[pl.DataFrame]:
        missing_rows = picker.wanted.sum()
        empty = pl.DataFrame(schema={name: schema[name] for name in names} | dict.fromkeys(added.values(), pl.Int64))
        yield empty
        for ranked in picker.ranked(picker.candidates(engine.batches(np.fmin.reduce(picker.cutoffs)))):
            missing_rows -= ranked.height
            yield with_rank_and_bin(ranked, names, added)
        rows.source.check_unchanged()
        if missing_rows:
            raise source_changed()

    keeps_text = not rows.source.untyped or (path and table_format(path) == "csv")
    selected = frames() if keeps_text else retyped(frames(), plan.numbers["score0"], id_column)
    if path is None:
        return pl.concat(selected)
    write_table(selected, path)
    notes = [*rows.source.notes, *row_notes(census)]
    if rule.baseline and not picker.is_pooled and (is_new := rule.baseline.match_groups(census)[1:] < 0).any():
        notes.append(f"The baseline's pooled cut-off stands in for {name_segments(census, np.flatnonzero(is_new))}.")
    if rule.baseline and rule.baseline.options.by and not options.by:
        notes.append("The baseline's pooled cut-off is applied. For each segment's own, add --by.")
    if not picker.wanted.any():
        notes.append("No row is selected: none reaches the cut-off, or --top is less than one whole row.")
    return Written(path, int(picker.wanted.sum()), int(picker.sizes[0]), notes)


def _check_target(path: Path, source: Any, rows: Input) -> None:
    table_format(path)
    if path.exists() and any(file.modified and path.samefile(file.path) for file in rows.source.files):
        raise FastliftError(f"--out {quoted(path)} is an input, which select never overwrites. Choose another file")
    if path.exists() and isinstance(source, pl.LazyFrame):
        raise FastliftError(
            f"{quoted(path)} exists, and the lazy frame may be reading it. Remove it, or choose another"
        )
    if path.name in own_files(path.parent):
        raise FastliftError(f"--out {quoted(path)} belongs to saved results. Choose another file")
    for location in map(os.path.expanduser, locations_of(source)):
        if reaches(Path(location).resolve().parts, path.resolve().parts):
            raise FastliftError(
                f"--out {quoted(path)} lies in the source {quoted(location)}, so the next run would read it as "
                "scored rows. Choose a place outside it"
            )
