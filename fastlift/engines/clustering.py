"""Settle a run's cluster, and make the engines that scan its rows with that column and without it."""

from collections import deque
from functools import partial
from typing import NamedTuple

import polars as pl

from fastlift import limits
from fastlift.arrays import evenly
from fastlift.engines.engine import Engine
from fastlift.engines.inputs import Input
from fastlift.errors import FastliftError
from fastlift.rows.clusters import Repeats, candidates
from fastlift.rows.columns import SourceColumns
from fastlift.rows.plan import RowPlan
from fastlift.sources.read_errors import reading
from fastlift.sources.source import Source
from fastlift.threads import in_parallel

# The sample of a large source.
_LONG_SHARE = 0.025  # of the rows
_LONG_BLOCK_ROWS = 1_000_000  # that are read at once
_SHORT_BLOCK_ROWS = 2000


class ClusterScan(NamedTuple):
    """An engine whose batches have the cluster's hashes, in the column `role`."""

    engine: Engine
    role: str


class Scans(NamedTuple):
    """How a run's rows are scanned."""

    plan: RowPlan  # its options name the cluster, if there is one
    engine: Engine
    clusters: ClusterScan | None
    unreadable: tuple[str, ...] = ()  # the columns that might have been the cluster, if they could not be read


def scans_for(rows: Input, plan: RowPlan) -> Scans:
    """Find the cluster that was given or, failing that, an id whose values repeat."""
    names = candidates(plan, SourceColumns(rows.source))
    if not names:
        return Scans(plan, rows.engine(plan, []), None)
    try:
        return _with_candidates(rows, plan, names)
    except FastliftError:
        if plan.options.is_clustered:
            raise
        # A guess must not get a run refused. If the fault lies in another column, it comes up again.
        return Scans(plan, rows.engine(plan, []), None, unreadable=tuple(names))


def _with_candidates(rows: Input, plan: RowPlan, names: list[str]) -> Scans:
    with_ids = plan.with_ids(names)
    # Ranking needs no ids, so it is spared them, unless that would mean reading a slow source twice.
    engine = rows.engine(with_ids if rows.is_read_once else plan, [])
    role: str | None
    if plan.options.is_clustered:
        (role,) = with_ids.ids
    else:
        role = _repeats(rows, with_ids, engine).most_repeated()
    if role is None:
        return Scans(plan, engine, None)
    engine_with_ids = engine if rows.is_read_once else rows.engine(with_ids, [])
    return Scans(plan.with_cluster(with_ids.ids[role]), engine, ClusterScan(engine_with_ids, role))


def _repeats(rows: Input, with_ids: RowPlan, engine: Engine) -> Repeats:
    step = "Looking for repeated ids"
    start = partial(Repeats, list(with_ids.ids))
    if rows.is_read_once:
        return engine.fold(step, start)
    plan = with_ids.only_ids()
    row_count = rows.source.rows
    if row_count is None or row_count <= limits.EXACT_ID_ROWS:
        return rows.engine(plan, []).fold(step, start)
    repeats = start()
    for block in _spread_sample(rows.source, plan, row_count):
        repeats.add(block)
    return repeats


def _spread_sample(source: Source, plan: RowPlan, row_count: int) -> list[pl.DataFrame]:
    """Read and clean a long block of rows at the start of a source, and short ones all through the rest.

    The short ones lie as far apart as the long one is long. So if the source is a series of snapshots that are each
    sorted by id, one of them meets the long block's ids again, however large a snapshot is.
    """
    spacing = min(int(row_count * _LONG_SHARE) + 1, limits.EXACT_ID_ROWS)
    blocks: list[pl.LazyFrame] = []
    long_rows_left = spacing

    def note_blocks(rows: pl.LazyFrame) -> pl.LazyFrame:
        nonlocal long_rows_left
        height = rows.select(pl.len()).collect().item()
        long_rows = min(long_rows_left, height)
        long_rows_left -= long_rows
        for start in range(0, long_rows, _LONG_BLOCK_ROWS):
            blocks.append(rows.slice(start, min(_LONG_BLOCK_ROWS, long_rows - start)))
        blocks.extend(rows.slice(start, min(_SHORT_BLOCK_ROWS, spacing)) for start in range(long_rows, height, spacing))
        return rows.clear()

    pieces = deque(source.pieces())
    while pieces and long_rows_left:
        pieces.popleft().collect(plan.columns, note_blocks)
    for index in evenly(len(pieces), 2 + row_count // spacing):
        pieces[index].collect(plan.columns, note_blocks)

    def read(block: pl.LazyFrame) -> pl.DataFrame:
        with reading(source.names[0]):
            return plan.clean(plan.query(block).collect())

    return in_parallel(read, blocks)
