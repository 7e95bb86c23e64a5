"""Open a run's rows, wherever they are, together with the engine that can scan them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from fastlift import limits
from fastlift.engines.engine import Engine
from fastlift.engines.local import LocalEngine
from fastlift.engines.matches import Matching
from fastlift.engines.spill import Spill
from fastlift.errors import FastliftError, import_extra
from fastlift.forks import refuse_forked_child
from fastlift.options import Options
from fastlift.rows.joining import Join, Outcomes
from fastlift.rows.plan import RowPlan
from fastlift.sources.opening import open_source
from fastlift.sources.source import Source


@dataclass(frozen=True)
class Input:
    source: Source
    options: Options  # joining outcomes settles the label
    engine: Callable[[RowPlan, list[str]], Engine]  # given a plan, and the columns to carry along
    matching: Matching | None = None


@contextmanager
def open_input(
    source: Any, options: Options, outcomes: Any = None, spark: str | None = None, *, may_rename: bool = False
) -> Iterator[Input]:
    """`may_rename` is `Join`'s."""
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
    rows, matching = open_source(source, options), None
    if outcomes is not None:
        scores, labels = rows, open_source(outcomes, options)
        table = Outcomes(labels, join := Join.resolve(scores, labels, options, may_rename=may_rename))
        matching = Matching(join, table.count, lambda: table.near_miss(scores.batches(join.scores_id)))
        rows, options = table.joined_to(scores), join.options
    # Each array operation hands Python's lock over, so fewer and larger batches are cheaper.
    with Spill() as spill, pl.Config(streaming_chunk_size=max(limits.BATCH_ROWS, 1000)):
        engine: Callable[[RowPlan, list[str]], Engine] = partial(LocalEngine, rows, spill)
        if spark:
            import_extra("pyspark", "spark", "--spark")
            from fastlift.engines.spark.files import open_files

            engine = open_files(rows, spark)
        try:
            yield Input(rows, options, engine, matching)
        except FastliftError:
            rows.check_unchanged()
            raise
        rows.check_unchanged()


def is_spark_frame(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.sql")
