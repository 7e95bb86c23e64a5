"""Reduce the sorted rows of some open cells to the few intervals that the marks need.

A score that must be exact *stands alone*: its rows are an interval by themselves. Whatever lies between two such
scores is joined, though never across the end of a cell. Here is one cell, with a bin's edge in its third row:

    score       0.59  0.58  0.57  0.57  0.55  0.54  0.52
    is marked   no    no    yes   no    no    no    no
    interval    0     0     1     1     2     2     2

It takes two steps. `find_intervals` also leaves every positive alone if an objective or a statistic depends on its
rank. `narrow` works those out, and then joins the intervals that were needed only for that.
"""

from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, changes, spans
from fastlift.ranking.cells.open_cells import SLACK, OpenCells, Piece, at_depths, running_products
from fastlift.ranking.marks import EXTREMES, Linear, Marks, lowest_near
from fastlift.ranking.placements import rank_sums
from fastlift.ranking.sums import LINES, RUNNING, SIZE, Factors, Layout, Sums
from fastlift.ranking.tally import POOLED, Tally

_ROUNDING = 1e-12  # the relative error that is allowed for in a running sum over a whole part

# The directions in which a depth is moved, to allow for rounding.
_SHALLOWER = -1
_DEEPER = 1


@dataclass(frozen=True)
class SortedRows:
    """The rows of some open cells, cell by cell and best first.

    Attributes:
        cells: A run of rows for each cell. Its value is the cell's index in the series' `OpenCells`.
        score: Each row's score. The shape is (rows,).
        factors: Each row's side and other factors, in the same shape.
    """

    cells: Runs
    score: Array
    factors: Factors


@dataclass(frozen=True)
class Intervals:
    """Sorted rows, joined wherever no mark, objective or statistic depends on their order.

    Attributes:
        tally: The intervals. In place of a group, each has the index of its cell in the series' `OpenCells`.
        is_marked: Whether each interval holds a marked row. The shape is (intervals,).
        lengths: The number of sorted rows in each interval, in the same shape.
    """

    tally: Tally
    is_marked: Array
    lengths: Array


def find_intervals(cells: OpenCells, rows: SortedRows, start: Sums, negative_weight: float) -> Intervals:
    """Join sorted rows into intervals, and sum each.

    Args:
        cells: All the open cells of the series.
        rows: The sorted rows of some of them.
        start: For each cell among the rows, the sums of all that its group ranks above the first of those rows.
        negative_weight: What a base rate multiplies each negative's weight by.
    """
    is_new_score = changes(rows.score)
    is_new_score[rows.cells.first] = True
    marked_rows = _marked_rows(cells, rows, start, negative_weight, is_new_score)

    starts_interval = _interval_starts(cells.marks, rows, marked_rows, is_new_score)
    first_row = np.flatnonzero(starts_interval)
    lengths = np.diff(first_row, append=len(starts_interval))
    sums = cells.totals.layout.interval_sums(starts_interval, first_row, rows.factors).reweighted(negative_weight)

    is_marked = np.zeros(len(first_row), dtype=bool)
    is_marked[first_row.searchsorted(marked_rows, side="right") - 1] = True

    intervals_per_cell = np.diff(first_row.searchsorted(rows.cells.first), append=len(first_row))
    cell = np.repeat(rows.cells.values, intervals_per_cell)
    best_score = rows.score.take(first_row)
    worst_score = rows.score.take(first_row + lengths - 1)
    return Intervals(Tally(cell, best_score, worst_score, sums), is_marked, lengths)


def narrow(cells: OpenCells, intervals: Intervals, start: Sums) -> tuple[Piece, dict[str, Linear]]:
    """Work out the statistics and objectives on the intervals, and keep apart only those that the tally needs.

    `cells` and `start` are those that `find_intervals` was given.

    Returns:
        The piece of the tally; and by its name, each statistic's placement in each of the given intervals.
    """
    marks = cells.marks
    cell = intervals.tally.group
    by_cell = Runs(cell)
    tally = Tally(cells.group.take(cell), intervals.tally.top, intervals.tally.bottom, intervals.tally.sums)
    by_group = Runs(tally.group)

    # For each interval: the sums of all that its group ranks above it, and its group's totals.
    before = tally.sums.only(running_products(marks)).before(by_cell) + start.map(by_cell.spread)
    totals = cells.totals.only(RUNNING).take(by_group.values)
    if len(by_group.values) > 1:  # those of a single group broadcast as they are
        totals = totals.map(by_group.spread)
    sums, placements = rank_sums(marks.statistics, tally.sums, before, totals, by_group)

    stands_alone = intervals.is_marked.copy()
    for objective in marks.objectives:
        contenders = _contenders(objective.value(before + tally.sums, totals), by_group)
        stands_alone[contenders] = True
    starts_interval = _at_and_after(stands_alone)
    starts_interval[by_cell.first] = True
    first = np.flatnonzero(starts_interval)
    piece = Piece(tally.merged(first), cells.slot.take(cell.take(first)), by_group.values, sums)
    return piece, placements


def _interval_starts(marks: Marks, rows: SortedRows, marked_rows: Array, is_new_score: Array) -> Array:
    """Return a mask of the rows that begin an interval. Rows with the same score are never parted."""
    if any(statistic.needs_every_score for statistic in marks.statistics):
        return is_new_score

    if marks.objectives or marks.statistics:
        is_positive = rows.factors["side"]
        stands_alone = is_positive.copy()
    else:
        stands_alone = np.zeros_like(is_new_score)
    stands_alone[marked_rows] = True
    if not is_new_score.all():
        stands_alone = _with_whole_ties(stands_alone, is_new_score)

    starts_interval = _at_and_after(stands_alone)
    starts_interval &= is_new_score
    starts_interval[rows.cells.first] = True
    return starts_interval


def _with_whole_ties(is_chosen: Array, is_new_score: Array) -> Array:
    """Extend a mask of rows to all the rows that tie with one of them."""
    first_of_tie = np.flatnonzero(is_new_score)
    is_tie_chosen = np.logical_or.reduceat(is_chosen, first_of_tie)
    return np.repeat(is_tie_chosen, np.diff(first_of_tie, append=len(is_new_score)))


def _at_and_after(stands_alone: Array) -> Array:
    """Return a mask of where intervals must start: at each element that stands alone, and at the one after it."""
    starts = stands_alone.copy()
    starts[1:] |= stands_alone[:-1]
    return starts


def _marked_rows(cells: OpenCells, rows: SortedRows, start: Sums, negative_weight: float, is_new_score: Array) -> Array:
    """Return the indices of the rows at each group's ends, at its depths and at its cut-offs. Some may repeat.

    These rows are only some of a group's. A mark that lies outside them marks a row at their edge, which is harmless.
    """
    group_of_cell = cells.group.take(rows.cells.values)
    cells_by_group = Runs(group_of_cell)
    groups = cells_by_group.values
    first_of_group = rows.cells.first.take(cells_by_group.first)
    last_of_group = rows.cells.last.take(cells_by_group.last)
    marked = [first_of_group, last_of_group]

    marked.append(_rows_at_depths(cells, rows, cells_by_group, start.size, negative_weight))

    if cells.marks.cutoffs.size:
        # The search needs ascending values, so the scores are negated.
        search = GroupedSearch(rows.cells.spread(group_of_cell), -rows.score)
        last_to_reach = search.count_up_to(groups[:, None], -cells.marks.cutoffs[groups]) - 1
        marked.append(np.maximum(last_to_reach, 0).ravel())

    if groups[0] == POOLED:
        first_of_score = np.flatnonzero(is_new_score[: last_of_group[0] + 1])
        marked.append(first_of_score[:EXTREMES])
        marked.append(first_of_score[-EXTREMES:])
    return np.concatenate(marked)


def _rows_at_depths(
    cells: OpenCells, rows: SortedRows, cells_by_group: Runs, size_above: Array, negative_weight: float
) -> Array:
    """Return the index of every row that one of its group's depths touches.

    `size_above` has, for each cell among the rows, the size of all that its group ranks above those rows.
    """
    by_cell = rows.cells
    depths = cells.marks.depths[cells_by_group.values]  # (groups among the rows, marks)
    pooled_only = cells.marks.pooled_only_depths
    if pooled_only is not None and cells_by_group.values[0] == POOLED:  # in a segment, they only mark a few more rows
        depths = np.hstack([depths, np.tile(pooled_only, (len(depths), 1))])

    # The running size goes through all these rows, across cells and groups. `cell_offset` is its value at each cell.
    running_size = _running_size(cells.totals.layout, rows, negative_weight)
    cell_offset = by_cell.first
    if running_size is not None:
        cell_offset = np.append(0, running_size)[by_cell.first]

    def row_at(cell: Array, direction: int) -> Array:
        """Find each depth's row in the given cell, after moving the depth a little in one direction."""
        reach = cell_offset.take(cell) + (depths * (1 + direction * SLACK) - size_above.take(cell))
        reach += direction * _ROUNDING * np.abs(reach)
        return _row_reaching(reach, running_size).clip(by_cell.first.take(cell), by_cell.last.take(cell))

    group_of_cell = cells_by_group.spread(cells_by_group.values)
    size_to_end = size_above + cells.size.take(by_cell.values)
    first_cell, last_cell = at_depths(group_of_cell, cells_by_group, size_to_end, depths)
    return spans(row_at(first_cell, _SHALLOWER), row_at(last_cell, _DEEPER))


def _running_size(layout: Layout, rows: SortedRows, negative_weight: float) -> Array | None:
    """Return the size of the rows down to the end of each. If each has the size 1, its index says that: return None."""
    size_product = layout.reduced(SIZE)
    if size_product == LINES:
        return None
    (sizes,) = layout.terms(rows.factors, [size_product])
    if sizes is None:
        sizes = np.ones(len(rows.score))
    if negative_weight != 1:
        sizes = np.where(rows.factors["side"], sizes, sizes * negative_weight)
    return np.cumsum(sizes)


def _row_reaching(sizes: Array, running_size: Array | None) -> Array:
    """Return the first row at which the `_running_size` reaches each of `sizes`."""
    if running_size is None:
        return np.asarray(np.ceil(sizes).astype(np.intp) - 1)
    return running_size.searchsorted(sizes)


def _contenders(objective_values: Array, by_group: Runs) -> Array:
    """Return the intervals that could be their group's shallowest optimum: near the best, and above all before them.

    `objective_values` has the objective at the end of each interval. The group's other parts are not known here, so
    an interval that falls short of the best by no more than rounding is kept too.
    """
    best = by_group.max(objective_values)
    lowest = lowest_near(best)
    near = np.flatnonzero(objective_values >= by_group.spread(lowest))
    run = by_group.last.searchsorted(near)
    closeness = (objective_values[near] - lowest[run]) / (best - lowest)[run]  # from 0 to 1
    # Adding `2 * run` lifts each group above the one before, so that one running maximum serves them all.
    record = np.maximum.accumulate(2 * run + closeness)
    return near[changes(record)]
