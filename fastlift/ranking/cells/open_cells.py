"""Decide which cells are *open*: those that a mark could lie in. Only their rows are sorted.

Suppose that a segment has eight cells of 100 rows, and one mark, at a depth of 450 rows:

    cell              0    1    2    3    4    5    6    7
    rows to its end   100  200  300  400  500  600  700  800
    is open           yes  no   no   no   yes  no   no   yes

Cell 4 holds the mark, and a group's first and last cells are always open. The second scan sorts the rows of those
three. Cells 1 to 3 become one interval of the tally, and cells 5 and 6 another.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, changes, spans
from fastlift.ranking.cells.counting import Cells, Slots
from fastlift.ranking.marks import EXTREMES, Marks, lowest_near
from fastlift.ranking.placements import rank_sums
from fastlift.ranking.sums import LINES, POSITIVES, ROWS, RUNNING, SIZE, Product, Sums
from fastlift.ranking.tally import POOLED, RankSums, Tally

# The scans add the same weights in different orders, so a depth is looked for this share of itself to either side.
SLACK = 1e-9


@dataclass(frozen=True)
class Piece:
    """Some intervals of the final tally. The pieces are put together in the order of their slots.

    Attributes:
        tally: The intervals.
        slot: The slot of the cell that each interval starts in. The shape is (intervals,).
        groups: The groups that the piece has intervals of, in ascending order.
        rank_sums: What the piece adds to the rank sums of those groups. Each has the shape (sides, len(groups)).
    """

    tally: Tally
    slot: Array
    groups: Array = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    rank_sums: RankSums = field(default_factory=dict)


@dataclass(frozen=True)
class OpenCells:
    """The cells of one series that need sorting, and what the first scan found out about each.

    Attributes:
        slots: How the series' cells are numbered.
        marks: Where its tally must be exact.
        totals: The sums of each group, whether or not it has a cell here.
        slot: Each cell's slot, in ascending order. The shape is (cells,).
        group: Each cell's group. The shape is (cells,).
        lines: How many of the input's records each cell holds. The shape is (sides, cells).
        size: Each cell's size, which is what depths are measured in. The shape is (cells,).
        before: For each cell, the sums of all better cells in its group. It has only the `running_products`.
    """

    slots: Slots
    marks: Marks
    totals: Sums
    slot: Array
    group: Array
    lines: Array
    size: Array
    before: Sums

    def only(self, *, pooled: bool) -> "OpenCells":
        """Keep the pooled group's cells, or else those of the segments."""
        is_pooled = self.group == POOLED
        kept = np.flatnonzero(is_pooled if pooled else ~is_pooled)
        return replace(
            self,
            slot=self.slot[kept],
            group=self.group[kept],
            lines=self.lines[:, kept],
            size=self.size[kept],
            before=self.before.take(kept),
        )


def running_products(marks: Marks) -> list[Product]:
    """List the sums whose running totals decide where the marks lie."""
    products = list(RUNNING)
    for objective in marks.objectives:
        products += objective.reads
    return products


def split_cells(cells: Cells, marks: Marks, totals: Sums, *, sorts_every_row: bool) -> tuple[OpenCells, Piece]:
    """Split a series' cells into those that need sorting, and the piece of the tally that the others make.

    `totals` has the sums of each group. `sorts_every_row` is for a series whose rank statistics are compared with
    another's, which needs the rank of each single row.
    """
    tally = cells.tally
    by_group = Runs(tally.group)
    before = tally.sums.only(running_products(marks)).before(by_group)
    if sorts_every_row:
        is_open = np.ones(len(tally), dtype=bool)
        needs_sorting = is_open
    else:
        is_open = _which_are_open(cells, by_group, before, totals, marks)
        needs_sorting = is_open & np.isnan(tally.top)  # a cell with a single score is exact already

    to_sort = np.flatnonzero(needs_sorting)
    sums_to_sort = tally.sums.only([LINES, SIZE]).take(to_sort)
    open_cells = OpenCells(
        slots=cells.slots,
        marks=marks,
        totals=totals,
        slot=cells.slot[to_sort],
        group=tally.group[to_sort],
        lines=sums_to_sort[LINES],
        size=sums_to_sort.size,
        before=before.take(to_sort),
    )
    return open_cells, _piece_of(cells, np.flatnonzero(~needs_sorting), is_open, before, totals, marks)


def at_depths(group: Array, by_group: Runs, size_to_end: Array, depths: Array) -> tuple[Array, Array]:
    """Find the first and the last cell that each depth touches. They differ if it is within `SLACK` of a cell's end.

    Args:
        group: Each cell's group, in ascending order. The shape is (cells,).
        by_group: The runs in `group`.
        size_to_end: The size of each cell's group from its top down to the end of that cell. The shape is (cells,).
        depths: Sizes, in the shape (runs, marks).

    Returns:
        Two arrays of indices into the cells, each in the shape (runs, marks).
    """
    search = GroupedSearch(group, size_to_end)
    end_of_group = by_group.last[:, None]
    first = np.minimum(search.count_below(by_group.values[:, None], depths * (1 - SLACK)), end_of_group)

    # Few depths reach into a later cell, so only those are searched for again.
    last = first.copy()
    reaches_further = (size_to_end.take(first) < depths * (1 + SLACK)) & (first < end_of_group)
    run, mark = np.nonzero(reaches_further)
    reached = search.count_below(by_group.values[run], depths[run, mark] * (1 + SLACK))
    last[run, mark] = np.minimum(reached, by_group.last[run])
    return first, last


def _piece_of(cells: Cells, finished: Array, is_open: Array, before: Sums, totals: Sums, marks: Marks) -> Piece:
    """Make the piece for the cells that need no sorting. `finished` has their indices among all the cells."""
    tally = cells.tally.take(finished)
    if not len(finished):
        return Piece(tally, slot=finished)

    by_group = Runs(tally.group)
    sums: RankSums = {}
    if marks.statistics:
        sums, _ = rank_sums(marks.statistics, tally.sums, before.take(finished), totals.take(tally.group), by_group)

    # An open cell is an interval by itself, and consecutive closed cells become one. A group's ends are open, so no
    # interval spans two groups.
    starts_interval = is_open | changes(is_open)
    first = np.flatnonzero(starts_interval[finished])
    return Piece(tally.merged(first), cells.slot[finished[first]], by_group.values, sums)


def _which_are_open(cells: Cells, by_group: Runs, before: Sums, totals: Sums, marks: Marks) -> Array:
    """Return a mask of the open cells. `before` has the sums of the better cells in each cell's group."""
    tally = cells.tally
    has_one_cell_per_group = len(tally) == len(by_group.first)
    if has_one_cell_per_group or any(statistic.needs_every_score for statistic in marks.statistics):
        return np.ones(len(tally), dtype=bool)

    is_open = np.zeros(len(tally), dtype=bool)
    after = before + tally.sums
    is_open[_around_depths(tally, by_group, after, marks)] = True

    # What follows an optimum or a kept tie reports its best score, which may lie in the next cell.
    could_win = _could_hold_optimum(tally, by_group, before, after, totals, marks)
    opens_next = could_win
    if marks.keeps_ties:
        opens_next = could_win | is_open
    is_open[1:] |= opens_next[:-1]
    is_open |= could_win

    is_open[_around_cutoffs(cells, by_group, marks)] = True

    # Each group reports its best and its worst score, and the pooled group several of each.
    is_open[by_group.first] = True
    is_open[by_group.last] = True
    if tally.group[0] == POOLED:
        is_open_in_pooled = is_open[: by_group.lengths[0]]  # a view, so writing to it changes `is_open`
        is_open_in_pooled[:EXTREMES] = True
        is_open_in_pooled[-EXTREMES:] = True
        if marks.statistics:  # nearly all are open anyway, and then the segments' rows need no copy of their own
            is_open_in_pooled[:] = True

    if marks.statistics:  # they depend on each positive's rank, but not on the order of consecutive negatives
        is_open |= tally.sums[LINES][POSITIVES] > 0
    return is_open


def _around_depths(tally: Tally, by_group: Runs, after: Sums, marks: Marks) -> Array:
    """Return the index of every cell that one of its group's depths touches."""
    first, last = at_depths(tally.group, by_group, after.size, marks.depths[by_group.values])
    touched = spans(first, last)
    if marks.pooled_only_depths is None or tally.group[0] != POOLED:
        return touched
    pooled = Runs.of_lengths(by_group.values[:1], by_group.lengths[:1])
    first, last = at_depths(tally.group, pooled, after.size, marks.pooled_only_depths[None, :])
    return np.append(touched, spans(first, last))


def _could_hold_optimum(tally: Tally, by_group: Runs, before: Sums, after: Sums, totals: Sums, marks: Marks) -> Array:
    """Return a mask of the cells whose best case comes near the best value of an objective at any cell's end.

    `before` and `after` have the running sums of each cell's group, at the start and at the end of that cell.
    """
    group_totals = totals.only([ROWS]).take(tally.group)
    could_win = np.zeros(len(tally), dtype=bool)
    for objective in marks.objectives:
        best_so_far = np.maximum(by_group.max(objective.value(after, group_totals)), 0)  # selecting nobody gives 0
        upside = objective.upside(tally.sums, group_totals)
        is_near = objective.value(before, group_totals) + upside >= by_group.spread(lowest_near(best_so_far))
        could_win |= is_near & (upside > 0)
    return could_win


def _around_cutoffs(cells: Cells, by_group: Runs, marks: Marks) -> Array:
    """Return the index of the cell that holds each cut-off, if any does, and of the nearest on either side.

    The bins on both sides of a cut-off report the score that is nearest to it, which may lie in the next cell.
    """
    cutoff_slots = cells.slots.of_scores(by_group.values[:, None], marks.cutoffs[by_group.values])
    cell_above = cells.slot.searchsorted(cutoff_slots) - 1
    cell_below = cells.slot.searchsorted(cutoff_slots, side="right")
    start_of_group = by_group.first[:, None]
    end_of_group = by_group.last[:, None]
    return spans(cell_above.clip(start_of_group, end_of_group), cell_below.clip(start_of_group, end_of_group))
