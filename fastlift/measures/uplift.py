"""`--treatment`: what a campaign caused, as the treated rows' mean outcome less the control rows'."""

from functools import partial

import polars as pl

from fastlift.measures.arms import (
    ARM_SQUARES,
    UPLIFT_SUMS,
    covariance_of_uplifts,
    influence_on_mean,
    mean_outcome,
    skewed_interval,
    unseen_event,
    uplift,
    uplift_influence,
    uplift_interval,
)
from fastlift.measures.bins import HEADLINE_FORMULAS
from fastlift.measures.clusters import Term, design_effect, difference_allowing_for_clusters, scaled
from fastlift.measures.formulas import Formulas, added, ratio, remainder, step, unless_rounding
from fastlift.measures.measure import Column, Measure, as_effects, with_interval
from fastlift.measures.pairs import Difference, change_in, of_against, of_model
from fastlift.measures.statistics import sum_of_products
from fastlift.measures.sums import (
    DEPTH,
    EDGE,
    SumOver,
    cumulative,
    in_bin,
    max_over_bins,
    min_over_bins,
    sum_over_bins,
    total,
)
from fastlift.ranking.sums import ARM_SIZE, CONTROL, ROWS, SIDES, TREATED


class Uplift(Measure):
    """The effect of treatment in each bin, down to each edge, and in the whole group."""

    columns = (
        Column("rows_control", "Control", "count"),
        Column("rows_treated", "Treated", "count"),
        Column("rate_control", "Control rate", "rate"),
        Column("rate_treated", "Treated rate", "rate"),
        *as_effects(
            *with_interval("uplift", "Uplift", "rate"),
            *with_interval("cum_uplift", "Uplift so far", "rate"),
            Column("cum_incremental", "Extra $positives so far", "count"),
            *with_interval("cum_over_random", "Extra $positives over a random pick", "count"),
            *with_interval("uplift_at", "Uplift at the cut", "rate"),
            Column("incremental_at", "Extra $positives", "count"),
        ),
    )
    listed_as = "uplift"
    compares = "uplift"
    sums = UPLIFT_SUMS
    overlap_sums = UPLIFT_SUMS

    def gains(self) -> Formulas:
        return {
            **_arms(in_bin),
            **self._with_interval("uplift", in_bin),
            "cum_rows": cumulative(ROWS),
            **self._with_interval("cum_uplift", cumulative),
            "cum_incremental": incremental(cumulative),
            **self._over_random(),
        }

    def summary(self) -> Formulas:
        return {
            **_arms(total),
            **self._with_interval("uplift", total),
            **HEADLINE_FORMULAS,
            **self._with_interval("uplift_at", cumulative),
            "incremental_at": incremental(cumulative),
        }

    def difference(self) -> Difference:
        at_cut = uplift(cumulative)
        variance = of_against(at_cut.variance) + of_model(at_cut.variance) - 2 * covariance_of_uplifts(EDGE)
        variance = difference_allowing_for_clusters(variance, uplift_influence(cumulative), self.options)
        return Difference(change_in(at_cut.value), variance, (at_cut.value, uplift(EDGE.in_tie).value))

    def diagnostics(self) -> Formulas:
        """What `tables/randomization.py` needs, to test whether the arms are equally mixed everywhere."""
        overall_share = step("treated share", ratio(total(ARM_SIZE, among=TREATED), total(ARM_SIZE)))
        spread = overall_share * (1 - overall_share)
        on_surplus = [
            Term(1 - overall_share, total.in_folds(ARM_SIZE, among=TREATED)),
            Term(-overall_share, total.in_folds(ARM_SIZE, among=CONTROL)),
        ]
        effect = design_effect(spread * total(ARM_SQUARES), on_surplus, self.options).fill_null(1)

        # Weights can make some bins far less precise than others, so each counts by its effective rows.
        treated_share = step("treated share", ratio(in_bin(ARM_SIZE, among=TREATED), in_bin(ARM_SIZE)))
        trials = step("trials", ratio(in_bin(ARM_SIZE) ** 2, in_bin(ARM_SQUARES, share_power=2)).fill_nan(None))
        common_share = ratio(sum_over_bins("treated trials", trials * treated_share), sum_over_bins("trials", trials))
        pearson = ratio(trials * (treated_share - common_share) ** 2, common_share * (1 - common_share) * effect)
        return {
            "treated_share": overall_share,
            "arm_trials": ratio(total(ARM_SIZE) ** 2, total(ARM_SQUARES) * effect),
            "imbalance": sum_over_bins("Pearson's statistic", pearson.fill_nan(None)),
            "bins_with_rows": sum_over_bins("bins with rows", in_bin(ROWS) > 0),
            "least_treated_share": min_over_bins("least treated share", treated_share),
            "most_treated_share": max_over_bins("most treated share", treated_share),
        }

    def _with_interval(self, name: str, sum_of: SumOver) -> Formulas:
        return {name: uplift(sum_of).value, **uplift_interval(sum_of, self.options).columns(name)}

    def _over_random(self) -> Formulas:
        """What treating the rows down to an edge causes, less what treating as many random ones would."""
        selected = uplift(cumulative)
        everyone = uplift(total)
        covariance = added(
            sum_of_products(
                influence_on_mean(cumulative, arm), influence_on_mean(total, arm), partial(cumulative, among=arm)
            )
            for arm in SIDES
        )
        squares = selected.variance + everyone.variance
        independent = step("variance over random", unless_rounding(squares - 2 * covariance, squares))
        influence = [*uplift_influence(cumulative), *scaled(uplift_influence(total), pl.lit(-1.0))]
        effect = design_effect(independent, influence, self.options)

        # An event above the edge moves the gap by the share of the rows that lie below, and the other way round.
        if_treated = unseen_event(cumulative, TREATED, self.options) * effect
        if_control = unseen_event(cumulative, CONTROL, self.options) * effect
        unseen_squares = (if_treated**2 + if_control**2) * ((1 - DEPTH) ** 2 + DEPTH**2)
        is_uncertain = DEPTH < 1
        variance = pl.when(is_uncertain).then(independent * effect + unseen_squares).otherwise(0.0)
        skew = pl.when(is_uncertain).then((if_treated - if_control) * (1 - 2 * DEPTH)).otherwise(0.0)

        gap = pl.when(selected.value.is_not_null()).then(remainder(selected.value, everyone.value))
        per_row = {"cum_over_random": gap, **skewed_interval(gap, variance, skew).columns("cum_over_random")}
        return {name: formula * cumulative(ROWS) for name, formula in per_row.items()}


def incremental(sum_of: SumOver) -> pl.Expr:
    """The extra outcome from treating all of some rows."""
    return uplift(sum_of).value * sum_of(ROWS)


def _arms(sum_of: SumOver) -> Formulas:
    return {
        "rows_treated": sum_of(ROWS, among=TREATED),
        "rows_control": sum_of(ROWS, among=CONTROL),
        "rate_treated": mean_outcome(sum_of, TREATED),
        "rate_control": mean_outcome(sum_of, CONTROL),
    }
