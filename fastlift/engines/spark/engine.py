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

from fastlift.engines.engine import RESULT, A, Message, Parcels, Reduce, Route
from fastlift.errors import FastliftError

Batches = Iterator[pa.RecordBatch]

_FAILURE = -2  # the part that carries errors in the input, which a retry cannot mend
_ROWS_PER_MERGER, _MOST_MERGERS = 10**9, 32


@dataclass(frozen=True)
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
        return merged(collect(relay(counted, lambda batches: [(0, merged(map(itemgetter(1), received(batches))))])))

    def shuffle(self, step: str, route: Route, reduce: Reduce, rounds: int = 1) -> list[Any]:
        def reduce_parts(batches: Batches) -> Iterator[Message | Parcels]:
            for part, messages in groupby(received(batches), itemgetter(0)):
                contents = map(itemgetter(1), messages)
                yield from ((part, own) for own in contents) if part == RESULT else reduce(part, contents)

        messages = self.send(route)
        for _ in range(rounds):
            messages = relay(messages.repartition("part").sortWithinPartitions("part"), reduce_parts)
        return collect(messages)

    def send(self, work: Route) -> DataFrame:
        read = self.read  # the task must not take the engine's DataFrame along
        return relay(self.frame, lambda batches: work(read(batches)))


def received(batches: Iterable[pa.RecordBatch]) -> Iterator[Message]:
    for batch in batches:
        for part, content in zip(batch["part"].to_pylist(), batch["content"], strict=True):
            yield _opened(part, content.as_buffer())


def relay(frame: DataFrame, work: Callable[[Batches], Iterable[Message | Parcels]]) -> DataFrame:
    def packed(part: int, value: Any) -> pa.RecordBatch:
        return pa.record_batch({"part": [part], "content": [pickle.dumps(value, pickle.HIGHEST_PROTOCOL)]})

    def task(batches: Iterable[pa.RecordBatch]) -> Batches:
        try:
            for message in work(iter(batches)):
                if isinstance(message, Parcels):
                    yield from (packed(part, message.rows[own]) for part, own in message)
                else:
                    yield packed(*message)
        except FastliftError as error:
            yield packed(_FAILURE, error)

    return frame.mapInArrow(task, "part long, content binary")


def collect(messages: DataFrame) -> list[Any]:
    # Not `toArrow`, which Spark 3.5 lacks.
    return [_opened(part, content)[1] for part, content in messages.collect()]


def _opened(part: int, content: Any) -> Message:
    value = pickle.loads(content)
    if part == _FAILURE:
        raise value
    return part, value
