"""What choosing a cut-off trades: the rate on either side of it, and the negatives that it costs."""

from fastlift.measures.formulas import Formulas, ratio, ratio_if_positive, remainder
from fastlift.measures.gains import perfect_gain
from fastlift.measures.measure import Column, Measure
from fastlift.measures.products import VARIANCE_SUMS
from fastlift.measures.statistics import rate_interval
from fastlift.measures.sums import DEPTH, cumulative, in_bin, total
from fastlift.ranking.sums import NEGATIVES, OUTCOME, ROWS, SIZE


class RowsAtCut(Measure):
    """How many rows the headline cut selects, for every outcome."""

    columns = (Column("rows_at", "$rows selected", "count", needs_outcomes=False),)

    def summary(self) -> Formulas:
        return {"rows_at": cumulative(ROWS)}


class Strategy(Measure):
    """The columns of a strategy table, as credit and fraud teams use one to choose a cut-off."""

    columns = (
        Column("rate_low", "Rate, low", "rate"),
        Column("rate_high", "Rate, high", "rate"),
        Column("cum_negative_share", "Share of the others so far", "share"),
        Column("rest_rate", "Rate of the rest", "rate"),
        Column("rate_at", "Rate selected", "rate"),
        Column("best_lift_at", "Highest possible lift", "lift"),
    )
    listed_as = "strategy"
    sums = VARIANCE_SUMS

    def gains(self) -> Formulas:
        formulas = rate_interval(in_bin, self.options).columns("rate")
        if self.outcome.has_negatives:
            negative_share = ratio(cumulative(ROWS, among=NEGATIVES), total(ROWS, among=NEGATIVES))
            formulas["cum_negative_share"] = negative_share.clip(upper_bound=1)
        outcome_left = remainder(total(OUTCOME), cumulative(OUTCOME))
        size_left = remainder(total(SIZE), cumulative(SIZE))
        formulas["rest_rate"] = ratio_if_positive(outcome_left, size_left)
        return formulas

    def summary(self) -> Formulas:
        formulas = {"rate_at": ratio(cumulative(OUTCOME), cumulative(SIZE))}
        if self.outcome.has_negatives:
            formulas["best_lift_at"] = ratio(perfect_gain(self.options), DEPTH)
        return formulas | rate_interval(total, self.options).columns("base_rate")
