"""95% intervals for gain, lift, a difference of lifts, and AUC.

A row with weight w, exposure e, label y and selected share a moves the gain k at depth r by
w (y (a - k) - L e (a - r)) / positives, where L is the rate of positives at the cut. The variance is the
sum of the squares of these influences (Ash and Hughes-Oliver 2022, extended to weights and ties).
"""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.ranking.sums import VARIANCE_MEASURES, Sums
from fastlift.ranking.tally import POOLED
from fastlift.tables.curve import Curve, Cuts

Z = 1.959963984540054


@dataclass
class Influence:
    """The rows above, at and below some cuts, and how a row on each side moves the gain there."""

    sides: list[Sums]
    shares: list[Array | float]
    gain: Array
    depth: Array  # per class
    rate: Array

    def of_side(self, side: int) -> tuple[Array, Array]:
        """Per positive, and per unit of size in each class."""
        return self.shares[side] - self.gain, self.rate * (self.depth - self.shares[side])

    def variance(self, totals: Sums) -> Array:
        parts = (_sum_of_squares(sums, *self.of_side(side)) for side, sums in enumerate(self.sides))
        return ratio(np.maximum(sum(parts), 0), totals.positives**2)


def influence(curve: Curve, cuts: Cuts, selected: Sums, rate: Array, *, is_rate_given: bool) -> Influence:
    totals = curve.totals
    above, at = (sums.only(*VARIANCE_MEASURES).take(cuts.interval) for sums in (curve.before, curve.tally.sums))
    below = totals.only(*VARIANCE_MEASURES) - above - at
    depth = np.stack([ratio(selected.size, totals.size)] * 2)
    if is_rate_given:
        # --base-rate fixes the pooled mix of classes, so only the spread within each class counts.
        depth[:, POOLED] = ratio(selected["size"][:, POOLED], totals["size"][:, POOLED])
    gain = ratio(selected.positives, totals.positives)
    return Influence([above, at, below], [1.0, cuts.share, 0.0], gain, depth, np.nan_to_num(rate))


def gain_interval(gain: Array, variance: Array, depth: Array, totals: Sums) -> tuple[Array, Array]:
    """Agresti and Coull's interval, for the number of binomial trials that has this variance."""
    positives = effective_positives(totals)
    spread = gain * (1 - gain)
    smoothed = (gain * positives + 2) / (positives + 4)
    weight = ratio(variance, spread)  # one over the number of trials
    # With hardly any positives on one side, the estimated variance is too small to trust.
    cautious = np.maximum(ratio(1.0, positives), variance / (smoothed * (1 - smoothed)))
    weight = np.where(spread * positives < Z**2, cautious, weight)
    is_certain = (depth >= 1) | ((variance < 1e-24) & (spread > 1e-12))
    added = np.where(is_certain, 0, Z**2 * weight)
    centre = (gain + added / 2) / (1 + added)
    margin = np.sqrt(centre * (1 - centre) * added / (1 + added))
    return np.maximum(centre - margin, 0), np.minimum(centre + margin, 1)


def lift_difference_variance(first: Influence, second: Influence, overlap: Sums, depths: Array, totals: Sums) -> Array:
    """`overlap` has the rows above or at both cuts. The other pairs of sides are what is left over."""
    pairs = [[overlap.map(itemgetter(np.s_[:, :, a, b, None])) for b in (0, 1)] for a in (0, 1)]
    for row, side in zip(pairs, first.sides, strict=False):
        row.append(side - row[0] - row[1])
    pairs.append([side - pairs[0][b] - pairs[1][b] for b, side in enumerate(second.sides)])
    variance = np.zeros_like(first.gain)
    for a, b in np.ndindex(3, 3):
        terms = zip(first.of_side(a), second.of_side(b), strict=True)
        per_positive, per_size = (ratio(one, depths[0]) - ratio(other, depths[1]) for one, other in terms)
        variance += _sum_of_squares(pairs[a][b], per_positive, per_size)
    return ratio(np.maximum(variance, 0), totals.positives**2)


def auc_variance(placements: dict[str, Array], miss_rate: Array, totals: Sums) -> Array:
    """DeLong's: the variance of each class's mean placement."""
    variance = np.zeros_like(miss_rate)
    for own, name in enumerate(("negative", "positive")):
        weight, other, squared = totals["rows"][own], totals["rows"][1 - own], totals["weight_squared"][own]
        spread = (
            ratio(placements[f"{name}_misses_squared"], other**2)
            - 2 * miss_rate * ratio(placements[f"{name}_misses"], other)
            + miss_rate**2 * squared
        )
        variance += ratio(np.maximum(spread, 0), np.where(weight**2 > squared * (1 + 1e-9), weight**2 - squared, 0))
    return variance


def effective_positives(totals: Sums) -> Array:
    """How many unweighted positives would say as much."""
    return np.fmax(ratio(totals.positives**2, totals["weight_squared"][1]), 0)


def effective_rows(totals: Sums) -> Array:
    return np.fmax(ratio(totals.size**2, totals.total("size_squared")), 0)


def _sum_of_squares(sums: Sums, per_positive: Array, per_size: Array) -> Array:
    by_size = sums["size_squared"] * per_size**2
    by_positive = sums["weight_squared"][1] * per_positive + 2 * sums["weight_by_size"][1] * per_size[1]
    return np.asarray(by_positive * per_positive + by_size[0] + by_size[1])
