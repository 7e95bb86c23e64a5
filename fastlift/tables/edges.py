"""Where the bins end and the headline cut lies: first as marks for ranking, then as cuts on the curve."""

from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.options import Depth, Options
from fastlift.ranking.marks import Marks
from fastlift.ranking.objectives import Objective, Profit, Separation
from fastlift.ranking.tally import POOLED
from fastlift.tables.curve import Curve, Cuts

BINS, HEADLINE = slice(None, -1), slice(-1, None)  # the columns of a cutting


@dataclass
class Bands:
    """Fixed cut-offs, a row per group, signed so that higher is better."""

    cutoffs: Array
    baseline_shares: Array | None = None
    headline_depth: Array | None = None  # a check cuts exactly where its baseline did


@dataclass
class Cutting:
    """One model's cuts, with a column per bin and a last one for `--at`."""

    cuts: Cuts
    depth: Array
    is_fixed: Array  # the cut is a given score, which would not move in another sample
    is_moved: Array  # --ties keep took it past the depth asked for
    local_rate: Array  # of positives, around the cut


class Edges:
    def __init__(self, options: Options, sizes: Array, bands: Bands | None) -> None:
        self._options, self._bands = options, bands
        self._totals = sizes[:, None]
        self._cutoffs = bands.cutoffs if bands else np.empty((len(sizes), 0))
        bin_depths = np.sort(depth_shares([] if bands else options.bin_depths, sizes))
        headline, self._keeps_ties = depth_shares([options.at_depth], sizes), options.ties == "keep"
        if bands and bands.headline_depth is not None:
            headline, self._keeps_ties = bands.headline_depth, False
        self._depths = np.hstack([bin_depths, headline])
        # The rate at a cut is estimated over a window around it.
        reach = np.minimum(np.minimum(self._depths, 1 - self._depths) / 2, 0.05)
        self._window = self._depths - reach, self._depths + reach
        self._pooled_rule: tuple[Array, Array] | None = None

    def marks(self) -> Marks:
        half = np.full_like(self._totals, 0.5)  # where `status` looks for an inverted ranking
        depths, cutoffs = _distinct_columns(np.hstack([half, self._depths, *self._window])), self._cutoffs
        if self._pooled_rule:
            depths, cutoffs = half, self._pooled_rule[0]
        return Marks(depths * self._totals, cutoffs, objectives(self._options), self._options.auc, self._keeps_ties)

    def follow_pooled(self, pooled: Curve) -> None:
        """For `--rank overall`: from now on, cut the segments at the scores where the pooled group is cut."""
        cuts = self.cut(pooled).cuts
        scores, shares = pooled.score_at(cuts)[POOLED], cuts.share[POOLED]
        bands = self._cutoffs.shape[1]
        scores[:bands], shares[:bands] = self._cutoffs[POOLED], 1
        self._pooled_rule = np.broadcast_to(scores, cuts.share.shape), shares

    def cut(self, curve: Curve) -> Cutting:
        cutting = self._at_depths(curve)
        if self._bands:
            cutting = _joined(_fixed(curve, curve.at_scores(self._cutoffs).followed_by(curve.end)), cutting)
        if self._pooled_rule:
            own, cutting = cutting, _fixed(curve, curve.at_scores(*self._pooled_rule))
            for target, source in zip(_arrays(cutting), _arrays(own), strict=True):
                target[POOLED] = source[POOLED]
        return cutting

    def _at_depths(self, curve: Curve) -> Cutting:
        totals = curve.totals.size
        cuts = curve.at_sizes(self._depths * totals)
        low, high = (curve.above(curve.at_sizes(edge * totals), "rows", "size") for edge in self._window)
        block = curve.tally.sums.only("rows", "size").take(cuts.interval)
        # A tie wider than the cut's own sampling noise would hold the cut in another sample too.
        noise = np.sqrt(self._depths * (1 - self._depths) * curve.totals.total("size_squared"))
        is_held = block.size > 2 * noise
        local_rate = np.where(
            is_held, ratio(block.positives, block.size), ratio(high.positives - low.positives, high.size - low.size)
        )
        if self._keeps_ties:
            return Cutting(cuts.as_rule(), curve.depth_at(cuts.as_rule()), is_held, cuts.share < 1, local_rate)
        never = np.zeros_like(is_held)
        return Cutting(cuts, np.where(totals > 0, self._depths, np.nan), never, never, local_rate)


def depth_shares(depths: list[Depth], sizes: Array) -> Array:
    """Each depth as a share of each group."""
    amounts = np.array([float(depth.amount) for depth in depths])
    in_rows = np.array([depth.in_rows for depth in depths], dtype=bool)
    shares: Array = np.fmin(ratio(amounts, np.where(in_rows, sizes[:, None], 1)), 1)
    return shares


def objectives(options: Options) -> list[Objective]:
    return [Separation(), profit(options)] if options.wants_profit else [Separation()]


def profit(options: Options) -> Profit:
    return Profit(options.cost or 0.0, options.value)


def _distinct_columns(depths: Array) -> Array:
    """In order. Neighbouring bins' windows mostly meet, and each mark costs a search per group."""
    depths = np.sort(depths)
    return depths[:, (np.diff(depths, prepend=-1) > depths * 1e-13).any(axis=0)]


def _fixed(curve: Curve, cuts: Cuts) -> Cutting:
    always = np.ones_like(cuts.share, dtype=bool)
    return Cutting(cuts, curve.depth_at(cuts), always, ~always, np.zeros_like(cuts.share))


def _arrays(cutting: Cutting) -> tuple[Array, ...]:
    cuts, *others = vars(cutting).values()
    return cuts.interval, cuts.share, *others


def _joined(first: Cutting, second: Cutting) -> Cutting:
    interval, share, *others = map(np.hstack, zip(_arrays(first), _arrays(second), strict=True))
    return Cutting(Cuts(interval, share), *others)
