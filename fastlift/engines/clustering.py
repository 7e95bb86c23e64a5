"""Settle a run's cluster, and make the engines that scan its rows with that column and without it."""

import random
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import polars as pl

from fastlift import limits
from fastlift.arrays import evenly
from fastlift.engines.engine import Engine
from fastlift.engines.inputs import Input
from fastlift.rows.clusters import Repeats, candidates
from fastlift.rows.columns import SourceColumns
from fastlift.rows.plan import RowPlan
from fastlift.sources.source import Source

_BLOCKS = 32  # of consecutive rows, in the sample of a large source
_SAMPLED_SHARE = 0.02


class ClusterScan(NamedTuple):
    """An engine whose batches have the cluster's hashes, in the column `role`."""

    engine: Engine
    role: str


class Scans(NamedTuple):
    """How a run's rows are scanned."""

    plan: RowPlan  # its options name the cluster, if there is one
    engine: Engine
    clusters: ClusterScan | None


def scans_for(rows: Input, plan: RowPlan) -> Scans:
    """Find the cluster that was given or, failing that, an id whose values repeat."""
    names = candidates(plan, SourceColumns(rows.source))
    if not names:
        return Scans(plan, rows.engine(plan, []), None)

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
    repeats.add(plan.clean(_spread_sample(rows.source, plan, row_count)))
    return repeats


def _spread_sample(source: Source, plan: RowPlan, row_count: int) -> pl.DataFrame:
    """Read blocks of rows from all over a source.

    Each starts at a random place in its stretch. Evenly spaced ones could all miss one another's ids in a file of
    monthly snapshots that are each sorted by id.
    """
    draws = random.Random(0)
    block_rows = 1 + int(min(row_count * _SAMPLED_SHARE, limits.EXACT_ID_ROWS) / _BLOCKS)
    pieces = list(source.pieces())
    pieces = [pieces[index] for index in evenly(len(pieces), _BLOCKS)]
    blocks_per_piece = _BLOCKS // len(pieces)

    def blocks_of(rows: pl.LazyFrame) -> Iterator[pl.LazyFrame]:
        stretch = rows.select(pl.len()).collect().item() // blocks_per_piece
        length = min(block_rows, stretch)
        for block in range(blocks_per_piece):
            yield rows.slice(block * stretch + draws.randint(0, stretch - length), length)

    def sample_of(rows: pl.LazyFrame) -> pl.LazyFrame:
        return plan.query(pl.concat(pl.collect_all(blocks_of(rows))).lazy())

    return pl.concat(piece.collect(plan.columns, sample_of) for piece in pieces)
