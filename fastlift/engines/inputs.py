"""Open a run's rows, wherever they are, together with the engine that can scan them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from fastlift import limits
from fastlift.engines.engine import Engine
from fastlift.engines.local import LocalEngine, is_set_aside
from fastlift.engines.matches import Matching
from fastlift.engines.spill import Spill
from fastlift.errors import FastliftError, import_extra
from fastlift.forks import refuse_forked_child
from fastlift.options import Options
from fastlift.rows.joining import Join, OutcomeTable
from fastlift.rows.plan import RowPlan
from fastlift.sources.opening import open_source
from fastlift.sources.source import Source

MakeEngine = Callable[[RowPlan, list[str]], Engine]  # is given a plan, and the columns to carry along

_LEAST_CHUNK_ROWS = 1000


@dataclass(frozen=True)
class Input:
    """The scored rows, with their outcomes joined on if those come from another table."""

    source: Source
    options: Options  # joining outcomes settles the label
    engine: MakeEngine
    matching: Matching | None = None  # only if outcomes were joined
    is_read_once: bool = False  # each engine reads the source once, and sets its rows aside for the scans


@contextmanager
def open_input(
    source: Any, options: Options, outcomes: Any = None, spark: str | None = None, *, may_rename: bool = False
) -> Iterator[Input]:
    """Open the rows for the length of a `with` block. At its end, a file that has changed meanwhile is an error.

    Args:
        source: The scored rows, in any form that the public functions take.
        outcomes: A second table to join to them by `options.id`.
        spark: The Spark master whose executors are to read the files.
        may_rename: The label's name comes from a baseline, so today's outcomes may call it something else.
    """
    refuse_forked_child()
    if outcomes is None and (options.unmatched != "missing" or options.repeated_ids != "error"):
        raise FastliftError("--unmatched and --repeated-ids are about a join. Add --outcomes SOURCE --id COL")
    if is_spark_frame(source):
        from fastlift.engines.spark.frames import SparkFrame

        frame = SparkFrame(source, options, outcomes, may_rename=may_rename)
        yield Input(frame.source, frame.options, frame.engine, frame.matching)
        return
    if is_spark_frame(outcomes):
        raise FastliftError("The outcomes are a Spark frame, but the scores are not. Read both with Spark")

    rows = open_source(source, options)
    matching = None
    if outcomes is not None:
        rows, matching = _join(rows, open_source(outcomes, options), options, may_rename=may_rename)
        options = matching.join.options

    # Each array operation hands Python's lock over, so fewer and larger batches are cheaper.
    chunk_rows = max(limits.BATCH_ROWS, _LEAST_CHUNK_ROWS)
    with Spill() as spill, pl.Config(streaming_chunk_size=chunk_rows):
        make_engine = _choose_engine(rows, spill, spark)
        try:
            yield Input(rows, options, make_engine, matching, is_read_once=not spark and is_set_aside(rows))
        except FastliftError:
            rows.check_unchanged()  # if a file has changed, that is the real cause
            raise
        rows.check_unchanged()


def is_spark_frame(source: Any) -> bool:
    """Tell by the name of its module, so that PySpark need not be imported."""
    return type(source).__module__.startswith("pyspark.sql")


def _join(scores: Source, outcomes: Source, options: Options, *, may_rename: bool) -> tuple[Source, Matching]:
    join = Join.resolve(scores, outcomes, options, may_rename=may_rename)
    table = OutcomeTable(outcomes, join)
    matching = Matching(join, table.count, lambda: table.near_miss(scores.batches(join.scores_id)))
    return table.joined_to(scores), matching


def _choose_engine(rows: Source, spill: Spill, spark: str | None) -> MakeEngine:
    if not spark:
        return partial(LocalEngine, rows, spill)
    import_extra("pyspark", "spark", "--spark")
    from fastlift.engines.spark.files import open_files

    return open_files(rows, spark)
