"""One model's ranking with its edges placed. The frame of sums is read off this."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fastlift.arrays import Array
from fastlift.measures.binning import Binning, Edges
from fastlift.observations import ScoreName
from fastlift.ranking.curve import Curve, Cuts
from fastlift.ranking.folds import Folds
from fastlift.ranking.groups import Groups
from fastlift.ranking.sums import SIDES, Product
from fastlift.ranking.tally import POOLED, Tally

T = TypeVar("T")


class Binned:
    """One model, for a chunk of consecutive groups. Every array has a row per group of that chunk.

    Attributes:
        groups: All the groups of the run.
        index: The model's number among the plan's models.
        chunk: The groups that this holds.
        highest_score, lowest_score: Of the pooled rows, signed as they are ranked.
        actual: The same rows ranked by their actual rate, if the run has that model.
        folds: The sums per fold, if the run has a cluster.
    """

    def __init__(self, groups: Groups, index: int, chunk: slice, tally: Tally, binning: Binning) -> None:
        """`tally` and `binning` are of all the groups."""
        self.groups = groups
        self.index = index
        self.chunk = chunk
        self.model = groups.plan.models[index]
        self.curve = Curve(tally.of_groups(chunk))
        self.binning = binning.of_groups(chunk)
        self.highest_score = float(tally.top[0])
        self.lowest_score = float(tally.bottom[tally.group.searchsorted(POOLED, side="right") - 1])
        self.actual: Binned | None = None
        self.folds: Folds | None = None
        self._remembered: dict[Hashable, Any] = {}

    @property
    def name(self) -> ScoreName:
        assert self.model.score
        return self.model.score.full_name

    @property
    def has_pooled(self) -> bool:
        """Whether the chunk's first group is the pooled rows."""
        return bool(self.chunk.start == POOLED)

    @property
    def group_numbers(self) -> Array:
        """Each group's number in the whole run, with shape (groups, 1)."""
        return np.arange(self.chunk.start, self.chunk.stop, dtype=np.uint32)[:, None]

    @property
    def products(self) -> list[Product]:
        """Everything that was summed."""
        return list(self.curve.tally.sums.arrays)

    @property
    def has_negative_outcomes(self) -> bool:
        """Whether a target is below 0 in any row of the run."""
        return bool(self.groups.census.counts.negative_target)

    @cached_property
    def edges(self) -> Edges:
        return self.binning.edges_on(self.curve, has_pooled=self.has_pooled)

    @property
    def edge_count(self) -> int:
        return int(self.edges.depth.shape[1])

    @cached_property
    def bin_starts(self) -> Cuts:
        return self.curve.starts_of(self.bin_ends)

    @property
    def bin_ends(self) -> Cuts:
        return self.edges.cuts[:-1]

    @property
    def headline(self) -> Cuts:
        return self.edges.cuts[-1:]

    def score_at(self, cuts: Cuts) -> Array:
        """The worst score that each cut selects, as the user gave it."""
        return self.as_given(self.curve.score_at(cuts))

    def score_after(self, cuts: Cuts) -> Array:
        """The best score that each cut leaves, as the user gave it."""
        return self.as_given(self.curve.score_after(cuts))

    def as_given(self, scores: Array) -> Array:
        """Ranking negates a `:low` score, so that higher is always better. This turns it back."""
        return np.asarray(self.model.sign * scores + 0.0)  # adding 0.0 turns -0.0 into 0.0

    def rank_sum(self, statistic: str, term: object) -> Array:
        """The sum of a statistic's term, with shape (sides, groups, 1)."""
        sums = self.curve.tally.rank_sums.get((statistic, term))
        if sums is None:  # no row had anything to add
            return np.zeros((len(SIDES), *self.curve.groups.shape))
        return sums[..., None]

    def folds_above(self, cuts: Cuts, product: Product, among: int | None) -> Array:
        """Each fold's sum down to each cut, with shape (groups that have folds, cuts, folds + 1)."""
        assert self.folds
        groups = self.groups_with_folds
        scores = self.curve.score_at(cuts)[: len(groups)]
        return self.folds.above(product, among, groups, scores, cuts.share[: len(groups)])

    def folds_in_total(self, product: Product, among: int | None) -> Array:
        """Each fold's sum over all its rows, with shape (groups that have folds, 1, folds + 1)."""
        assert self.folds
        return self.folds.total(product, among, self.groups_with_folds)

    @property
    def groups_with_folds(self) -> Array:
        """The first of `group_numbers`: all of them, or the pooled one, or none."""
        assert self.folds
        return self.group_numbers[: max(self.folds.groups - self.chunk.start, 0)].astype(np.intp)

    def remembered(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, worked out once however many readings share it."""
        key = (compute, arguments)
        if key not in self._remembered:
            self._remembered[key] = compute(self, *arguments)
        result: T = self._remembered[key]
        return result
