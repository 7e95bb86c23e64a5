"""Polars streams the rows, and threads work through its batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import polars as pl

from fastlift import limits, progress
from fastlift.engines.engine import (
    AnyAccumulator,
    MessagesThenResult,
    PartResult,
    Reduce,
    Route,
    RouteResult,
    Sending,
)
from fastlift.engines.sampling import Sampler
from fastlift.engines.spill import Handle, InMemory, Spill
from fastlift.engines.streaming import stream, with_progress
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import CODE_SUFFIX, RowPlan
from fastlift.sources.source import Query, Source
from fastlift.threads import share, thread_count

T = TypeVar("T")
Work = Callable[[Iterator[pl.DataFrame]], T]  # what a thread does with its share of the cleaned batches

_FEW = 0.06  # of the rows
_SCRATCH_BYTES = 30 * 2**20


def is_set_aside(source: Source) -> bool:
    """Whether a `LocalEngine` reads this source before its first scan, and never again."""
    return source.rows is None or source.rows <= limits.BATCH_ROWS


class LocalEngine:
    """The `Engine` that runs on this machine.

    Each scan reads the source anew, unless its cleaned batches have been *set aside*. That is done if the source is
    slow or unsafe to read twice, if it fits in one batch, or if it has a great many segment names.
    """

    def __init__(self, source: Source, spill: Spill, plan: RowPlan, carried: list[str]) -> None:
        """The `carried` columns are kept unchanged, as the struct `row`, for `batches` to return."""
        self._source = source
        self._spill = spill
        self._plan = plan
        self._carried = carried
        self._row_count = source.rows
        self._set_aside: list[Handle] | None = None
        self._sampler = Sampler(source, plan)
        self._samples: list[pl.DataFrame] = []
        # Once glibc has freed a large block, it stops returning each batch's scratch arrays to the system.
        np.empty(_SCRATCH_BYTES, dtype=np.uint8)
        if source.rows is None:
            self._read_once()
        elif source.rows <= limits.BATCH_ROWS and not carried:
            self._read_as_one_batch()

    def survey(self) -> tuple[int, pl.DataFrame]:
        assert self._row_count is not None
        if self._set_aside is None:
            self._samples = self._sampler.of_source(self._row_count)
        samples = [sample[self._plan.ranked_roles] for sample in self._samples if sample.height]
        if not samples:
            return self._row_count, pl.DataFrame(schema=self._plan.ranked_roles)
        return self._row_count, pl.concat(samples)

    def fold(self, step: str, start: Callable[[], AnyAccumulator]) -> AnyAccumulator:
        def accumulate(batches: Iterator[pl.DataFrame]) -> AnyAccumulator:
            accumulator = start()
            for batch in batches:
                accumulator.add(batch)
            return accumulator

        total, *others = self._scan(step, accumulate)
        while others:
            total.merge(others.pop())
        return total

    def shuffle(
        self, step: str, route: Route[RouteResult], reduce: Reduce[PartResult], rounds: int = 1
    ) -> tuple[list[RouteResult], list[PartResult]]:
        part_results: list[PartResult] = []
        with Spill() as spill:
            parts = _WaitingParts(spill)

            def reduce_parts(numbers: Iterator[int]) -> None:
                for part in numbers:
                    part_results.append(parts.deliver(reduce(part, parts.take(part))))

            route_results = self._scan(step, lambda batches: parts.deliver(route(batches)))
            for _ in range(rounds):
                share(parts.numbers(), reduce_parts, self._threads)
        return route_results, part_results

    def batches(self, worst_score: float) -> Iterator[pl.DataFrame]:
        """Yield the cleaned batches with their carried columns.

        Rows below `worst_score`, which is signed so that higher is better, may be skipped.
        """
        if self._set_aside is not None:
            return map(self._spill.get, self._set_aside)
        score = self._plan.scores[0]
        can_skip = score.dtype.is_float()

        def query(rows: pl.LazyFrame) -> pl.LazyFrame:
            if can_skip:  # the filter lets the Parquet reader skip the other columns of most rows
                bound = pl.lit(score.sign * worst_score, score.dtype)
                rows = rows.filter(score.values <= bound if score.low else score.values >= bound)
            return self._plan.query(rows, self._carried)

        keeps_few = can_skip and self._few_reach(worst_score)
        return map(self._plan.clean, self._stream("Selecting", query, self._carried, keeps_few=keeps_few))

    @property
    def _threads(self) -> int:
        is_small = self._row_count is not None and self._row_count <= limits.PLAIN_ROWS
        return 1 if is_small else thread_count()

    def _scan(self, step: str, work: Work[T]) -> list[T]:
        """Share all the cleaned batches between the threads, and return each thread's result."""
        if self._set_aside is not None:
            handles = with_progress(step, iter(self._set_aside), len(self._set_aside), lambda _: 1)
            return share(handles, lambda of_thread: work(map(self._spill.get, of_thread)), self._threads)
        batches = self._stream(step, self._plan.query_with_codes, carried=[])
        first_batch = list(islice(batches, 1))
        sets_aside = not self._carried and any(map(_has_many_names, first_batch))
        return self._clean_and_share(chain(first_batch, batches), work, sets_aside=sets_aside)

    def _clean_and_share(self, batches: Iterator[pl.DataFrame], work: Work[T], *, sets_aside: bool) -> list[T]:
        """Share the source's batches between the threads, which clean them and may set them aside for later scans."""
        handles: list[Handle] = []

        def clean(rows: pl.DataFrame) -> pl.DataFrame:
            rows = self._plan.clean(rows)
            if sets_aside:
                handles.append(self._spill.put(_without_codes(rows)))
            return rows

        results = share(batches, lambda of_thread: work(map(clean, of_thread)), self._threads)
        if sets_aside:
            self._set_aside = handles
        return results

    def _read_once(self) -> None:
        """Set the whole source aside before any scan, counting and sampling its rows on the way."""

        def count_and_sample(batches: Iterator[pl.DataFrame]) -> int:
            row_count = 0
            for rows in batches:
                row_count += rows.height
                self._samples.append(self._sampler.of_batch(rows))
            return row_count

        batches = self._stream("Reading", partial(self._plan.query, carried=self._carried), self._carried)
        self._row_count = sum(self._clean_and_share(batches, count_and_sample, sets_aside=True))

    def _read_as_one_batch(self) -> None:
        rows = self._plan.clean(self._source.collect(self._plan.columns, self._plan.query))
        self._set_aside = [InMemory(rows)]
        self._samples = [rows]
        self._row_count = rows.height

    def _stream(self, step: str, query: Query, carried: list[str], keeps_few: bool = False) -> Iterator[pl.DataFrame]:
        batches = stream(self._source, self._plan, query, carried, keeps_few=keeps_few)
        return with_progress(step, batches, self._row_count, len)

    def _few_reach(self, signed_score: float) -> bool:
        """Whether few of the sampled rows score as well as this."""
        sign = self._plan.scores[0].sign
        name = self._plan.score_names[0]
        reaching = sum(np.count_nonzero(sign * as_floats(sample[name]) >= signed_score) for sample in self._samples)
        sampled = sum(sample.height for sample in self._samples)
        return bool(reaching < _FEW * sampled)


class _WaitingParts:
    """The rows that a shuffle has sent to each part that is yet to be reduced."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._chunks: dict[int, list[Handle]] = defaultdict(list)

    def deliver(self, sending: Sending[T]) -> T:
        """Run a route or a reduce to its end, keep the rows that it sends, and return its result."""
        messages = MessagesThenResult(sending)
        for message in messages:
            slices = message.slice_by_part()
            handles = self._spill.put_slices(message.rows, slices.values())
            for part, handle in zip(slices, handles, strict=True):
                self._chunks[part].append(handle)
        return messages.result

    def numbers(self) -> Iterator[int]:
        """The parts that have rows now, in order. Progress is reported as each is taken."""
        parts = sorted(self._chunks)
        report = progress.watcher.get()  # on the caller's thread, since the threads that take the parts have no watcher

        def reported() -> Iterator[int]:
            for done, part in enumerate(parts):
                report("Sorting", done, len(parts))
                yield part

        return reported()

    def take(self, part: int) -> Iterator[object]:
        """Remove a part, and read its chunks back one at a time."""
        return map(self._spill.get, self._chunks.pop(part))


def _has_many_names(rows: pl.DataFrame) -> bool:
    """With so many, looking the segments' names up again would cost more than setting the rows aside."""
    return any(column.n_unique() > limits.MANY_NAMES for column in rows if column.name.endswith(CODE_SUFFIX))


def _without_codes(rows: pl.DataFrame) -> pl.DataFrame:
    """The codes of text keys hold only while their batch is in memory."""
    codes = [name for name in rows.columns if name.endswith(CODE_SUFFIX)]
    return rows.drop(codes) if codes else rows
