"""Gain and lift, of positives or of a numeric target. `gain_variance.py` has the theory behind their intervals."""

import polars as pl

from fastlift.measures.bins import HEADLINE_COLUMNS, HEADLINE_FORMULAS
from fastlift.measures.formulas import NULL, Formulas, ratio, ratio_if_positive, step
from fastlift.measures.gain_variance import gain_interval, lift_difference_variance, lift_interval
from fastlift.measures.measure import Column, Measure, with_interval
from fastlift.measures.pairs import Difference, change_in
from fastlift.measures.products import OUTCOME_CUBES, VARIANCE_SUMS
from fastlift.measures.sums import (
    BASE_RATE,
    BIN,
    DEPTH,
    EDGE,
    HAS_NEGATIVE_OUTCOMES,
    at_bin,
    cumulative,
    in_bin,
    max_over_bins,
    total,
)
from fastlift.options import Options
from fastlift.ranking.marks import EQUAL_WITHIN
from fastlift.ranking.sums import OUTCOME, ROWS, SIZE

# With a label, the sum of OUTCOME is the number of positives. With a target, it is the target's total.
_CAPTURED_SHARE = ratio_if_positive(cumulative(OUTCOME), total(OUTCOME))
# Only negative outcomes further down can truly take a gain past 1. Rounding must not.
GAIN = step("gain", pl.when(HAS_NEGATIVE_OUTCOMES).then(_CAPTURED_SHARE).otherwise(_CAPTURED_SHARE.clip(upper_bound=1)))
LIFT = step("lift", ratio(GAIN, DEPTH))


class Gains(Measure):
    """How much of the outcome the top of the ranking captures, and how many times a random pick's share that is."""

    columns = (
        Column("positives", "$positives", "count"),
        Column("total", "Total", "count"),
        Column("rate", "Rate", "rate"),
        Column("bin_lift", "Bin lift", "lift"),
        Column("cum_rows", "$rows so far", "count", needs_outcomes=False),
        Column("cum_exposure", "Exposure so far", "count", needs_outcomes=False),
        Column("cum_positives", "$positives so far", "count"),
        Column("cum_total", "Total so far", "count"),
        Column("cum_rate", "Rate so far", "rate"),
        *with_interval("cum_gain", "Gain so far", "share"),
        *with_interval("cum_lift", "Lift so far", "lift"),
        Column("best_gain", "Perfect gain", "share"),
        *with_interval("base_rate", "Rate", "rate"),
        *HEADLINE_COLUMNS,
        Column("gain_at", "Gain", "share"),
        *with_interval("lift_at", "Lift", "lift"),
        Column("max_lift", "Peak lift", "lift"),
        Column("max_lift_depth", "Depth of peak lift", "share"),
        Column("max_lift_gain", "Gain at peak lift", "share"),
    )
    listed_as = "gains"
    compares = "lift"
    overlap_sums = VARIANCE_SUMS

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.sums = VARIANCE_SUMS if self.outcome.response.is_yes_or_no else (*VARIANCE_SUMS, OUTCOME_CUBES)

    def gains(self) -> Formulas:
        rate = ratio(in_bin(OUTCOME), in_bin(SIZE))
        formulas = {
            self._captured: in_bin(OUTCOME),
            "rate": rate,
            "bin_lift": ratio_if_positive(rate, BASE_RATE),
            "cum_rows": cumulative(ROWS),
            f"cum_{self._captured}": cumulative(OUTCOME),
            "cum_rate": ratio(cumulative(OUTCOME), cumulative(SIZE)),
            "cum_gain": GAIN,
            "cum_lift": LIFT,
        }
        if self.outcome.has_negatives:
            formulas["best_gain"] = perfect_gain(self.options)
        formulas |= gain_interval(GAIN, self.options).columns("cum_gain")
        formulas |= lift_interval(GAIN, self.options).columns("cum_lift")
        if self.options.exposure:
            formulas["cum_exposure"] = cumulative(SIZE)
        return formulas

    def summary(self) -> Formulas:
        peak_lift = max_over_bins("peak lift", LIFT)
        # Of several bins that reach the peak, the deepest captures the most.
        peak_bin = max_over_bins("peak bin", pl.when(reaches(LIFT, peak_lift)).then(BIN))
        return {
            self._captured: total(OUTCOME),
            "base_rate": BASE_RATE,
            **HEADLINE_FORMULAS,
            "gain_at": GAIN,
            "lift_at": LIFT,
            **lift_interval(GAIN, self.options).columns("lift_at"),
            "max_lift": peak_lift,
            "max_lift_depth": at_bin("peak depth", peak_bin, DEPTH),
            "max_lift_gain": at_bin("peak gain", peak_bin, GAIN),
        }

    def difference(self) -> Difference:
        lift_of_tie = ratio(ratio(EDGE.in_tie(OUTCOME), EDGE.in_tie(SIZE)), BASE_RATE)
        return Difference(change_in(LIFT), lift_difference_variance(GAIN, self.options), (LIFT, lift_of_tie))

    @property
    def _captured(self) -> str:
        """What the tables call the sum of the outcome: "positives" or "total"."""
        assert self.outcome.captured
        return self.outcome.captured


def perfect_gain(options: Options) -> pl.Expr:
    """What a ranking with every positive on top would capture. With exposure, the sums cannot tell."""
    if options.exposure:
        return NULL
    return ratio(DEPTH, BASE_RATE).clip(upper_bound=1)


def reaches(value: pl.Expr, optimum: pl.Expr) -> pl.Expr:
    """Whether a value equals the optimum but for rounding."""
    return value >= optimum - EQUAL_WITHIN * optimum.abs().clip(lower_bound=1)
