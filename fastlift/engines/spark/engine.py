"""The passes as Spark jobs. All results are task outputs, so a retried task is counted once."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame

from fastlift.arrays import Array
from fastlift.engines.engine import A, Route, T
from fastlift.errors import FastliftError
from fastlift.rows.labels import UnclearLabelsError

Message = tuple[int, Any]  # a part's number, and anything that pickles
Batches = Iterator[pa.RecordBatch]

_FAILURE = -1  # the part that carries errors in the input, which a retry cannot mend
_ROWS_PER_MERGER, _MOST_MERGERS = 10**9, 32


@dataclass
class SparkEngine:
    frame: DataFrame
    read: Callable[[Batches], Iterator[pl.DataFrame]]  # from a partition of `frame` to cleaned batches
    survey: Callable[[], tuple[int, pl.DataFrame]]

    def fold(self, step: str, start: Callable[[], A]) -> A:
        def count(batches: Iterator[pl.DataFrame]) -> Iterator[Message]:
            accumulator = start()
            for batch in batches:
                accumulator.add(batch)
            yield 0, accumulator

        def merged(accumulators: Iterable[A]) -> A:
            total = start()
            for accumulator in accumulators:
                total.merge(accumulator)
            return total

        # Executors merge first, so that the driver's load does not grow with the number of tasks.
        mergers = min(1 + self.survey()[0] // _ROWS_PER_MERGER, _MOST_MERGERS)
        counted = self.send(count).repartition(mergers)
        return merged(_collect(_relay(counted, lambda batches: [(0, merged(map(itemgetter(1), received(batches))))])))

    def shuffle(self, step: str, route: Route, reduce: Callable[[int, Iterator[Array]], T]) -> Iterable[T]:
        def reduce_parts(batches: Batches) -> Iterator[Message]:
            for part, messages in groupby(received(batches), itemgetter(0)):
                yield part, reduce(part, map(itemgetter(1), messages))

        return _collect(_relay(self.send(route).repartition("part").sortWithinPartitions("part"), reduce_parts))

    def send(self, work: Callable[[Iterator[pl.DataFrame]], Iterable[Message]]) -> DataFrame:
        read = self.read  # the task must not take the engine's DataFrame along
        return _relay(self.frame, lambda batches: work(read(batches)))


def received(batches: Iterable[pa.RecordBatch]) -> Iterator[Message]:
    for batch in batches:
        for part, content in zip(batch["part"].to_pylist(), batch["content"], strict=True):
            value = pickle.loads(content.as_buffer())
            if part == _FAILURE:
                raise value
            yield part, value


def _relay(frame: DataFrame, work: Callable[[Batches], Iterable[Message]]) -> DataFrame:
    def packed(part: int, value: Any) -> pa.RecordBatch:
        return pa.record_batch({"part": [part], "content": [pickle.dumps(value, pickle.HIGHEST_PROTOCOL)]})

    def task(batches: Iterable[pa.RecordBatch]) -> Batches:
        try:
            for message in work(iter(batches)):
                yield packed(*message)
        except (FastliftError, UnclearLabelsError, pl.exceptions.PolarsError) as error:
            yield packed(_FAILURE, error)

    return frame.mapInArrow(task, "part long, content binary")


def _collect(messages: DataFrame) -> list[Any]:
    return [value for _, value in received(messages.toArrow().to_batches())]
