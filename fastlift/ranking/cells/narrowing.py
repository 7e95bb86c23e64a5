"""Reduce the sorted rows of some open cells to the few intervals that the marks need."""

from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, changes, spans
from fastlift.ranking.cells.open_cells import SLACK, OpenCells, Piece, at_depths, running_products
from fastlift.ranking.marks import EXTREMES, Linear, lowest_near
from fastlift.ranking.placements import rank_sums
from fastlift.ranking.sums import LINES, OUTCOME, ROWS, SIZE, Factors, Sums
from fastlift.ranking.tally import POOLED, Tally

_ROUNDING = 1e-12  # of a running sum over a whole part


@dataclass(frozen=True)
class SortedRows:
    cells: Runs  # among the model's open cells
    score: Array
    factors: Factors


@dataclass(frozen=True)
class Intervals:
    """Sorted rows, joined wherever no mark, objective or statistic depends on their order."""

    tally: Tally  # its `group` is the cell
    is_marked: Array
    lengths: Array  # in rows


def find_intervals(cells: OpenCells, rows: SortedRows, start: Sums, negative_weight: float) -> Intervals:
    """`start` has the running sums at the first row of each cell among the rows."""
    runs, marks = rows.cells, cells.marks
    is_block = changes(rows.score)
    is_block[runs.first] = True
    blocks = None if is_block.all() else np.flatnonzero(is_block)
    marked = _marked_rows(cells, rows, runs, start, negative_weight, is_block)

    starts = is_block
    if not any(statistic.needs_every_score for statistic in marks.statistics):
        stands_alone = rows.factors["side"].copy() if marks.objectives or marks.statistics else np.zeros_like(is_block)
        stands_alone[marked] = True
        if blocks is not None:  # and with a row, its whole tie
            stands_alone = np.repeat(
                np.logical_or.reduceat(stands_alone, blocks), np.diff(blocks, append=len(is_block))
            )
        starts = stands_alone.copy()
        starts[1:] |= stands_alone[:-1]
        starts &= is_block
        starts[runs.first] = True
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=len(starts))
    sums = cells.totals.layout.interval_sums(starts, first, rows.factors).reweighted(negative_weight)
    is_marked = np.zeros(len(first), dtype=bool)
    is_marked[first.searchsorted(marked, side="right") - 1] = True
    cell = np.repeat(runs.values, np.diff(first.searchsorted(runs.first), append=len(first)))
    return Intervals(
        Tally(cell, rows.score.take(first), rows.score.take(first + lengths - 1), sums), is_marked, lengths
    )


def narrow(cells: OpenCells, intervals: Intervals, start: Sums) -> tuple[Piece, dict[str, Linear]]:
    """The piece of the tally, and each statistic's placements in the intervals."""
    found, marks = intervals.tally, cells.marks
    of_cells, group = Runs(found.group), cells.group.take(found.group)
    runs, tally = Runs(group), Tally(group, found.top, found.bottom, found.sums)
    before = found.sums.only(running_products(marks)).before(of_cells) + start.map(of_cells.spread)
    totals = cells.totals.only([ROWS, SIZE, OUTCOME]).take(runs.values)
    totals = totals.map(runs.spread) if len(runs.values) > 1 else totals
    sums, placements = rank_sums(marks.statistics, found.sums, before, totals, runs)

    stands_alone = intervals.is_marked.copy()
    for objective in marks.objectives:
        stands_alone[_contenders(objective.value(before + found.sums, totals), runs)] = True
    starts = stands_alone.copy()
    starts[1:] |= stands_alone[:-1]
    starts[of_cells.first] = True
    first = np.flatnonzero(starts)
    return Piece(tally.merged(first), cells.slot.take(found.group.take(first)), runs.values, sums), placements


def _marked_rows(
    cells: OpenCells, rows: SortedRows, runs: Runs, start: Sums, negative_weight: float, is_block: Array
) -> Array:
    """The rows at each group's ends, at its depths and at its cut-offs."""
    group = cells.group.take(runs.values)
    groups = Runs(group)
    first, last = runs.first.take(groups.first), runs.last.take(groups.last)
    marked = [first, last, _at_depths(cells, rows, runs, groups, start.size, negative_weight)]
    if cells.marks.cutoffs.size:
        search = GroupedSearch(runs.spread(group), -rows.score)
        reaching = search.count_up_to(groups.values[:, None], -cells.marks.cutoffs[groups.values])
        marked.append(np.maximum(reaching - 1, 0).ravel())
    if group[0] == POOLED:
        blocks = np.flatnonzero(is_block[: last[0] + 1])
        marked += [blocks[:EXTREMES], blocks[-EXTREMES:]]
    return np.concatenate(marked)


def _at_depths(cells: OpenCells, rows: SortedRows, runs: Runs, groups: Runs, start: Array, weight: float) -> Array:
    layout, depths = cells.totals.layout, cells.marks.depths[groups.values]
    running = None  # where each row weighs 1, its place says it
    if layout.reduced(SIZE) != LINES:
        (sizes,) = layout.terms(rows.factors, [layout.reduced(SIZE)])
        sizes = np.ones(len(rows.score)) if sizes is None else sizes
        running = np.cumsum(sizes if weight == 1 else np.where(rows.factors["side"], sizes, sizes * weight))
    base = runs.first if running is None else np.append(0, running)[runs.first]

    def row_at(cell: Array, direction: int) -> Array:
        reach = base.take(cell) + (depths * (1 + direction * SLACK) - start.take(cell))
        reach += direction * _ROUNDING * np.abs(reach)
        row = np.ceil(reach).astype(np.intp) - 1 if running is None else running.searchsorted(reach)
        return np.asarray(row.clip(runs.first.take(cell), runs.last.take(cell)))

    low, high = at_depths(groups.spread(groups.values), groups, start + cells.size.take(runs.values), depths)
    return spans(row_at(low, -1), row_at(high, 1))


def _contenders(values: Array, runs: Runs) -> Array:
    """The intervals that could be their group's shallowest optimum: near the best, and above all before them."""
    best = runs.max(values)
    lowest = lowest_near(best)
    near = np.flatnonzero(values >= runs.spread(lowest))
    run = runs.last.searchsorted(near)
    # `2 * run` lifts each group above the last, so that one running maximum serves them all.
    height = 2 * run + (values[near] - lowest[run]) / (best - lowest)[run]
    return near[changes(np.maximum.accumulate(height))]
