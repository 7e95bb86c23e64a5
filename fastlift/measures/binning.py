"""Where the bins end and the headline cut lies: first as marks for ranking, then as edges on the curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.options import Depth, Options
from fastlift.ranking.curve import Curve, Cuts
from fastlift.ranking.marks import Marks, Objective, Statistic
from fastlift.ranking.sums import OUTCOME, SIZE, SQUARES, Product
from fastlift.ranking.tally import POOLED

BINS, HEADLINE = slice(None, -1), slice(-1, None)  # the columns of `Edges`
SIZE_SQUARES: Product = (*SQUARES, "exposure", "exposure")


@dataclass(frozen=True)
class Bands:
    """Fixed cut-offs, a row per group, signed so that higher is better."""

    cutoffs: Array
    baseline_shares: Array | None = None
    headline_depth: Array | None = None  # a check cuts exactly where its baseline did


@dataclass(frozen=True)
class Edges:
    """One model's cuts, with a column per bin and a last one for `--at`."""

    interval: Array
    share: Array
    depth: Array
    is_fixed: Array  # the cut is a given score, which would not move in another sample
    is_moved: Array  # --ties keep took it past the depth asked for
    local_rate: Array  # of the outcome, around the cut

    @property
    def cuts(self) -> Cuts:
        return Cuts(self.interval, self.share)


@dataclass(frozen=True)
class Binning:
    """The arrays have a row per group."""

    depths: Array  # as shares: the bins' ends unless there are bands, then the headline
    bands: Bands | None
    keeps_ties: bool
    follows_pooled: bool  # --rank overall
    pooled_rule: tuple[Array, Array] | None = None  # the score of each pooled cut, and the share of its tie

    @classmethod
    def of(cls, options: Options, sizes: Array, bands: Bands | None) -> Self:
        bin_depths = np.sort(depth_shares([] if bands else options.bin_depths, sizes))
        headline, keeps_ties = depth_shares([options.at_depth], sizes), options.ties == "keep"
        if bands and bands.headline_depth is not None:
            headline, keeps_ties = bands.headline_depth, False
        return cls(np.hstack([bin_depths, headline]), bands, keeps_ties, options.rank == "overall" and len(sizes) > 1)

    def marks(self, sizes: Array, objectives: Sequence[Objective], statistics: Sequence[Statistic]) -> Marks:
        given = self.depths[:1] if (self.depths == self.depths[0]).all() else self.depths
        half = np.full((len(given), 1), 0.5)  # where `status` looks for an inverted ranking
        depths = _distinct_columns(np.hstack([half, given, *_window(given)]))
        depths = np.repeat(depths, len(sizes) // len(given), axis=0)
        if self.follows_pooled:
            depths[1:] = 0.5
        cutoffs = self.bands.cutoffs if self.bands else depths[:, :0]
        followed = self.depths[POOLED] * sizes[POOLED] if self.follows_pooled else None
        return Marks(depths * sizes[:, None], cutoffs, objectives, statistics, self.keeps_ties, followed)

    def of_groups(self, groups: slice) -> Self:
        bands = self.bands and Bands(**{name: own[groups] for name, own in vars(self.bands).items() if own is not None})
        return replace(self, depths=self.depths[groups], bands=bands)

    def following(self, pooled: Curve) -> Self:
        """For `--rank overall`: the segments are cut at the scores where the pooled group is."""
        cuts = self.of_groups(slice(POOLED, POOLED + 1)).cut(pooled, has_pooled=True).cuts
        scores, shares = pooled.score_at(cuts), cuts.share.copy()
        if self.bands:
            count = self.bands.cutoffs.shape[1]
            scores[:, :count], shares[:, :count] = self.bands.cutoffs[POOLED], 1
        return replace(self, pooled_rule=(scores, shares))

    def cut(self, curve: Curve, *, has_pooled: bool) -> Edges:
        edges = self._at_depths(curve)
        if self.bands:
            fixed = _fixed(curve, curve.at_scores(self.bands.cutoffs).followed_by(curve.end))
            edges = Edges(*map(np.hstack, zip(vars(fixed).values(), vars(edges).values(), strict=True)))
        if not self.pooled_rule:
            return edges
        scores, shares = self.pooled_rule
        fixed = _fixed(curve, curve.at_scores(np.broadcast_to(scores, edges.share.shape), shares))
        is_pooled = (curve.groups == POOLED) & has_pooled
        return Edges(*(np.where(is_pooled, own, vars(fixed)[name]) for name, own in vars(edges).items()))

    def _at_depths(self, curve: Curve) -> Edges:
        totals = curve.totals.size
        cuts = curve.at_sizes(self.depths * totals)
        low, high = (curve.above(curve.at_sizes(edge * totals), [OUTCOME, SIZE]) for edge in _window(self.depths))
        block = curve.tally.sums.only([OUTCOME, SIZE]).take(cuts.interval)
        # A tie wider than the cut's own sampling noise would hold the cut in another sample too.
        is_held = block.size > 2 * np.sqrt(self.depths * (1 - self.depths) * curve.totals.total(SIZE_SQUARES))
        around = ratio(high.outcome - low.outcome, high.size - low.size)
        local_rate = np.where(is_held, ratio(block.outcome, block.size), around)
        if self.keeps_ties:
            kept = cuts.as_rule()
            return Edges(kept.interval, kept.share, curve.depth_at(kept), is_held, cuts.share < 1, local_rate)
        never = np.zeros_like(is_held)
        return Edges(cuts.interval, cuts.share, np.where(totals > 0, self.depths, np.nan), never, never, local_rate)


def depth_shares(depths: list[Depth], sizes: Array) -> Array:
    """Each depth as a share of each group."""
    amounts = np.array([float(depth.amount) for depth in depths])
    in_rows = np.array([depth.in_rows for depth in depths], dtype=bool)
    shares: Array = np.fmin(ratio(amounts, np.where(in_rows, sizes[:, None], 1)), 1)
    return shares


def _window(depths: Array) -> tuple[Array, Array]:
    """The rate at a cut is estimated over a window around it."""
    reach = np.minimum(np.minimum(depths, 1 - depths) / 2, 0.05)
    return depths - reach, depths + reach


def _distinct_columns(depths: Array) -> Array:
    """In order. Neighbouring bins' windows mostly meet, and each mark costs a search per group."""
    depths = np.sort(depths)
    return depths[:, (np.diff(depths, prepend=-1) > depths * 1e-13).any(axis=0)]


def _fixed(curve: Curve, cuts: Cuts) -> Edges:
    always = np.ones_like(cuts.share, dtype=bool)
    return Edges(cuts.interval, cuts.share, curve.depth_at(cuts), always, ~always, np.zeros_like(cuts.share))
