"""`--spark MASTER`: each task reads some of the source's files itself, exactly as a local run would."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from pyspark.sql import SparkSession

from fastlift import limits
from fastlift.engines.engine import EngineMaker
from fastlift.engines.local import stream
from fastlift.engines.spark.engine import Batches, SparkEngine
from fastlift.errors import FastliftError
from fastlift.rows.plan import RowPlan
from fastlift.sources.source import Source, first_line
from fastlift.text import quoted

_BYTES_PER_ROW = 20  # a guess, which tunes only speed
_SAMPLED_PIECES = 16


def open_files(source: Source, master: str) -> EngineMaker:
    builder = SparkSession.builder.appName("fastlift").config("spark.ui.showConsoleProgress", "false")
    try:
        session = (builder.remote(master) if master.startswith("sc://") else builder.master(master)).getOrCreate()
    except Exception as error:  # Py4J, gRPC and PySpark each have their own
        cause = str(getattr(error, "java_exception", error))
        raise FastliftError(
            f"Cannot start Spark on {quoted(master)}: {first_line(Exception(cause))}. "
            "Check --spark, and that Java 17 or later is installed"
        ) from None

    def make_engine(plan: RowPlan, _: list[str]) -> SparkEngine:
        queries = [plan.query(piece.scan(plan.columns)) for piece in source.pieces()]
        size = sum(file.size for file in source.files)
        tasks = min(len(queries), 8 + size // limits.PIECE_BYTES)
        survey = source.rows or size // _BYTES_PER_ROW, _sample(plan, queries)
        numbers = session.range(len(queries), numPartitions=tasks)
        return SparkEngine(numbers, partial(_read, plan, [query.serialize() for query in queries]), lambda: survey)

    return make_engine


def _sample(plan: RowPlan, queries: list[pl.LazyFrame]) -> pl.DataFrame:
    sampled = queries[:: 1 + len(queries) // _SAMPLED_PIECES]
    heads = [query.select(plan.score_names).head(1 + limits.SAMPLE_ROWS // len(sampled)) for query in sampled]
    return plan.parse_numbers(pl.concat(heads).collect())


def _read(plan: RowPlan, queries: list[bytes], batches: Batches) -> Iterator[pl.DataFrame]:
    for batch in batches:
        for number in batch["id"].to_pylist():
            yield from (plan.clean(rows) for rows in stream(pl.LazyFrame.deserialize(queries[number])) if rows.height)
