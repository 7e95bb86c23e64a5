"""Gain and lift, of positives or of a numeric target, with 95% intervals.

A row with weight w, exposure e, outcome y and selected share a moves the gain k at depth r by
w (y (a - k) - L e (a - r)) / total, where L is the rate at the cut. The variance is the sum of the squares of
these influences (Ash and Hughes-Oliver 2022, extended to weights and ties).
"""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binned import OUTCOME_SQUARES, Binned
from fastlift.measures.binning import BINS, HEADLINE, SIZE_SQUARES
from fastlift.measures.bins import HEADLINE_COLUMNS, headline_columns
from fastlift.measures.measure import Column, Columns, Compared, Difference, Measure, with_interval
from fastlift.measures.statistics import OUTCOME_BY_SIZE, VARIANCE_SUMS, Z
from fastlift.options import Options
from fastlift.ranking.marks import lowest_equal
from fastlift.ranking.sums import SIZE, Sums
from fastlift.ranking.tally import POOLED


class Gains(Measure):
    columns = (
        Column("positives", "$positives", "count"),
        Column("total", "Total", "count"),
        Column("rate", "Rate", "rate"),
        Column("bin_lift", "Bin lift", "lift"),
        Column("cum_rows", "$rows so far", "count", False),
        Column("cum_exposure", "Exposure so far", "count", False),
        Column("cum_positives", "$positives so far", "count"),
        Column("cum_total", "Total so far", "count"),
        Column("cum_rate", "Rate so far", "rate"),
        *with_interval("cum_gain", "Gain so far", "share"),
        *with_interval("cum_lift", "Lift so far", "lift"),
        Column("best_gain", "Perfect gain", "share"),
        Column("base_rate", "Rate", "rate"),
        *HEADLINE_COLUMNS,
        Column("gain_at", "Gain", "share"),
        *with_interval("lift_at", "Lift", "lift"),
        Column("max_lift", "Peak lift", "lift"),
        Column("max_lift_depth", "Depth of peak lift", "share"),
        Column("max_lift_gain", "Gain at peak lift", "share"),
    )
    listed_as = "gains"
    compares = "lift"
    sums = overlap_sums = VARIANCE_SUMS

    def gains(self, model: Binned) -> Columns:
        name, selected, depth = self._captured, model.selected, model.edges.depth
        gain, rate = _gain(model), ratio(model.bins.outcome, model.bins.size)
        gain_bounds, lift_bounds = self._bounds(model, BINS)
        cumulative = {
            "cum_rows": selected.rows,
            f"cum_{name}": selected.outcome,
            "cum_rate": ratio(selected.outcome, selected.size),
            "cum_gain": gain,
            "cum_lift": ratio(gain, depth),
            **({"best_gain": best_gain(model, self.options)} if self.outcome.has_negatives else {}),
        }
        return {
            name: model.bins.outcome,
            "rate": rate,
            "bin_lift": ratio(rate, np.where(model.base_rate > 0, model.base_rate, 0)),
            **{column: values[:, BINS] for column, values in cumulative.items()},
            **dict(zip(("cum_gain_low", "cum_gain_high"), gain_bounds, strict=True)),
            **dict(zip(("cum_lift_low", "cum_lift_high"), lift_bounds, strict=True)),
            **({"cum_exposure": selected.size[:, BINS]} if self.options.exposure else {}),
        }

    def summary(self, model: Binned) -> Columns:
        gain, depth = _gain(model), model.edges.depth
        lift, (_, (low, high)) = ratio(gain, depth), self._bounds(model, HEADLINE)
        max_lift = np.fmax.reduce(lift[:, BINS], axis=1, keepdims=True)
        from_end = (lift[:, BINS] >= lowest_equal(max_lift))[:, ::-1].argmax(axis=1, keepdims=True)
        peak = model.curve.groups, lift.shape[1] - 2 - from_end
        return {
            self._captured: model.totals.outcome,
            "base_rate": model.base_rate,
            **headline_columns(model),
            "gain_at": gain[:, HEADLINE],
            "lift_at": lift[:, HEADLINE],
            "lift_at_low": low,
            "lift_at_high": high,
            "max_lift": max_lift,
            "max_lift_depth": np.where(np.isnan(max_lift), np.nan, depth[peak]),
            "max_lift_gain": np.where(np.isnan(max_lift), np.nan, gain[peak]),
        }

    def difference(self, pair: Compared) -> Difference:
        """The overlap has the rows above or at both cuts. The other pairs of places are what is left over."""
        first, second = (self._influence(model, HEADLINE) for model in (pair.against, pair.model))
        depths = [model.edges.depth[:, HEADLINE] for model in (pair.against, pair.model)]
        overlap = pair.overlap.only(VARIANCE_SUMS)
        both = [[overlap.map(itemgetter(np.s_[:, :, a, b, None])) for b in (0, 1)] for a in (0, 1)]
        for row, place in zip(both, first.places, strict=False):
            row.append(place - row[0] - row[1])
        both.append([place - both[0][b] - both[1][b] for b, place in enumerate(second.places)])
        squares = np.zeros_like(first.gain)
        for a, b in np.ndindex(3, 3):
            terms = zip(first.of_place(a), second.of_place(b), strict=True)
            squares += _sum_of_squares(both[a][b], *(ratio(x, depths[0]) - ratio(y, depths[1]) for x, y in terms))
        variance = ratio(squares, pair.model.totals.outcome**2)
        return Difference(ratio(second.gain, depths[1]) - ratio(first.gain, depths[0]), variance)

    @property
    def _captured(self) -> str:
        assert self.outcome.captured
        return self.outcome.captured

    def _bounds(self, model: Binned, which: slice) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        """Of gain, and of lift."""
        influence, depth, is_fixed = (
            self._influence(model, which),
            model.edges.depth[:, which],
            model.edges.is_fixed[:, which],
        )
        of_gain = of_lift = _gain_interval(model, influence, depth)
        if is_fixed.any():  # the depth varies instead of the cut-off. Gain ignores that; lift divides by it
            of_gain = _gain_interval(model, replace(influence, rate=np.where(is_fixed, 0, influence.rate)), depth)
        return of_gain, (ratio(of_lift[0], depth), ratio(of_lift[1], depth))

    def _influence(self, model: Binned, which: slice) -> "_Influence":
        curve, cuts, totals = model.curve, model.edges.cuts[which], model.totals
        selected = model.selected.map(itemgetter(np.s_[:, :, which]))
        above, at = (
            sums.take(cuts.interval) for sums in (curve.before(VARIANCE_SUMS), curve.tally.sums.only(VARIANCE_SUMS))
        )
        depth = np.stack([ratio(selected.size, totals.size)] * 2)
        if self.options.base_rate and model.has_pooled:
            # --base-rate fixes the pooled mix of classes, so only the spread within each class counts.
            depth[:, POOLED] = ratio(selected[SIZE][:, POOLED], totals[SIZE][:, POOLED])
        rate = np.where(
            model.edges.is_fixed[:, which], ratio(selected.outcome, selected.size), model.edges.local_rate[:, which]
        )
        places = [above, at, totals.only(VARIANCE_SUMS) - above - at]
        return _Influence(
            places, [1.0, cuts.share, 0.0], _gain(model)[:, which], depth, np.where(np.isnan(rate), 0, rate)
        )


def best_gain(model: Binned, options: Options) -> Array:
    """What a perfect ranking would capture at each edge."""
    return np.asarray(np.minimum(ratio(model.edges.depth, np.nan if options.exposure else model.base_rate), 1))


def _gain(model: Binned) -> Array:
    gain = ratio(model.selected.outcome, np.maximum(model.totals.outcome, 0))
    return gain if model.has_negative_outcomes else np.minimum(gain, 1)


@dataclass(frozen=True)
class _Influence:
    """The rows above, at and below some cuts, and how a row in each place moves the gain there."""

    places: list[Sums]
    shares: list[Array | float]
    gain: Array
    depth: Array  # per side
    rate: Array

    def of_place(self, place: int) -> tuple[Array, Array]:
        """Per unit of outcome, and per unit of size on each side."""
        return self.shares[place] - self.gain, self.rate * (self.depth - self.shares[place])


def _gain_interval(model: Binned, influence: _Influence, depth: Array) -> tuple[Array, Array]:
    """Agresti and Coull's interval, for the number of binomial trials that has this variance."""
    squares = sum(_sum_of_squares(sums, *influence.of_place(place)) for place, sums in enumerate(influence.places))
    variance = ratio(np.maximum(squares, 0), model.totals.outcome**2)
    gain, positives = influence.gain, model.effective_positives
    if model.has_negative_outcomes:  # then a gain is no share
        margin = Z * np.sqrt(np.where((depth < 1) & (variance > 1e-14), variance, 0))
        return gain - margin, gain + margin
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


def _sum_of_squares(sums: Sums, per_outcome: Array, per_size: Array) -> Array:
    by_size = sums[SIZE_SQUARES] * per_size**2
    by_outcome = sums.total(OUTCOME_SQUARES) * per_outcome + 2 * sums.total(OUTCOME_BY_SIZE) * per_size[1]
    return np.asarray(by_outcome * per_outcome + by_size[0] + by_size[1])
