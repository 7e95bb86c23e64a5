"""Where the bins end and the headline cut lies: first as marks for ranking, then as edges on the curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.products import SIZE_SQUARES
from fastlift.options import Depth, Options
from fastlift.ranking.curve import Curve, Cuts
from fastlift.ranking.marks import Marks, Objective, Statistic
from fastlift.ranking.sums import OUTCOME, SIZE
from fastlift.ranking.tally import POOLED

POOLED_ALONE = slice(POOLED, POOLED + 1)
MIDDLE_DEPTH = 0.5  # `status.py` looks there for an inverted ranking, so it is always marked
_WIDEST_REACH = 0.05  # of the window around a cut, to either side
_SAME_DEPTH = 1e-13  # depths that differ by this share are one mark


class Bands(NamedTuple):
    """Bins that end at fixed cut-offs instead of at depths.

    Attributes:
        cutoffs: Shape (groups, bins - 1), signed so that higher is better. The last bin takes all the other rows.
        baseline_shares: Shape (groups, bins): the share of a baseline's rows in each.
        headline_depth: Shape (groups, 1). A check cuts exactly where its baseline did.
        profit_cutoff: Shape (groups, 1): the cut-off that earned a baseline the most, or NaN if none earned anything.
    """

    cutoffs: Array
    baseline_shares: Array | None = None
    headline_depth: Array | None = None
    profit_cutoff: Array | None = None

    def of_groups(self, groups: slice) -> "Bands":
        return Bands(self.cutoffs[groups], *(None if values is None else values[groups] for values in self[1:]))


class Edges(NamedTuple):
    """One model's cuts. Each array has shape (groups, bins + 1): the end of each bin, and then the headline cut."""

    interval: Array  # of the tally, in which the cut lies
    share: Array  # of that interval, which the cut selects
    depth: Array
    is_fixed: Array  # the cut is a given score, which would not move in another sample
    is_moved: Array  # --ties keep took it past the depth asked for
    local_rate: Array  # of the outcome, around the cut

    @property
    def cuts(self) -> Cuts:
        return Cuts(self.interval, self.share)

    def followed_by(self, later: "Edges") -> "Edges":
        return Edges(*(np.hstack(halves) for halves in zip(self, later, strict=True)))

    def where(self, is_kept: Array, others: "Edges") -> "Edges":
        """These edges for the groups that `is_kept` marks, and `others` for the rest."""
        return Edges(*(np.where(is_kept, kept, other) for kept, other in zip(self, others, strict=True)))


class PooledCuts(NamedTuple):
    """Where the pooled group's edges lie. Each array has shape (1, bins + 1)."""

    scores: Array
    tie_shares: Array


@dataclass(frozen=True)
class Binning:
    """How one model's groups are to be cut.

    Attributes:
        depths: A row per group, as shares of its size: the bins' ends unless there are bands, then the headline cut.
        keeps_ties: Under `--ties keep`, a cut moves down to the end of its tie.
        follows_pooled: Under `--rank overall`, the segments are cut at the scores where the pooled group is.
        pooled_cuts: Those scores, once they are known.
    """

    depths: Array
    bands: Bands | None
    keeps_ties: bool
    follows_pooled: bool
    pooled_cuts: PooledCuts | None = None

    @classmethod
    def of(cls, options: Options, sizes: Array, bands: Bands | None) -> Self:
        """The binning that the options ask for. `sizes` has each group's size."""
        bin_depths = np.sort(depth_shares([] if bands else options.bin_depths, sizes))
        headline_depth = depth_shares([options.at_depth], sizes)
        keeps_ties = options.ties == "keep"
        if bands and bands.headline_depth is not None:
            headline_depth = bands.headline_depth
            keeps_ties = False
        has_segments = len(sizes) > 1
        follows_pooled = options.rank == "overall" and has_segments
        return cls(np.hstack([bin_depths, headline_depth]), bands, keeps_ties, follows_pooled)

    def marks(
        self,
        sizes: Array,
        objectives: Sequence[Objective],
        statistics: Sequence[Statistic],
        further_depths: Sequence[float] = (),
    ) -> Marks:
        """The places where ranking must be exact: the edges, the windows around them, the middle, and so on."""
        edges = self.depths
        if (edges == edges[POOLED]).all():  # as a rule they are, and one row is quicker to sort
            edges = edges[POOLED_ALONE]
        in_every_group = np.array([MIDDLE_DEPTH, *further_depths])
        depths = _distinct_columns(np.hstack([np.tile(in_every_group, (len(edges), 1)), edges, *_window_around(edges)]))
        depths = np.repeat(depths, len(sizes) // len(edges), axis=0)

        pooled_depths = None
        if self.follows_pooled:
            if not further_depths:  # a segment then needs none of the others
                depths[POOLED + 1 :] = MIDDLE_DEPTH
            pooled_depths = self.depths[POOLED] * sizes[POOLED]
        cutoffs = self.bands.cutoffs if self.bands else np.empty((len(sizes), 0))
        if self.bands and self.bands.profit_cutoff is not None:
            cutoffs = np.hstack([cutoffs, np.fmin(self.bands.profit_cutoff, np.inf)])
        return Marks(depths * sizes[:, None], cutoffs, objectives, statistics, self.keeps_ties, pooled_depths)

    def of_groups(self, groups: slice) -> Self:
        """The same binning, for some consecutive groups alone."""
        bands = self.bands.of_groups(groups) if self.bands else None
        return replace(self, depths=self.depths[groups], bands=bands)

    def following(self, pooled: Curve) -> Self:
        """With `pooled_cuts` read off the pooled group's curve."""
        cuts = self.of_groups(POOLED_ALONE).edges_on(pooled, has_pooled=True).cuts
        scores = pooled.score_at(cuts)
        tie_shares = cuts.share.copy()
        if self.bands:  # a segment is cut at the cut-off itself, not at the nearest pooled score
            cutoff_count = self.bands.cutoffs.shape[1]
            scores[:, :cutoff_count] = self.bands.cutoffs[POOLED]
            tie_shares[:, :cutoff_count] = 1
        return replace(self, pooled_cuts=PooledCuts(scores, tie_shares))

    def edges_on(self, curve: Curve, *, has_pooled: bool) -> Edges:
        """Place the edges. `has_pooled` says whether the curve's first group is the pooled rows."""
        edges = self._at_depths(curve)
        if self.bands:
            band_ends = curve.at_scores(self.bands.cutoffs).followed_by(curve.end)
            edges = _fixed_edges(curve, band_ends).followed_by(edges)
        if self.pooled_cuts:
            scores = np.broadcast_to(self.pooled_cuts.scores, edges.share.shape)
            at_pooled_scores = _fixed_edges(curve, curve.at_scores(scores, self.pooled_cuts.tie_shares))
            is_pooled = (curve.groups == POOLED) & has_pooled
            edges = edges.where(is_pooled, at_pooled_scores)
        return edges

    def _at_depths(self, curve: Curve) -> Edges:
        sizes = curve.totals.size
        cuts = curve.at_sizes(self.depths * sizes)

        # A tie wider than the cut's own sampling noise would hold the cut in another sample too.
        tie = curve.tally.sums.only([OUTCOME, SIZE]).take(cuts.interval)
        noise = np.sqrt(self.depths * (1 - self.depths) * curve.totals.total(SIZE_SQUARES))
        is_held = tie.size > 2 * noise
        local_rate = np.where(is_held, ratio(tie.outcome, tie.size), _rate_around(curve, self.depths))

        if self.keeps_ties:
            kept = cuts.as_rule()
            return Edges(kept.interval, kept.share, curve.depth_at(kept), is_held, cuts.share < 1, local_rate)
        never = np.zeros_like(is_held)
        depths = np.where(sizes > 0, self.depths, np.nan)
        return Edges(cuts.interval, cuts.share, depths, is_fixed=never, is_moved=never, local_rate=local_rate)


def depth_shares(depths: list[Depth], sizes: Array) -> Array:
    """Each depth, such as 10% or 500 rows, as a share of each group's size. The shape is (groups, depths)."""
    amounts = np.array([float(depth.amount) for depth in depths])
    is_in_rows = np.array([depth.in_rows for depth in depths], dtype=bool)
    wholes = np.where(is_in_rows, sizes[:, None], 1)
    shares: Array = np.fmin(ratio(amounts, wholes), 1)
    return shares


def _window_around(depths: Array) -> tuple[Array, Array]:
    """The start and the end of the window over which the rate at a cut is estimated."""
    to_nearer_end = np.minimum(depths, 1 - depths)
    reach = np.minimum(to_nearer_end / 2, _WIDEST_REACH)
    return depths - reach, depths + reach


def _rate_around(curve: Curve, depths: Array) -> Array:
    start, end = _window_around(depths)
    to_start = curve.above(curve.at_sizes(start * curve.totals.size), [OUTCOME, SIZE])
    to_end = curve.above(curve.at_sizes(end * curve.totals.size), [OUTCOME, SIZE])
    return ratio(to_end.outcome - to_start.outcome, to_end.size - to_start.size)


def _distinct_columns(depths: Array) -> Array:
    """Each row in order, without repeats. Neighbouring bins' windows mostly meet, and each mark costs a search."""
    depths = np.sort(depths)
    is_new = np.diff(depths, prepend=-1) > depths * _SAME_DEPTH
    return depths[:, is_new.any(axis=0)]


def _fixed_edges(curve: Curve, cuts: Cuts) -> Edges:
    always = np.ones_like(cuts.share, dtype=bool)
    unused_rate = np.zeros_like(cuts.share)
    depths = curve.depth_at(cuts)
    return Edges(cuts.interval, cuts.share, depths, is_fixed=always, is_moved=~always, local_rate=unused_rate)
