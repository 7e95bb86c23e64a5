"""`fastlift.select`: the top rows, as a frame or a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, overload

import numpy as np
import polars as pl

from fastlift.api.columns import with_source
from fastlift.api.result import Result, open_baseline
from fastlift.engines.inputs import Input, open_input
from fastlift.engines.local import LocalEngine
from fastlift.errors import FastliftError
from fastlift.notes import Note
from fastlift.observations import NoneSelected, Observation, PooledCutoffApplied, PooledCutoffStandsIn
from fastlift.options import Location, Names, Options, Selection
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.report.notes import as_notes
from fastlift.rows.columns import SourceColumns
from fastlift.rows.plan import RowPlan
from fastlift.selection.cut import find_cuts
from fastlift.selection.destination import Destination, open_destination
from fastlift.selection.picker import Picker, with_rank_and_bin
from fastlift.selection.retyping import retyped
from fastlift.selection.writing import write_table
from fastlift.sources.parquet import SELECTION_MARK
from fastlift.sources.source import Source
from fastlift.tables.baseline import Baseline
from fastlift.tables.observing import of_rows, some_segments
from fastlift.text import free_name, listed, quoted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame as SparkFrame


class _InSpark(Protocol):
    """Lets a type checker recognise a Spark frame, whether or not PySpark is installed."""

    @property
    def sparkSession(self) -> Any: ...


@dataclass(frozen=True)
class Written:
    """What `select` put in its `out` file.

    Attributes:
        path: The file's path, or its URL in a bucket.
        rows: How many rows were written.
        scored_rows: How many rows they were selected from.
        note_data: The `notes`, before they are put into words.
    """

    path: Path | str
    rows: int
    scored_rows: int
    note_data: tuple[Note, ...]

    @property
    def notes(self) -> list[str]:
        """The rows left out, and anything that looks like a mistake."""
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
    keywords = with_source(dict(locals()))  # this comes first, while the arguments are the only local names
    options = Options.parse(keywords | {"cutoffs_from": None})
    selection = Selection.parse(keywords)
    baseline = None
    if cutoffs_from is not None:
        baseline = _open_usable_baseline(cutoffs_from, selection)
        options = replace(options, score=options.score or baseline.options.score, positive=baseline.options.positive)
    if len(options.score) > 1:
        scores = listed([quoted(name) for name in options.score])
        raise FastliftError(f"select ranks by one model. Give --score one of: {scores}")

    with open_input(keywords["source"], options) as rows:
        destination = None
        if out is not None:
            destination = open_destination(out, keywords["source"], rows.source.files)
        return _select(rows, selection, baseline, destination)


class _Columns(NamedTuple):
    """The columns that a selection deals with."""

    chosen: list[str]  # those of the source that the user gets
    ids: list[str]  # those that break ties
    added: dict[str, str]  # for "rank" and "bin", a final name that no chosen column has
    carried: list[str]  # those that the scan must keep with each row


def _open_usable_baseline(saved: Location | Result, selection: Selection) -> Baseline:
    if selection.top is None:
        raise FastliftError("--cutoffs-from needs the depth whose saved cut-off to apply. Use --top, not --cutoff")
    baseline, _ = open_baseline(saved)
    if baseline.run.record.outcome.series_per_model > 1:
        raise FastliftError(
            "The baseline has a cut-off per class. Give the class's own with --cutoff, and its column with --score"
        )
    return baseline


def _select(
    rows: Input, selection: Selection, baseline: Baseline | None, destination: Destination | None
) -> "Written | pl.DataFrame | SparkFrame":
    """Find the cuts, scan again for the rows above them, and return or write those."""
    columns = _resolve_columns(rows, selection)
    plan = RowPlan(rows.source, rows.options, has_outcomes=False)
    engine = rows.engine(plan, columns.carried)
    if destination and not isinstance(engine, LocalEngine):
        raise FastliftError("A Spark source gives a Spark frame. Leave out `out`, and write that frame with Spark")
    picker, groups = find_cuts(engine, plan, selection, baseline, columns.ids)
    if not isinstance(engine, LocalEngine):
        from fastlift.selection.on_spark import select_on_spark

        return select_on_spark(engine, picker, columns.chosen, columns.added)

    selected = _selected_frames(rows.source, engine, picker, columns)
    is_for_csv = destination is not None and destination.format == "csv"
    if rows.source.untyped and not is_for_csv:  # from text to text, values are copied as they were written
        (score_name,) = plan.score_names
        selected = retyped(selected, plan.numbers[score_name], kept_as_text=columns.ids)
    if destination is None:
        return pl.concat(selected)

    write_table(selected, destination.folder, destination.name, mark=SELECTION_MARK)
    observations = [*rows.source.observations, *of_rows(groups), *_observations(picker, groups, baseline)]
    return Written(
        path=destination.path,
        rows=int(picker.wanted.sum()),
        scored_rows=int(picker.sizes[POOLED]),
        note_data=as_notes(observations, plan.outcome),
    )


def _resolve_columns(rows: Input, selection: Selection) -> _Columns:
    known = SourceColumns(rows.source)
    every_column = list(rows.source.schema)
    asked_for = [known.require(name, "--columns") for name in known.split(selection.columns, "--columns")]
    chosen = list(dict.fromkeys(asked_for)) if asked_for else every_column
    ids = [known.require(name, "--id") for name in known.split(rows.options.id, "--id")]

    taken = [name.casefold() for name in chosen]
    added = {name: free_name(name, taken, "fastlift_") for name in ("rank", "bin")}
    # Without an id, a hash of the whole row breaks ties, so every column is needed.
    carried = list(dict.fromkeys([*chosen, *ids])) if ids else every_column
    return _Columns(chosen, ids, added, carried)


def _selected_frames(source: Source, engine: LocalEngine, picker: Picker, columns: _Columns) -> Iterator[pl.DataFrame]:
    """Yield the selected rows in rank order. An empty frame comes first, so that even no rows have columns."""
    schema = {name: source.schema[name] for name in columns.chosen}
    yield pl.DataFrame(schema=schema | dict.fromkeys(columns.added.values(), pl.Int64))

    lowest_cutoff = np.fmin.reduce(picker.cutoffs)
    candidates = picker.candidates(engine.batches(lowest_cutoff))
    for ranked in picker.ranked(candidates):
        yield with_rank_and_bin(ranked, columns.chosen, columns.added)
    source.check_unchanged()


def _observations(picker: Picker, groups: Groups, baseline: Baseline | None) -> Iterator[Observation]:
    """Yield what the user should know about where the cut-offs came from, and about an empty selection."""
    if baseline and not picker.is_pooled:
        match_of_segment = baseline.match_groups(groups)[POOLED + 1 :]
        new_segments = np.flatnonzero(match_of_segment < 0)
        if len(new_segments):
            yield PooledCutoffStandsIn(some_segments(groups, new_segments))
    if baseline and baseline.options.by and not groups.plan.keys:
        yield PooledCutoffApplied()
    if not picker.wanted.any():
        yield NoneSelected()
