"""Read a tally as a curve: the running sums of every group, and places on it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, ratio, sums_from
from fastlift.ranking.marks import Objective, lowest_equal
from fastlift.ranking.sums import ROWS, SIDES, SIZE, Product, Sums
from fastlift.ranking.tally import Tally

SNAP = 1e-12  # an edge this close to an interval's end, as a share of its own size, is that end


@dataclass(frozen=True)
class Cuts:
    """Places on the groups' curves. A cut selects the rows above it. Both arrays have the shape (group, cut)."""

    interval: Array  # the index in the tally of the interval that the cut lies in
    share: Array  # how far through that interval it lies, from 0 to 1

    def __getitem__(self, columns: slice) -> "Cuts":
        """Keep the same few cuts of every group."""
        return Cuts(self.interval[:, columns], self.share[:, columns])

    def as_rule(self) -> "Cuts":
        """Move each cut down to the end of the tie that it lies in, as a rule on the score would."""
        return Cuts(self.interval, np.ceil(self.share))

    def followed_by(self, other: "Cuts") -> "Cuts":
        """Give each group these cuts, and then the other ones."""
        return Cuts(np.hstack([self.interval, other.interval]), np.hstack([self.share, other.share]))


class Curve:
    """The gains curves of a tally that has an interval for every group.

    Unless a method says otherwise, arrays have the shape (group, cut), and sums (side, group, cut). What is the same
    for all of a group's cuts, such as `start` or `totals`, has 1 for the last axis.
    """

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.runs = Runs(tally.group)
        self.groups = self.runs.values[:, None]
        self.start = Cuts(self.runs.first[:, None], np.zeros(self.groups.shape))
        self.end = Cuts(self.runs.last[:, None], np.ones(self.groups.shape))
        self.best_score = tally.top[self.start.interval]
        self.worst_score = self.score_at(self.end)
        self._before: dict[Product, Array] = {}

    @cached_property
    def totals(self) -> Sums:
        """Each group's sums. They are exactly what its last cut selects, so that a share ends at 1."""
        return self.above(self.end, self.tally.sums.arrays)

    def before(self, products: Collection[Product]) -> Sums:
        """Return, for each interval, the sums of its group's better ones. The shape is (side, interval)."""
        wanted = self.tally.sums.only(products)
        uncached = {product: sums for product, sums in wanted.arrays.items() if product not in self._before}
        self._before |= Sums(wanted.layout, uncached).before(self.runs).arrays
        return Sums(wanted.layout, {product: self._before[product] for product in wanted.arrays})

    def at_sizes(self, sizes: Array) -> Cuts:
        """Find the cuts that select these amounts of SIZE."""
        interval = self._search_by_size.count_below(self.groups, sizes * (1 - SNAP))
        interval = np.minimum(interval, self.end.interval)
        selects_all = sizes >= self.totals.size * (1 - SNAP)
        interval = np.where(selects_all, self.end.interval, interval)

        unselected = self._cumulative_size.take(interval) - sizes  # of the interval's size
        is_at_interval_end = selects_all | (unselected <= sizes * SNAP)
        share = np.where(is_at_interval_end, 1, 1 - ratio(unselected, self._interval_size.take(interval)))
        return Cuts(interval, share)

    def at_scores(self, scores: Array, tie_share: Array | float = 1.0) -> Cuts:
        """Find the cuts that select every better score, and `tie_share` of the rows that have exactly this one."""
        last_reached = self._search_by_score().count_up_to(self.groups, -scores) - 1
        interval = np.maximum(last_reached, self.start.interval)
        share = np.where(self.tally.top[interval] == scores, tie_share, 1.0)
        selects_none = last_reached < interval
        return Cuts(interval, np.where(selects_none, 0, share))

    def at_best(self, objective: Objective) -> tuple[Array, Cuts]:
        """Find each group's optimum over all thresholds, and the shallowest cut that reaches it.

        Selecting nobody counts as a threshold, whose value is 0. Both results have the shape (group, 1).
        """
        totals = self.totals.only([ROWS]).map(lambda sums: self.runs.spread(sums.squeeze(axis=-1)))
        value_at_end = objective.value(self.before(objective.reads) + self.tally.sums, totals)  # of each interval
        best = np.maximum(self.runs.max(value_at_end), 0)
        good_enough = lowest_equal(best)

        interval_count = len(value_at_end)
        candidates = np.where(value_at_end >= self.runs.spread(good_enough), np.arange(interval_count), interval_count)
        shallowest = np.minimum.reduceat(candidates, self.runs.first)

        beats_nobody = good_enough > 0
        optimum = np.where(beats_nobody, best, 0.0)
        interval = np.where(beats_nobody, shallowest, self.runs.first)
        share = np.where(beats_nobody, 1.0, 0.0)
        return optimum[:, None], Cuts(interval[:, None], share[:, None])

    def above(self, cuts: Cuts, products: Collection[Product], power: int = 1) -> Sums:
        """Sum the rows that the cuts select. A row inside a tie counts by its share, raised to `power`."""
        selected = self.before(products).take(cuts.interval)
        share = cuts.share**power
        for product, sums in selected.arrays.items():
            sums += self.tally.sums.arrays[product].take(cuts.interval, axis=1) * share
        return selected

    def between(self, starts: Cuts, ends: Cuts, products: Collection[Product], power: int = 1) -> Sums:
        """Sum the rows from each start to its end. A row inside a tie counts by its share, raised to `power`.

        They are summed afresh: a difference of running sums would lose a small bin that follows a huge one.
        """
        # A bin is a share of the interval that it starts in, a share of the one that it ends in, and all in between.
        is_in_one_interval = starts.interval == ends.interval
        start_share = (np.where(is_in_one_interval, ends.share, 1) - starts.share) ** power
        end_share = np.where(is_in_one_interval, 0, ends.share) ** power
        has_inner = starts.interval + 1 < ends.interval
        first_inner = np.minimum(starts.interval + 1, ends.interval)
        # Summing from each bound to the next gives a bin's inner intervals, then a gap that is of no use, and so on.
        bounds = np.stack([first_inner, ends.interval], axis=-1).ravel()

        def sum_bins(sums: Array) -> Array:
            inner = sums_from(sums, bounds)[:, ::2].reshape(len(SIDES), *has_inner.shape)
            outer = sums.take(starts.interval, axis=1) * start_share + sums.take(ends.interval, axis=1) * end_share
            return np.asarray(np.where(has_inner, inner, 0) + outer)

        return self.tally.sums.only(products).map(sum_bins)

    def starts_of(self, ends: Cuts) -> Cuts:
        """Return where each bin begins, given where the bins end."""
        return self.start.followed_by(ends[:-1])

    def depth_at(self, cuts: Cuts) -> Array:
        """Return the share of its group's SIZE that each cut selects."""
        return ratio(self.above(cuts, [SIZE]).size, self.totals.size)

    def score_at(self, cuts: Cuts) -> Array:
        """Return the worst score that each cut selects, or NaN if it selects no row."""
        return np.where(cuts.share > 0, self.tally.bottom[cuts.interval], np.nan)

    def score_after(self, cuts: Cuts) -> Array:
        """Return the best score that each cut leaves, or NaN if it leaves no row."""
        is_at_interval_end = cuts.share == 1
        first_left = np.minimum(cuts.interval + is_at_interval_end, self.end.interval)
        selects_all = is_at_interval_end & (cuts.interval == self.end.interval)
        return np.where(selects_all, np.nan, self.tally.top[first_left])

    @cached_property
    def _interval_size(self) -> Array:
        return self.tally.sums.size

    @cached_property
    def _cumulative_size(self) -> Array:
        """From the top of each interval's group down to the interval's end."""
        cumulative: Array = self.before([SIZE]).size + self._interval_size
        return cumulative

    @cached_property
    def _search_by_size(self) -> GroupedSearch:
        return GroupedSearch(self.tally.group, self._cumulative_size)

    def _search_by_score(self) -> GroupedSearch:
        """Searches the intervals' best scores, which are negated so that they ascend."""
        top = self.tally.top
        # An interval of unknown scores lies on the same side of any marked score as the one before it.
        index_if_known = np.where(np.isnan(top), 0, np.arange(len(top)))
        index_if_known[self.runs.first] = self.runs.first
        filled_top = top[np.maximum.accumulate(index_if_known)]
        return GroupedSearch(self.tally.group, -np.fmax(filled_top, -np.inf))  # an empty group's NaN ranks last
