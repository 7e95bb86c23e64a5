"""Decide which cells, and then which blocks of equal scores, an answer depends on."""

from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, changes, spans
from fastlift.ranking.census import Cells
from fastlift.ranking.objectives import Objective, lowest_equal
from fastlift.ranking.sums import Sums
from fastlift.ranking.tally import Tally

# The passes add the same weights in different orders, so a depth is looked for this far to either side.
_SLACK = 1e-9
RANKED_MEASURES = ("rows", "size", "amount")


@dataclass
class Marks:
    """Where one model's tally must be exact. The arrays have a row per group."""

    depths: Array  # as sizes, not shares
    cutoffs: Array
    objectives: list[Objective]
    auc: bool = False
    keeps_ties: bool = False


def open_cells(cells: Cells, before: Sums, totals: Sums, marks: Marks) -> tuple[Array, Array]:
    """The cells whose inner order matters, and those of them that a depth or a cut-off may lie in."""
    tally = cells.tally
    runs = Runs(tally.group)
    after = before + tally.sums
    is_open = _at_depths(tally, runs, after, marks)
    if marks.keeps_ties:  # an edge may move to its cell's end, and the next bin reports its best score
        is_open[1:] |= is_open[:-1].copy()

    # The bins on both sides of a cut-off report their nearest scores, which may lie in the next cells.
    slots = cells.slots_of_scores(runs.values[:, None], marks.cutoffs[runs.values])
    first, last = runs.first[:, None], runs.last[:, None]
    above, below = cells.slot.searchsorted(slots) - 1, cells.slot.searchsorted(slots, side="right")
    is_open[spans(above.clip(first, last), below.clip(first, last))] = True

    is_cut, totals = is_open.copy(), totals.only("rows").take(tally.group)
    for objective in marks.objectives:
        best = np.maximum(runs.max(objective.value(after, totals)), 0)
        upside = objective.upside(tally.sums, totals)
        could_win = objective.value(before, totals) + upside >= runs.spread(lowest_equal(lowest_equal(best)))
        is_open |= could_win & (upside > 0)
    if marks.auc:
        is_open |= tally.sums.positives > 0
    return is_open, is_cut


def interval_starts(blocks: Tally, cell: Array, before: Sums, totals: Sums, marks: Marks) -> Array:
    """Where sorted blocks must stay apart. Those in between can be joined without changing an answer."""
    runs = Runs(blocks.group)
    after = before + blocks.sums
    stands_alone = _at_depths(blocks, runs, after, marks)
    if marks.cutoffs.size:
        reaching = GroupedSearch(blocks.group, -blocks.top).count_up_to(
            runs.values[:, None], -marks.cutoffs[runs.values]
        )
        stands_alone[np.maximum(reaching - 1, 0)] = True
    for objective in marks.objectives:
        stands_alone[_contenders(objective.value(after, totals), runs, blocks.group)] = True
    starts = changes(cell) | stands_alone
    starts[1:] |= stands_alone[:-1]
    return np.flatnonzero(starts)


def _at_depths(tally: Tally, runs: Runs, after: Sums, marks: Marks) -> Array:
    """The intervals that touch a marked depth, and each group's two ends."""
    sizes, depths = after.size, marks.depths[runs.values]
    search = GroupedSearch(tally.group, sizes)
    low = np.minimum(search.count_below(runs.values[:, None], depths * (1 - _SLACK)), runs.last[:, None])
    high = low.copy()
    run, mark = np.nonzero(sizes[low] < depths * (1 + _SLACK))
    high[run, mark] = np.minimum(search.count_below(runs.values[run], depths[run, mark] * (1 + _SLACK)), runs.last[run])
    is_marked = np.zeros(len(tally), dtype=bool)
    is_marked[spans(low, high)] = is_marked[runs.first] = is_marked[runs.last] = True
    return is_marked


def _contenders(values: Array, runs: Runs, group: Array) -> Array:
    """The blocks that could be their group's shallowest optimum: near the best, and above all before them."""
    best = runs.max(values)
    lowest = lowest_equal(lowest_equal(best))
    near = np.flatnonzero(values >= runs.spread(lowest))
    run = runs.values.searchsorted(group[near])
    height = 2 * run + (values[near] - lowest[run]) / (best - lowest)[run]
    return near[changes(np.maximum.accumulate(height))]
