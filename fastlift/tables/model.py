"""One model's columns of both tables, read off its curve. Each is an array with a row per group."""

from dataclasses import replace

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.options import Options
from fastlift.ranking.narrow import Ranking
from fastlift.ranking.objectives import Separation, lowest_equal
from fastlift.ranking.placements import PLACEMENT_SUMS
from fastlift.ranking.sums import Sums
from fastlift.tables import intervals
from fastlift.tables.curve import Curve
from fastlift.tables.edges import BINS, HEADLINE, Bands, Edges, profit

Columns = dict[str, Array]
FEW_POSITIVES = 20
_PSI_FLOOR = 0.0001


class ModelTables:
    def __init__(self, ranking: Ranking, edges: Edges, options: Options, sign: int, groups: int) -> None:
        self._options, self._sign = options, sign
        self.curve = curve = Curve(ranking.tally, groups)
        self.cutting = edges.cut(curve)
        self._base_rate = ratio(curve.totals.positives, curve.totals.size)
        self.has_few_positives = intervals.effective_positives(curve.totals) < FEW_POSITIVES * (1 - 1e-9)
        self._cumulative = self._cumulative_columns()
        self.gains = self._gains_columns()
        self.summary = self._summary_columns()
        if options.auc:
            self.summary |= self._auc_columns(ranking.placements)
        if options.wants_profit:
            best, cuts = curve.at_best(profit(options))
            self.summary |= {
                "best_profit": best,
                "best_profit_depth": curve.depth_at(cuts),
                "best_profit_score": self._as_given(curve.score_at(cuts)),
            }

    @property
    def headline_cutoff(self) -> Array:
        return self.curve.score_at(self.cutting.cuts[HEADLINE])[:, 0]

    def add_bands(self, bands: Bands) -> None:
        self.gains["cutoff"] = np.pad(self._as_given(bands.cutoffs), ((0, 0), (0, 1)), constant_values=np.nan)
        if bands.baseline_shares is not None:
            shares = np.diff(self.gains["depth"], prepend=0)
            now, then = np.maximum(shares, _PSI_FLOOR), np.maximum(bands.baseline_shares, _PSI_FLOOR)
            self.gains |= {"baseline_share": bands.baseline_shares, "psi": (now - then) * np.log(now / then)}
            self.summary["psi"] = self.gains["psi"].sum(axis=1, keepdims=True)

    def compare_with(self, first: "ModelTables", overlap: Sums) -> None:
        depths = np.stack([model.summary["at_depth"] for model in (first, self)])
        influences = first._headline_influence(), self._headline_influence()
        margin = intervals.Z * np.sqrt(
            intervals.lift_difference_variance(*influences, overlap, depths, self.curve.totals)
        )
        difference = self.summary["lift_at"] - first.summary["lift_at"]
        is_clear = (np.abs(difference) > margin + 1e-9) & ~self.has_few_positives
        verdict = np.where(is_clear, np.where(difference > 0, "better", "worse"), "unclear")
        self.summary |= {
            "lift_diff": difference,
            "lift_diff_low": difference - margin,
            "lift_diff_high": difference + margin,
            "verdict": verdict,
        }

    def _cumulative_columns(self) -> Columns:
        """What is summed from the top, at every bin edge and at the headline cut."""
        curve, cutting, options = self.curve, self.cutting, self._options
        selected, totals, depth = curve.above(cutting.cuts), curve.totals, cutting.depth
        gain = np.minimum(ratio(selected.positives, totals.positives), 1)
        rate = ratio(selected.positives, selected.size)
        # At a fixed score the depth varies instead of the cut-off. Gain ignores that; lift divides by it.
        self._lift_rate = np.where(cutting.is_fixed, rate, cutting.local_rate)
        influence = intervals.influence(
            curve, cutting.cuts, selected, self._lift_rate, is_rate_given=bool(options.base_rate)
        )
        gain_bounds = lift_bounds = intervals.gain_interval(gain, influence.variance(totals), depth, totals)
        if cutting.is_fixed.any():
            influence = replace(influence, rate=np.where(cutting.is_fixed, 0, influence.rate))
            gain_bounds = intervals.gain_interval(gain, influence.variance(totals), depth, totals)
        columns = {
            "cum_rows": selected.total("rows"),
            "cum_positives": selected.positives,
            "cum_rate": rate,
            "cum_gain": gain,
            "cum_lift": ratio(gain, depth),
            "best_gain": np.minimum(ratio(depth, np.nan if options.exposure else self._base_rate), 1),
            "cum_gain_low": gain_bounds[0],
            "cum_gain_high": gain_bounds[1],
            "cum_lift_low": ratio(lift_bounds[0], depth),
            "cum_lift_high": ratio(lift_bounds[1], depth),
        }
        if options.exposure:
            columns["cum_exposure"] = selected.size
        if options.amount:
            amount = selected["amount"][1]
            columns |= {"cum_amount": amount, "cum_amount_gain": ratio(amount, totals["amount"][1])}
        if options.wants_profit:
            columns["cum_profit"] = profit(options).value(selected, totals)
        return columns

    def _gains_columns(self) -> Columns:
        curve, ends = self.curve, self.cutting.cuts[BINS]
        starts = curve.start.followed_by(ends[:-1])
        sums = curve.between(starts, ends, "rows", "size", "score")
        rows, rate = sums.total("rows"), ratio(sums.positives, sums.size)
        best, worst = (np.where(rows > 0, score, np.nan) for score in (curve.score_after(starts), curve.score_at(ends)))
        mean = np.minimum(np.maximum(ratio(sums.total("score"), rows), worst), best)
        if np.isinf(curve.best_score).any() or np.isinf(curve.worst_score).any():
            is_up, is_down = best == np.inf, worst == -np.inf
            mean = np.select([is_up & is_down, is_up, is_down], [np.nan, np.inf, -np.inf], mean)
        highest, lowest = (best, worst)[:: self._sign]
        depth = self.cutting.depth[:, BINS]
        return {
            "depth": depth,
            "score_max": self._as_given(highest),
            "score_min": self._as_given(lowest),
            "score_mean": self._as_given(mean),
            "cutoff_depth": np.where(ends.share % 1 == 0, depth, curve.depth_at(ends.as_rule())),
            "rows": rows,
            **({"exposure": sums.size} if self._options.exposure else {}),
            "positives": sums.positives,
            "rate": rate,
            "bin_lift": ratio(rate, self._base_rate),
            **{name: values[:, BINS] for name, values in self._cumulative.items()},
        }

    def _summary_columns(self) -> Columns:
        curve, options, totals = self.curve, self._options, self.curve.totals
        at = {name: values[:, HEADLINE] for name, values in self._cumulative.items()}
        lifts = self.gains["cum_lift"]
        max_lift = np.fmax.reduce(lifts, axis=1, keepdims=True)
        peak = (
            curve.groups,
            lifts.shape[1] - 1 - (lifts >= lowest_equal(max_lift))[:, ::-1].argmax(axis=1, keepdims=True),
        )
        ks, ks_cuts = curve.at_best(Separation())
        at_ks = curve.above(ks_cuts, "rows", "size")
        unless_one_class = np.where((totals.positives > 0) & (totals.negatives > 0), 1, np.nan)
        columns = {
            "rows": totals.total("rows"),
            **({"exposure": totals.size} if options.exposure else {}),
            "positives": totals.positives,
            "base_rate": self._base_rate,
            "at_depth": self.cutting.depth[:, HEADLINE],
            "score_at": self._as_given(self.headline_cutoff[:, None]),
            "gain_at": at["cum_gain"],
            "lift_at": at["cum_lift"],
            "lift_at_low": at["cum_lift_low"],
            "lift_at_high": at["cum_lift_high"],
            "max_lift": max_lift,
            "max_lift_depth": np.where(np.isnan(max_lift), np.nan, self.gains["depth"][peak]),
            "max_lift_gain": np.where(np.isnan(max_lift), np.nan, self.gains["cum_gain"][peak]),
            "ks": np.minimum(ks, 1) * unless_one_class,
            "ks_depth": ratio(at_ks.size, totals.size) * unless_one_class,
            "ks_score": self._as_given(curve.score_at(ks_cuts)),
            "ks_gain": ratio(at_ks.positives, totals.positives) * unless_one_class,
            "status": self._status(),
        }
        if options.weight or options.base_rate or options.exposure:
            columns["effective_rows"] = intervals.effective_rows(totals)
            columns["effective_positives"] = intervals.effective_positives(totals)
        if options.amount:
            columns["amount_gain_at"] = at["cum_amount_gain"]
        return columns

    def _auc_columns(self, placements: Array) -> Columns:
        totals, sums = self.curve.totals, dict(zip(PLACEMENT_SUMS, placements[:, :, None], strict=True))
        miss_rate = ratio(sums["misses"], totals.positives * totals.negatives)
        auc, margin = 1 - miss_rate, intervals.Z * np.sqrt(intervals.auc_variance(sums, miss_rate, totals))
        return {
            "auc": auc,
            "auc_low": np.maximum(auc - margin, 0),
            "auc_high": np.minimum(auc + margin, 1),
            "gini": 2 * auc - 1,
            "average_precision": ratio(sums["precision"], totals.positives),
        }

    def _status(self) -> Array:
        curve = self.curve
        tests = {
            "no_positives": curve.totals.positives == 0,
            "no_negatives": curve.totals.negatives == 0,
            "constant_score": curve.best_score == curve.worst_score,
            "inverted": self._is_inverted(),
            "few_positives": self.has_few_positives,
        }
        return np.select(list(tests.values()), list(tests), "ok")

    def _is_inverted(self) -> Array:
        """Judged by the standard error that a random ranking with the same tie at its middle would have."""
        curve, totals, rate = self.curve, self.curve.totals, self._base_rate
        half = curve.at_sizes(totals.size / 2)
        tied = ratio(curve.tally.sums.size[half.interval], totals.size)
        share_variance = np.maximum(0.25 - tied * half.share * (1 - half.share), 0)
        residuals = totals["weight_squared"][1] - 2 * rate * totals["weight_by_size"][1]
        residuals = np.maximum(residuals + rate**2 * totals.total("size_squared"), 0)
        shortfall = totals.positives * (0.5 - 1e-9) - curve.above(half, "rows").positives
        return np.asarray(shortfall > 3 * np.sqrt(share_variance * residuals))

    def _headline_influence(self) -> intervals.Influence:
        cuts, rate = self.cutting.cuts[HEADLINE], self._lift_rate[:, HEADLINE]
        is_rate_given = bool(self._options.base_rate)
        return intervals.influence(self.curve, cuts, self.curve.above(cuts), rate, is_rate_given=is_rate_given)

    def _as_given(self, scores: Array) -> Array:
        return np.asarray(self._sign * scores + 0.0)  # adding 0.0 turns -0.0 into 0.0
