"""`fastlift.select`: the top rows, as a frame or a file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, overload

import numpy as np
import polars as pl

from fastlift.api.columns import with_source
from fastlift.api.result import Result, open_baseline
from fastlift.engines.inputs import Input, open_input
from fastlift.engines.local import LocalEngine
from fastlift.errors import FastliftError
from fastlift.filesystems.folders import Folder, open_file, open_folder
from fastlift.filesystems.manifest import MANIFEST, own_files
from fastlift.notes import Note
from fastlift.observations import NoneSelected, Observation, PooledCutoffApplied, PooledCutoffStandsIn
from fastlift.options import Location, Names, Options, Selection
from fastlift.ranking.groups import Groups
from fastlift.report.notes import as_notes
from fastlift.rows.columns import SourceColumns
from fastlift.rows.plan import RowPlan
from fastlift.selection.cut import find_cuts
from fastlift.selection.picker import Picker, with_rank_and_bin
from fastlift.selection.retyping import retyped
from fastlift.selection.writing import table_format, write_table
from fastlift.sources.listing import reaches
from fastlift.sources.opening import locations_of
from fastlift.sources.parquet import SELECTION_MARK
from fastlift.tables.baseline import Baseline
from fastlift.tables.observing import of_rows, some_segments
from fastlift.text import free_name, listed, quoted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame as SparkFrame


class _InSpark(Protocol):
    @property
    def sparkSession(self) -> Any: ...


@dataclass(frozen=True)
class Written:
    """What `select` put in its `out` file."""

    path: Path | str
    rows: int
    scored_rows: int
    note_data: tuple[Note, ...]

    @property
    def notes(self) -> list[str]:
        return [note.with_keywords() for note in self.note_data]


@overload
def select(source: Any = ..., *, out: Location, **options: Any) -> Written: ...
@overload
def select(source: _InSpark, *, out: None = ..., **options: Any) -> "SparkFrame": ...
@overload
def select(source: Any = ..., *, out: None = ..., **options: Any) -> pl.DataFrame: ...
def select(  # type: ignore[misc]
    source: Any = None,
    *,
    top: str | float | None = None,
    cutoff: float | None = None,
    out: Location | None = None,
    score: Any = None,
    by: Any = None,
    columns: Names = None,
    id: Any = None,
    cutoffs_from: Location | Result | None = None,
    rank: str = "within",
    ties: str = "split",
    bins: int | None = None,
    where: Names = None,
    missing: str = "drop",
    time_zone: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: Names = None,
    short_rows: str = "error",
    sheet: str | None = None,
) -> "Written | pl.DataFrame | SparkFrame":
    """The top rows, in rank order, with their `rank` and `bin`. No label is needed.

    Args:
        source: The scored rows, as for `run`.
        top: Take whole rows down to this depth, such as "10%" or "500rows". With `by`, of each segment.
        cutoff: Instead of `top`, take the rows that reach this score.
        out: A `.csv` or `.parquet` file, local or in a bucket, to stream the rows to.
        columns: The columns to return. Default: all.
        id: Break ties by a hash of this column or these, not of the whole row.
        cutoffs_from: An earlier run whose cut-off at `top` to apply.
        ties: "split" takes just enough of a tie at the boundary; "keep" takes it whole.
        score, by, rank, bins, where, missing, time_zone: As for `run`, with one score.
        separator, decimal, encoding, header, short_rows, sheet: How to read text, as for `run`.

    Returns:
        A Polars frame, or a Spark frame for a Spark source. With `out`, a `Written`.

    Raises:
        FastliftError: For bad input or options, or an `out` that is an input.
        OSError: If a disk, a server or the network fails.

    Example:
        >>> import fastlift
        >>> fastlift.select({"name": ["a", "b", "c", "d"], "score": [0.4, 0.9, 0.1, 0.7]}, top="50%")["name"].to_list()
        ['b', 'd']
    """
    keywords = with_source(dict(locals()))
    options, selection = Options.parse(keywords | {"cutoffs_from": None}), Selection.parse(keywords)
    if cutoffs_from is not None and selection.top is None:
        raise FastliftError("--cutoffs-from needs the depth whose saved cut-off to apply. Use --top, not --cutoff")
    baseline = None if cutoffs_from is None else open_baseline(cutoffs_from)[0]
    if baseline:
        options = replace(options, score=options.score or baseline.options.score, positive=baseline.options.positive)
        if baseline.run.record.outcome.series_per_model > 1:
            raise FastliftError(
                "The baseline has a cut-off per class. Give the class's own with --cutoff, and its column with --score"
            )
    if len(options.score) > 1:
        raise FastliftError(
            f"select ranks by one model. Give --score one of: {listed(list(map(quoted, options.score)))}"
        )
    with open_input(keywords["source"], options) as rows:
        return _select(rows, selection, baseline, None if out is None else _target(out, keywords["source"], rows))


def _select(
    rows: Input, selection: Selection, baseline: Baseline | None, target: tuple[Folder, str] | None
) -> "Written | pl.DataFrame | SparkFrame":
    known, schema = SourceColumns(rows.source), rows.source.schema
    names = list(
        dict.fromkeys(known.require(name, "--columns") for name in known.split(selection.columns, "--columns"))
    ) or list(schema)
    ids = [known.require(name, "--id") for name in known.split(rows.options.id, "--id")]
    added = {name: free_name(name, [own.casefold() for own in names], "fastlift_") for name in ("rank", "bin")}
    plan = RowPlan(rows.source, rows.options, has_outcomes=False)
    engine = rows.engine(plan, list(dict.fromkeys([*names, *ids])) if ids else list(schema))
    if target and not isinstance(engine, LocalEngine):
        raise FastliftError("A Spark source gives a Spark frame. Leave out `out`, and write that frame with Spark")
    picker, groups = find_cuts(engine, plan, selection, baseline, ids)
    if not isinstance(engine, LocalEngine):
        from fastlift.selection.on_spark import select_on_spark

        return select_on_spark(engine, picker, names, added)

    def frames() -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema={name: schema[name] for name in names} | dict.fromkeys(added.values(), pl.Int64))
        for ranked in picker.ranked(picker.candidates(engine.batches(np.fmin.reduce(picker.cutoffs)))):
            yield with_rank_and_bin(ranked, names, added)
        rows.source.check_unchanged()

    keeps_text = not rows.source.untyped or (target and table_format(target[1]) == "csv")
    selected = frames() if keeps_text else retyped(frames(), plan.numbers["score0"], ids)
    if target is None:
        return pl.concat(selected)
    write_table(selected, *target, mark=SELECTION_MARK)
    observations = [*rows.source.observations, *of_rows(groups), *_observations(picker, groups, baseline)]
    notes = as_notes(observations, plan.outcome)
    return Written(target[0].path(target[1]), int(picker.wanted.sum()), int(picker.sizes[0]), notes)


def _observations(picker: Picker, groups: Groups, baseline: Baseline | None) -> Iterator[Observation]:
    if baseline and not picker.is_pooled and len(new := np.flatnonzero(baseline.match_groups(groups)[1:] < 0)):
        yield PooledCutoffStandsIn(some_segments(groups, new))
    if baseline and baseline.options.by and not groups.plan.keys:
        yield PooledCutoffApplied()
    if not picker.wanted.any():
        yield NoneSelected()


def _target(out: Location, source: Any, rows: Input) -> tuple[Folder, str]:
    folder, name = open_file(out)
    table_format(name)
    path, exists = folder.path(name), name in folder.names()
    if (
        isinstance(path, Path)
        and exists
        and (path.is_dir() or any(f.modified and path.samefile(f.path) for f in rows.source.files))
    ):
        raise FastliftError(
            f"--out {quoted(path)} is an input or a folder, which select never overwrites. Choose another file"
        )
    if exists and isinstance(source, pl.LazyFrame):
        raise FastliftError(
            f"{quoted(path)} exists, and the lazy frame may be reading it. Remove it, or choose another"
        )
    if name in own_files(folder.read(MANIFEST)):
        raise FastliftError(f"--out {quoted(path)} belongs to saved results. Choose another file")
    for location in locations_of(source):
        is_stream = location == "-" or location.lower().startswith(("http://", "https://"))
        place = "" if is_stream else open_folder(os.fspath(location).removeprefix("file://")).resolved()
        if place and reaches(place.rstrip("/").split("/"), f"{folder.resolved().rstrip('/')}/{name}".split("/")):
            raise FastliftError(
                f"--out {quoted(path)} lies in the source {quoted(location)}, so the next run would read it as "
                "scored rows. Choose a place outside it"
            )
    folder.check_writable()
    return folder, name
