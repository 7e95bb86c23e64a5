"""Polars streams the rows, and a few threads work through its batches."""

import random
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce as fold_left
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fastlift import limits, progress
from fastlift.arrays import Array
from fastlift.engines.engine import A, Route, T
from fastlift.engines.spill import Spill, Ticket, regroup
from fastlift.rows.plan import RowPlan
from fastlift.sources.source import Source

Item = TypeVar("Item")
# More threads would only queue for Python's lock, and each has its own counters.
_MAX_THREADS = 4
_SCRATCH_BYTES = 16 * 2**20


class LocalEngine:
    def __init__(self, source: Source, spill: Spill, plan: RowPlan, carried: list[str]) -> None:
        """`carried` columns ride along, as the struct `row`, for `batches` to return."""
        self._plan, self._spill = plan, spill
        self._rows = source.rows
        self._threads = min(pl.thread_pool_size(), _MAX_THREADS)
        self._threads_beside_polars = min(pl.thread_pool_size() // 2, _MAX_THREADS)  # it needs cores to read
        self._scores = plan.score_names
        rows = source.scan(plan.columns, optional=carried)
        self._source_rows, self._carried = rows, carried
        self._query, self._whole_query = plan.query(rows), plan.query(rows, carried)
        self._tickets: list[Ticket] | None = None
        self._random = random.Random(0)
        # Once glibc has freed a large block, it stops returning each batch's scratch arrays to the system.
        np.empty(_SCRATCH_BYTES, dtype=np.uint8)
        self._samples: list[pl.DataFrame] = []
        if self._rows is None:
            self._set_aside()
        elif self._rows <= limits.BATCH_ROWS:
            self._samples = [plan.clean(self._whole_query.collect())]
            self._tickets, self._rows = [self._samples[0]], self._samples[0].height

    def survey(self) -> tuple[int, pl.DataFrame]:
        assert self._rows is not None
        if self._tickets is None:
            self._samples = self._sample_ends() or self._sample_throughout()
        samples = [sample.select(self._scores) for sample in self._samples if sample.height]
        return self._rows, pl.concat(samples) if samples else pl.DataFrame(schema=self._scores)

    def fold(self, step: str, start: Callable[[], A]) -> A:
        def work(batches: Iterator[pl.DataFrame]) -> A:
            accumulator = start()
            for batch in batches:
                accumulator.add(batch)
            return accumulator

        def merge(first: A, second: A) -> A:
            first.merge(second)
            return first

        return fold_left(merge, self._scan(step, work))

    def shuffle(self, step: str, route: Route, reduce: Callable[[int, Iterator[Array]], T]) -> Iterable[T]:
        with Spill() as spill:

            def send(batches: Iterator[pl.DataFrame]) -> list[tuple[int, Ticket]]:
                return [(part, spill.put(rows)) for part, rows in route(batches)]

            parts: dict[int, list[Ticket]] = defaultdict(list)
            for sent in self._scan(step, send):
                while sent:
                    part, ticket = sent.pop()
                    parts[part].append(ticket)

            def work(numbers: Iterator[int]) -> list[T]:
                return [reduce(part, map(spill.array, parts.pop(part))) for part in numbers]

            watch, total = progress.watcher.get(), len(parts)
            numbers = (watch("Sorting", done, total) or part for done, part in enumerate(list(parts)))
            return [result for results in self._share(numbers, work, self._threads) for result in results]

    def batches(self, worst_score: float) -> Iterator[pl.DataFrame]:
        """Cleaned batches with the carried columns. Rows below the (signed) score may be skipped."""
        if self._tickets is not None:
            return map(self._spill.frame, self._tickets)
        rows, score = self._source_rows, self._plan.scores[0]
        if score.dtype.is_float():  # lets the Parquet reader skip the other columns of most rows
            bound = pl.lit(score.sign * worst_score, score.dtype)
            rows = rows.filter(score.values <= bound if score.low else score.values >= bound)
        return map(self._plan.clean, self._watched("Selecting", stream(self._plan.query(rows, self._carried))))

    def _scan(self, step: str, work: Callable[[Iterator[pl.DataFrame]], T]) -> list[T]:
        if self._tickets is not None:
            return self._share(self._watched(step, map(self._spill.frame, self._tickets)), work, self._threads)
        batches = self._watched(step, stream(self._plan.with_codes(self._query)))
        return self._share(batches, lambda rows: work(map(self._plan.clean, rows)), self._threads_beside_polars)

    def _set_aside(self) -> None:
        """Read a source that is slow or unsafe to read twice, once."""

        def work(batches: Iterator[pl.DataFrame]) -> list[tuple[Ticket, int, pl.DataFrame]]:
            return [
                (self._spill.put(batch), batch.height, self._thinned(batch[self._scores], 1 + batch.height // 2048))
                for batch in map(self._plan.clean, batches)
            ]

        shares = self._share(self._watched("Reading", stream(self._whole_query)), work, self._threads)
        found = [item for share in shares for item in share]
        self._tickets = [ticket for ticket, _, _ in found]
        self._rows = sum(rows for _, rows, _ in found)
        self._samples = [sample for _, _, sample in found]

    def _sample_ends(self) -> list[pl.DataFrame]:
        """The first and last rows, if they look alike. Rows sorted by score or by segment do not."""
        assert self._rows is not None
        if self._plan.where or self._rows >= 2**31:
            return []
        scores, rows = self._query.select(self._scores), max(limits.SAMPLE_ROWS // 2, 1)
        ends = [self._plan.parse_numbers(end) for end in pl.collect_all([scores.head(rows), scores.tail(rows)])]
        for name in self._scores:
            head, tail = (np.sort(end[name].cast(pl.Float64).to_numpy()) for end in ends)
            probes = np.concatenate([head[::64], tail[::64]])
            if np.abs(head.searchsorted(probes, "right") - tail.searchsorted(probes, "right")).max() > rows / 5:
                return []
            if head[0] == head[-1] or np.isnan(head[rows // 2 :][:1]).any():
                return []
        return ends

    def _sample_throughout(self) -> list[pl.DataFrame]:
        assert self._rows is not None
        stride = 1 + self._rows // (limits.SAMPLE_ROWS * (16 if self._plan.where else 1))
        batches = self._watched("Sampling", stream(self._query.select(self._scores)))
        return [self._plan.parse_numbers(self._thinned(batch, stride)) for batch in batches]

    def _thinned(self, rows: pl.DataFrame, stride: int) -> pl.DataFrame:
        """From a random start, or batches that repeat one another would all give the same few scores."""
        return rows[np.arange(self._random.randrange(stride), rows.height, stride)]

    def _watched(self, step: str, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        watch = progress.watcher.get()

        def watched() -> Iterator[pl.DataFrame]:
            done = 0
            for batch in batches:
                done += batch.height
                watch(step, done, self._rows)
                if batch.height:
                    yield batch

        return watched()

    def _share(self, items: Iterator[Item], work: Callable[[Iterator[Item]], T], threads: int) -> list[T]:
        """Run `work` on several threads, each taking the next item when it is ready for one."""
        if threads <= 1 or (self._rows is not None and self._rows <= limits.SORT_WHOLE_ROWS):
            return [work(items)]
        lock, stopping = threading.Lock(), threading.Event()

        def take() -> Any:
            with lock:
                return None if stopping.is_set() else next(items, None)

        def run() -> T:
            try:
                return work(_until_none(take))
            except BaseException:
                stopping.set()
                raise

        with ThreadPoolExecutor(threads) as pool:
            try:
                return [future.result() for future in [pool.submit(run) for _ in range(threads)]]
            finally:
                stopping.set()


def _until_none(take: Callable[[], Item | None]) -> Iterator[Item]:
    while (item := take()) is not None:
        yield item


def stream(query: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Batches of about BATCH_ROWS. Polars' own are taken as they come if they fit, which spares a copy."""
    for rows in regroup(query.collect_batches(maintain_order=False), limits.BATCH_ROWS // 2):
        pieces = rows.height // limits.BATCH_ROWS
        yield from rows.iter_slices(-(-rows.height // pieces)) if pieces > 1 else [rows]
