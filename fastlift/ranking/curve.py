"""Read a tally as a curve: the running sums of every group, and places on it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, ratio, sums_from
from fastlift.ranking.marks import Objective, lowest_equal
from fastlift.ranking.sums import ROWS, SIZE, Product, Sums
from fastlift.ranking.tally import Tally

SNAP = 1e-12  # an edge this close to a block's end is that end


@dataclass(frozen=True)
class Cuts:
    """Places on the curves, a row per group. Each lies `share` of the way through one interval."""

    interval: Array
    share: Array

    def __getitem__(self, columns: slice) -> "Cuts":
        return Cuts(self.interval[:, columns], self.share[:, columns])

    def as_rule(self) -> "Cuts":
        """Moved down to the end of the tie that they lie in."""
        return Cuts(self.interval, np.ceil(self.share))

    def followed_by(self, other: "Cuts") -> "Cuts":
        return Cuts(np.hstack([self.interval, other.interval]), np.hstack([self.share, other.share]))


class Curve:
    """Of a tally that has an interval for every group."""

    def __init__(self, tally: Tally) -> None:
        self.tally, self.runs = tally, Runs(tally.group)
        self.groups = self.runs.values[:, None]
        self.start = Cuts(self.runs.first[:, None], np.zeros(self.groups.shape))
        self.end = Cuts(self.runs.last[:, None], np.ones(self.groups.shape))
        self.best_score, self.worst_score = tally.top[self.start.interval], self.score_at(self.end)
        self._before: dict[Product, Array] = {}

    @cached_property
    def totals(self) -> Sums:
        """Exactly what the last cut selects, so that a share ends at 1."""
        return self.above(self.end, self.tally.sums.arrays)

    def before(self, products: Collection[Product]) -> Sums:
        """For each interval, the sums of its group's better ones."""
        own = self.tally.sums.only(products)
        new = Sums(
            own.layout, {product: values for product, values in own.arrays.items() if product not in self._before}
        )
        self._before |= new.before(self.runs).arrays
        return Sums(own.layout, {product: self._before[product] for product in own.arrays})

    def at_sizes(self, sizes: Array) -> Cuts:
        own, after, search = self._sizes
        is_end = sizes >= self.totals.size * (1 - SNAP)
        interval = np.minimum(search.count_below(self.groups, sizes * (1 - SNAP)), self.end.interval)
        interval = np.where(is_end, self.end.interval, interval)
        beyond = after.take(interval) - sizes
        return Cuts(interval, np.where(is_end | (beyond <= sizes * SNAP), 1, 1 - ratio(beyond, own.take(interval))))

    def at_scores(self, scores: Array, tie_share: Array | float = 1.0) -> Cuts:
        """Below every better score, and `tie_share` of the way through the rows that have this one."""
        top = self.tally.top
        # An interval of unknown scores lies on the same side of any marked score as the one before it.
        known = np.where(np.isnan(top), 0, np.arange(len(top)))
        known[self.runs.first] = self.runs.first
        search = GroupedSearch(self.tally.group, -np.fmax(top[np.maximum.accumulate(known)], -np.inf))
        reached = search.count_up_to(self.groups, -scores) - 1
        interval = np.maximum(reached, self.start.interval)
        return Cuts(interval, np.where(reached < interval, 0, np.where(top[interval] == scores, tie_share, 1.0)))

    def at_best(self, objective: Objective) -> tuple[Array, Cuts]:
        """The optimum over all thresholds, selecting nobody included, and the shallowest cut to reach it."""
        totals = self.totals.only([ROWS]).map(lambda values: self.runs.spread(values[..., 0]))
        values = objective.value(self.before(objective.reads) + self.tally.sums, totals)
        best = np.maximum(self.runs.max(values), 0)
        lowest = lowest_equal(best)
        reaching = np.where(values >= self.runs.spread(lowest), np.arange(len(values)), len(values))
        interval = np.where(lowest > 0, np.minimum.reduceat(reaching, self.runs.first), self.runs.first)
        return np.where(lowest > 0, best, 0.0)[:, None], Cuts(interval[:, None], (lowest > 0)[:, None] * 1.0)

    def above(self, cuts: Cuts, products: Collection[Product], power: int = 1) -> Sums:
        """The sums of the rows that the cuts select. A row inside a tie counts by its share, to some power."""
        before, share = self.before(products).take(cuts.interval), cuts.share**power
        for product, values in before.arrays.items():
            values += self.tally.sums.arrays[product].take(cuts.interval, axis=1) * share
        return before

    def between(self, starts: Cuts, ends: Cuts, products: Collection[Product], power: int = 1) -> Sums:
        """Summed afresh: a difference of running sums would lose a small bin that follows a huge one."""
        is_inside = starts.interval == ends.interval
        start_share = (np.where(is_inside, ends.share, 1) - starts.share) ** power
        end_share = np.where(is_inside, 0, ends.share) ** power
        bounds = np.stack([np.minimum(starts.interval + 1, ends.interval), ends.interval], axis=-1).ravel()
        has_whole = starts.interval + 1 < ends.interval

        def add(values: Array) -> Array:
            whole = sums_from(values, bounds)[:, ::2].reshape(2, *has_whole.shape)
            parts = values.take(starts.interval, axis=1) * start_share + values.take(ends.interval, axis=1) * end_share
            return np.asarray(np.where(has_whole, whole, 0) + parts)

        return self.tally.sums.only(products).map(add)

    def starts_of(self, ends: Cuts) -> Cuts:
        """Where each bin begins, given where they end."""
        return self.start.followed_by(ends[:-1])

    def depth_at(self, cuts: Cuts) -> Array:
        return ratio(self.above(cuts, [SIZE]).size, self.totals.size)

    def score_at(self, cuts: Cuts) -> Array:
        """The worst score that the cuts select."""
        return np.where(cuts.share > 0, self.tally.bottom[cuts.interval], np.nan)

    def score_after(self, cuts: Cuts) -> Array:
        """The best score that the cuts leave."""
        scores = self.tally.top[np.minimum(cuts.interval + (cuts.share == 1), self.end.interval)]
        return np.where((cuts.interval == self.end.interval) & (cuts.share == 1), np.nan, scores)

    @cached_property
    def _sizes(self) -> tuple[Array, Array, GroupedSearch]:
        own = self.tally.sums.size
        after = self.before([SIZE]).size + own
        return own, after, GroupedSearch(self.tally.group, after)
