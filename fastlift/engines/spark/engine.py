"""The scans as Spark jobs. All results are task outputs, so a retried task is counted once.

Tasks pass Python objects to one another as *records*, in Spark frames with two columns: a part and a pickle.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame

from fastlift.engines.engine import (
    AnyAccumulator,
    MessagesThenResult,
    PartResult,
    Reduce,
    Route,
    RouteResult,
    Sending,
)
from fastlift.errors import FastliftError

Batches = Iterator[pa.RecordBatch]

# Real parts are numbered from 0. These numbers mark the records that belong to none.
NO_PART = -1
_ROUTE_RESULT = -2
_PART_RESULT = -3
_FAILURE = -4  # an error in the input, which a retry cannot mend

_ROWS_PER_MERGER = 10**9
_MOST_MERGERS = 32


class Record(NamedTuple):
    """Anything that pickles, and the part by which Spark is to shuffle it."""

    part: int
    content: Any


@dataclass(frozen=True)
class SparkEngine:
    """The `Engine` that runs on Spark's executors."""

    frame: DataFrame
    read: Callable[[Batches], Iterator[pl.DataFrame]]  # from a partition of `frame` to cleaned batches
    survey: Callable[[], tuple[int, pl.DataFrame]]

    def fold(self, step: str, start: Callable[[], AnyAccumulator]) -> AnyAccumulator:
        def accumulate(batches: Iterator[pl.DataFrame]) -> Iterator[Record]:
            accumulator = start()
            for batch in batches:
                accumulator.add(batch)
            yield Record(NO_PART, accumulator)

        def merged(records: Iterable[Record]) -> AnyAccumulator:
            total = start()
            for record in records:
                total.merge(record.content)
            return total

        def merge_on_executor(batches: Batches) -> Iterator[Record]:
            yield Record(NO_PART, merged(received(batches)))

        # Executors merge first, so that the driver's load does not grow with the number of tasks.
        row_count, _ = self.survey()
        mergers = min(1 + row_count // _ROWS_PER_MERGER, _MOST_MERGERS)
        accumulators = self.scan(accumulate).repartition(mergers)
        return merged(collect(run_tasks(accumulators, merge_on_executor)))

    def shuffle(
        self, step: str, route: Route[RouteResult], reduce: Reduce[PartResult], rounds: int = 1
    ) -> tuple[list[RouteResult], list[PartResult]]:
        def reduce_parts(batches: Batches) -> Iterator[Record]:
            for part, records in groupby(received(batches), lambda record: record.part):
                if part in (_ROUTE_RESULT, _PART_RESULT):  # of an earlier step, on their way to the driver
                    yield from records
                else:
                    chunks = (record.content for record in records)
                    yield from _as_records(reduce(part, chunks), _PART_RESULT)

        sent = self.scan(lambda batches: _as_records(route(batches), _ROUTE_RESULT))
        for _ in range(rounds):
            sent = run_tasks(sent.repartition("part").sortWithinPartitions("part"), reduce_parts)
        results = collect(sent)
        route_results = [record.content for record in results if record.part == _ROUTE_RESULT]
        part_results = [record.content for record in results if record.part == _PART_RESULT]
        return route_results, part_results

    def scan(self, work: Callable[[Iterator[pl.DataFrame]], Iterable[Record]]) -> DataFrame:
        """Return the lazy frame of the records that `work` makes from each task's cleaned batches."""
        read = self.read  # the task must not take the engine's DataFrame along
        return run_tasks(self.frame, lambda batches: work(read(batches)))


def run_tasks(frame: DataFrame, work: Callable[[Batches], Iterable[Record]]) -> DataFrame:
    """Return the lazy frame of the records that `work` makes from each partition of any Spark frame.

    An error in the input becomes a record too. It is raised again wherever that record is read.
    """

    def task(batches: Iterable[pa.RecordBatch]) -> Batches:
        try:
            for record in work(iter(batches)):
                yield _pickled(record)
        except FastliftError as error:
            yield _pickled(Record(_FAILURE, error))

    return frame.mapInArrow(task, "part long, content binary")


def received(batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    """In a task, read its partition of a frame of records."""
    for batch in batches:
        for part, content in zip(batch["part"].to_pylist(), batch["content"], strict=True):
            yield _unpickled(part, content.as_buffer())


def collect(records: DataFrame) -> list[Record]:
    """On the driver, run the job behind a frame of records, and read them all."""
    # Not `toArrow`, which Spark 3.5 lacks.
    return [_unpickled(part, content) for part, content in records.collect()]


def _as_records(sending: Sending[Any], result_part: int) -> Iterator[Record]:
    """A record for each part of each message, and a last one for the result."""
    messages = MessagesThenResult(sending)
    for message in messages:
        for part, span in message.slice_by_part().items():
            yield Record(part, message.rows[span])
    yield Record(result_part, messages.result)


def _pickled(record: Record) -> pa.RecordBatch:
    return pa.record_batch({"part": [record.part], "content": [pickle.dumps(record.content, pickle.HIGHEST_PROTOCOL)]})


def _unpickled(part: int, pickled_content: Any) -> Record:
    content = pickle.loads(pickled_content)
    if part == _FAILURE:
        raise content
    return Record(part, content)
