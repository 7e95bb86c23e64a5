"""Read a source in batches of a steady size, and tell the progress display about them."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import polars as pl

from fastlift import limits, progress
from fastlift.rows.plan import RowPlan
from fastlift.sources.source import Query, Source, regroup

T = TypeVar("T")


def stream(
    source: Source, plan: RowPlan, query: Query, carried: list[str], *, keeps_few: bool = False
) -> Iterator[pl.DataFrame]:
    """Yield the query's rows in batches of about BATCH_ROWS, not yet cleaned.

    Polars' own batches are taken as they come if they fit, which spares a copy. `carried` columns may be of any
    size, so with them a batch is held to about BATCH_BYTES too. `keeps_few` says that the query drops most rows.
    """
    most_bytes = limits.BATCH_BYTES if carried else 0
    frames = source.batches(plan.columns, query, carried, keeps_few=keeps_few)
    for rows in regroup(frames, limits.BATCH_ROWS // 2, most_bytes):
        batch_count = rows.height // limits.BATCH_ROWS
        if carried:
            batch_count = max(batch_count, int(rows.estimated_size() // most_bytes))
        if batch_count > 1:
            yield from rows.iter_slices(math.ceil(rows.height / batch_count))
        else:
            yield rows


def with_progress(step: str, batches: Iterator[T], expected: int | None, size_of: Callable[[T], int]) -> Iterator[T]:
    """Pass the batches on, and report the total of their sizes so far against the `expected` total."""
    report = progress.watcher.get()  # on the caller's thread, since the threads that take the batches have no watcher

    def reported() -> Iterator[T]:
        done = 0
        for batch in batches:
            done += size_of(batch)
            report(step, done, expected)
            yield batch

    return reported()
