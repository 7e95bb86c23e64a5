"""`--spark MASTER`: each task reads some of the source's files itself, exactly as a local run would."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
from pyspark.sql import SparkSession

from fastlift import limits
from fastlift.engines.spark.engine import Batches, SparkEngine
from fastlift.engines.streaming import stream
from fastlift.errors import FastliftError
from fastlift.rows.plan import RowPlan
from fastlift.sources.source import Source
from fastlift.text import first_line, quoted

_BYTES_PER_ROW = 20  # a guess, which tunes only speed
_SAMPLED_PIECES = 16
_LEAST_TASKS = 8  # if there are that many pieces


def open_files(source: Source, master: str) -> Callable[[RowPlan, list[str]], SparkEngine]:
    """Start or join a Spark session, and return the function that makes an engine for the source's files."""
    session = _start_session(master)
    if any(file.copy for file in source.files):
        raise FastliftError("Spark's executors cannot read a pipe or a download. Save it as a file, or remove --spark")

    def make_engine(plan: RowPlan, _carried: list[str]) -> SparkEngine:
        pieces = list(source.pieces())
        total_bytes = sum(file.size for file in source.files)
        row_count = source.rows or total_bytes // _BYTES_PER_ROW
        sample = _sample(plan, pieces)
        # The Spark frame holds only the pieces' numbers.
        tasks = min(len(pieces), _LEAST_TASKS + total_bytes // limits.PIECE_BYTES)
        piece_numbers = session.range(len(pieces), numPartitions=tasks)
        return SparkEngine(piece_numbers, partial(_read_pieces, plan, pieces), lambda: (row_count, sample))

    return make_engine


def _start_session(master: str) -> SparkSession:
    builder = SparkSession.builder.appName("fastlift").config("spark.ui.showConsoleProgress", "false")
    try:
        if master.startswith("sc://"):  # Spark Connect
            return builder.remote(master).getOrCreate()
        return builder.master(master).getOrCreate()
    except Exception as error:  # Py4J, gRPC and PySpark each have their own
        cause = str(getattr(error, "java_exception", error))
        raise FastliftError(
            f"Cannot start Spark on {quoted(master)}: {first_line(cause)}. "
            "Check --spark, and that Java 17 or later is installed"
        ) from None


def _sample(plan: RowPlan, pieces: list[Source]) -> pl.DataFrame:
    """The first rows of some evenly spaced pieces."""
    stride = 1 + len(pieces) // _SAMPLED_PIECES
    sampled_pieces = pieces[::stride]
    rows_per_piece = 1 + limits.SAMPLE_ROWS // len(sampled_pieces)
    heads = pl.concat([piece.head(plan.columns, rows_per_piece) for piece in sampled_pieces])
    return plan.clean(plan.query(heads.lazy()).select(plan.ranked_roles).collect())


def _read_pieces(plan: RowPlan, pieces: list[Source], piece_numbers: Batches) -> Iterator[pl.DataFrame]:
    for batch in piece_numbers:
        for number in batch["id"].to_pylist():
            yield from map(plan.clean, stream(pieces[number], plan, plan.query, carried=[]))
