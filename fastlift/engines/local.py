"""Polars streams the rows, and threads work through its batches."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fastlift import limits, progress
from fastlift.engines.engine import RESULT, A, Message, Parcels, Reduce, Route
from fastlift.engines.spill import Spill, Ticket, sliced
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import CODE, RowPlan
from fastlift.sources.source import Query, Source, regroup
from fastlift.threads import share, thread_count

T = TypeVar("T")
_FEW = 0.06  # of the rows
_SCRATCH_BYTES = 30 * 2**20


class LocalEngine:
    def __init__(self, source: Source, spill: Spill, plan: RowPlan, carried: list[str]) -> None:
        """`carried` columns ride along, as the struct `row`, for `batches` to return."""
        self._source, self._spill, self._plan, self._carried = source, spill, plan, carried
        self._rows = source.rows
        self._tickets: list[Ticket] | None = None
        self._samples: list[pl.DataFrame] = []
        self._random = random.Random(0)
        # Once glibc has freed a large block, it stops returning each batch's scratch arrays to the system.
        np.empty(_SCRATCH_BYTES, dtype=np.uint8)
        if self._rows is None:
            self._set_aside()
        elif self._rows <= limits.BATCH_ROWS and not carried:
            self._samples = [plan.clean(source.collect(plan.columns, plan.query))]
            self._tickets, self._rows = [self._samples[0]], self._samples[0].height

    def survey(self) -> tuple[int, pl.DataFrame]:
        assert self._rows is not None
        if self._tickets is None:
            self._samples = self._sample_ends() or self._sample_throughout()
        samples = [sample.select(self._plan.ranked_roles) for sample in self._samples if sample.height]
        return self._rows, pl.concat(samples) if samples else pl.DataFrame(schema=self._plan.ranked_roles)

    def fold(self, step: str, start: Callable[[], A]) -> A:
        def work(batches: Iterator[pl.DataFrame]) -> A:
            accumulator = start()
            for batch in batches:
                accumulator.add(batch)
            return accumulator

        total, *others = self._scan(step, work)
        while others:
            total.merge(others.pop())
        return total

    def shuffle(self, step: str, route: Route, reduce: Reduce, rounds: int = 1) -> list[Any]:
        results: list[Any] = []
        parts: dict[int, list[Ticket]] = defaultdict(list)
        with Spill() as spill:

            def deliver(messages: Iterable[Message | Parcels]) -> None:
                for message in messages:
                    if isinstance(message, Parcels):
                        ticket = spill.put(message.rows)
                        for part, own in message:
                            parts[part].append(sliced(ticket, own))
                    elif message[0] == RESULT:
                        results.append(message[1])
                    else:
                        parts[message[0]].append(spill.put(message[1]))

            def work(numbers: Iterator[int]) -> None:
                for part in numbers:
                    deliver(reduce(part, map(spill.get, parts.pop(part))))

            self._scan(step, lambda batches: deliver(route(batches)))
            watch = progress.watcher.get()
            for _ in range(rounds):
                due = sorted(parts)
                numbers = (watch("Sorting", done, len(due)) or part for done, part in enumerate(due))
                share(numbers, work, self._threads)
        return results

    def batches(self, worst_score: float) -> Iterator[pl.DataFrame]:
        """Cleaned batches with the carried columns. Rows below the (signed) score may be skipped."""
        if self._tickets is not None:
            return map(self._spill.get, self._tickets)
        plan, score = self._plan, self._plan.scores[0]

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            if score.dtype.is_float():  # lets the Parquet reader skip the other columns of most rows
                bound = pl.lit(score.sign * worst_score, score.dtype)
                rows = rows.filter(score.values <= bound if score.low else score.values >= bound)
            return plan.query(rows, self._carried)

        samples = [score.sign * as_floats(own[plan.score_names[0]]) for own in self._samples]
        kept = sum(np.count_nonzero(own >= worst_score) for own in samples)
        keeps_few = score.dtype.is_float() and bool(kept < _FEW * sum(map(len, samples)))
        batches = stream(self._source, plan, query, self._carried, keeps_few=keeps_few)
        return map(plan.clean, self._watched("Selecting", batches, self._rows, len))

    @property
    def _threads(self) -> int:
        return 1 if self._rows is not None and self._rows <= limits.PLAIN_ROWS else thread_count()

    def _scan(self, step: str, work: Callable[[Iterator[pl.DataFrame]], T]) -> list[T]:
        if self._tickets is not None:
            tickets = self._watched(step, iter(self._tickets), len(self._tickets), lambda _: 1)
            return share(tickets, lambda own: work(map(self._spill.get, own)), self._threads)
        batches = self._stream(step, self._plan.query_with_codes)
        first = list(islice(batches, 1))
        kept: list[Ticket] | None = [] if not self._carried and any(map(_has_many_names, first)) else None

        def cleaned(rows: pl.DataFrame) -> pl.DataFrame:
            rows = self._plan.clean(rows)
            if kept is not None:
                kept.append(self._spill.put(rows.drop(name + CODE for name in self._plan.coded_keys)))
            return rows

        results = share(chain(first, batches), lambda own: work(map(cleaned, own)), self._threads)
        self._tickets = kept
        return results

    def _set_aside(self) -> None:
        """Read a source that is slow or unsafe to read twice, once."""
        plan = self._plan

        def work(batches: Iterator[pl.DataFrame]) -> list[tuple[Ticket, int, pl.DataFrame]]:
            return [
                (self._spill.put(rows), rows.height, self._thinned(rows[plan.ranked_roles], 1 + rows.height // 2048))
                for rows in map(plan.clean, batches)
            ]

        batches = self._stream("Reading", partial(plan.query, carried=self._carried), self._carried)
        found = list(chain.from_iterable(share(batches, work, self._threads)))
        self._tickets = [ticket for ticket, _, _ in found]
        self._rows = sum(rows for _, rows, _ in found)
        self._samples = [sample for _, _, sample in found]

    def _sample_ends(self) -> list[pl.DataFrame]:
        """The first and last rows, if they look alike. Rows sorted by score or by segment do not."""
        plan, rows = self._plan, max(limits.SAMPLE_ROWS // 2, 1)
        if plan.where or len(self._source.parts) > 1 or (self._rows or 0) >= 2**31:
            return []

        first = self._source.collect(plan.columns, lambda frame: self._ranked(frame).head(rows))
        last = self._source.collect(plan.columns, lambda frame: self._ranked(frame).tail(rows))
        ends = [plan.clean(first), plan.clean(last)]
        for name in plan.score_names:
            head, tail = (np.sort(as_floats(end[name])) for end in ends)
            probes = np.concatenate([head[::64], tail[::64]])
            if np.abs(head.searchsorted(probes, "right") - tail.searchsorted(probes, "right")).max() > rows / 5:
                return []
            if head[0] == head[-1] or np.isnan(head[len(head) // 2]):
                return []
        return ends

    def _sample_throughout(self) -> list[pl.DataFrame]:
        stride = 1 + (self._rows or 0) // (limits.SAMPLE_ROWS * (16 if self._plan.where else 1))
        return [self._plan.clean(self._thinned(batch, stride)) for batch in self._stream("Sampling", self._ranked)]

    def _ranked(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return self._plan.query(rows).select(self._plan.ranked_roles)

    def _thinned(self, rows: pl.DataFrame, stride: int) -> pl.DataFrame:
        """From a random start, or batches that repeat one another would all give the same few scores."""
        return rows[np.arange(self._random.randrange(stride), rows.height, stride)]

    def _stream(self, step: str, query: Query, carried: Iterable[str] = ()) -> Iterator[pl.DataFrame]:
        return self._watched(step, stream(self._source, self._plan, query, list(carried)), self._rows, len)

    @staticmethod
    def _watched(step: str, items: Iterator[T], expected: int | None, size: Callable[[T], int]) -> Iterator[T]:
        watch = progress.watcher.get()

        def watched() -> Iterator[T]:
            done = 0
            for item in items:
                done += size(item)
                watch(step, done, expected)
                yield item

        return watched()


def _has_many_names(rows: pl.DataFrame) -> bool:
    """Then looking the segments' names up again would cost more than setting the rows aside."""
    return any(values.n_unique() > limits.MANY_NAMES for values in rows if values.name.endswith(CODE))


def stream(
    source: Source, plan: RowPlan, query: Query, carried: list[str], *, keeps_few: bool = False
) -> Iterator[pl.DataFrame]:
    """Batches of about BATCH_ROWS. Polars' own are taken as they come if they fit, which spares a copy."""
    most_bytes = limits.BATCH_BYTES if carried else 0
    for rows in regroup(
        source.batches(plan.columns, query, carried, keeps_few=keeps_few), limits.BATCH_ROWS // 2, most_bytes
    ):
        pieces = max(rows.height // limits.BATCH_ROWS, int(rows.estimated_size() // most_bytes) if carried else 0)
        yield from rows.iter_slices(-(-rows.height // pieces)) if pieces > 1 else [rows]
