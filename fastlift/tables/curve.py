"""The gains curve of every group, and the places where it is cut."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastlift.arrays import Array, GroupedSearch, Runs, ratio
from fastlift.ranking.objectives import Objective, lowest_equal
from fastlift.ranking.sums import Sums
from fastlift.ranking.tally import Tally

SNAP = 1e-12  # an edge this close to a block's end is that end


@dataclass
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
    def __init__(self, tally: Tally, groups: int) -> None:
        self.tally = _with_every_group(tally, groups)
        self.runs = Runs(self.tally.group)
        self.groups = self.runs.values[:, None]
        self.start = Cuts(self.runs.first[:, None], np.zeros((groups, 1)))
        self.end = Cuts(self.runs.last[:, None], np.ones((groups, 1)))
        sums = self.tally.sums
        self.before = sums.only(*sums.layout.measures.keys() - {"score"}).before(self.runs)
        self.totals = self.above(self.end)
        self.best_score, self.worst_score = self.tally.top[self.start.interval], self.score_at(self.end)

    def at_sizes(self, sizes: Array) -> Cuts:
        own, after, search = self._sizes
        is_end = sizes >= self.totals.size * (1 - SNAP)
        interval = np.where(is_end, self.end.interval, search.count_below(self.groups, sizes * (1 - SNAP)))
        beyond = after[interval] - sizes
        return Cuts(interval, np.where(is_end | (beyond <= sizes * SNAP), 1, 1 - ratio(beyond, own[interval])))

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
        totals = self.totals.only("rows").map(lambda values: self.runs.spread(values[..., 0]))
        values = objective.value(self.before.only("rows", "amount") + self.tally.sums, totals)
        best = np.maximum(self.runs.max(values), 0)
        lowest = lowest_equal(best)
        reaching = np.where(values >= self.runs.spread(lowest), np.arange(len(values)), len(values))
        interval = np.where(lowest > 0, np.minimum.reduceat(reaching, self.runs.first), self.runs.first)
        return np.where(lowest > 0, best, 0.0)[:, None], Cuts(interval[:, None], (lowest > 0)[:, None] * 1.0)

    def above(self, cuts: Cuts, *measures: str) -> Sums:
        """The sums of the rows that the cuts select: all of them, or those named."""
        before = (self.before.only(*measures) if measures else self.before).take(cuts.interval)
        for product, values in before.arrays.items():
            values += self.tally.sums.arrays[product].take(cuts.interval, axis=1) * cuts.share
        return before

    def depth_at(self, cuts: Cuts) -> Array:
        return ratio(self.above(cuts, "size").size, self.totals.size)

    def score_at(self, cuts: Cuts) -> Array:
        """The worst score that the cuts select."""
        return np.where(cuts.share > 0, self.tally.bottom[cuts.interval], np.nan)

    def score_after(self, cuts: Cuts) -> Array:
        """The best score that the cuts leave."""
        scores: Array = self.tally.top[np.minimum(cuts.interval + (cuts.share == 1), self.end.interval)]
        return scores

    def between(self, starts: Cuts, ends: Cuts, *measures: str) -> Sums:
        """Summed afresh: a difference of running sums would lose a small bin that follows a huge one."""
        is_inside = starts.interval == ends.interval
        start_share = np.where(is_inside, ends.share, 1) - starts.share
        end_share = np.where(is_inside, 0, ends.share)
        bounds = np.stack([np.minimum(starts.interval + 1, ends.interval), ends.interval], axis=-1).ravel()
        has_whole = starts.interval + 1 < ends.interval

        def add(values: Array) -> Array:
            whole = np.add.reduceat(values, bounds, axis=1)[:, ::2].reshape(2, *has_whole.shape)
            ends_sum = (
                values.take(starts.interval, axis=1) * start_share + values.take(ends.interval, axis=1) * end_share
            )
            return np.asarray(np.where(has_whole, whole, 0) + ends_sum)

        return self.tally.sums.only(*measures).map(add)

    @cached_property
    def _sizes(self) -> tuple[Array, Array, GroupedSearch]:
        own = self.tally.sums.size
        after = self.before.size + own
        return own, after, GroupedSearch(self.tally.group, after)


def _with_every_group(tally: Tally, groups: int) -> Tally:
    """A group whose rows were all left out gets one empty interval, so that it stays in the tables."""
    is_absent = np.ones(groups, dtype=bool)
    is_absent[tally.group] = False
    if not is_absent.any():
        return tally
    absent = np.flatnonzero(is_absent)
    unknown = np.full(len(absent), np.nan)
    both = Tally.concat([tally, Tally(absent, unknown, unknown, tally.sums.map(lambda _: np.zeros((2, len(absent)))))])
    return both.take(both.group.argsort(kind="stable"))
