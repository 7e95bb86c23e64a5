"""What choosing a cut-off trades: the rate on either side of it, and the negatives that it costs."""

import numpy as np

from fastlift.arrays import ratio
from fastlift.measures.binned import Binned
from fastlift.measures.binning import BINS, HEADLINE
from fastlift.measures.gains import best_gain
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.measures.statistics import VARIANCE_SUMS, rate_interval


class RowsAtCut(Measure):
    columns = (Column("rows_at", "$rows selected", "count", False),)

    def summary(self, model: Binned) -> Columns:
        return {"rows_at": model.selected.rows[:, HEADLINE]}


class Strategy(Measure):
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

    def gains(self, model: Binned) -> Columns:
        totals, selected = model.totals, model.selected
        low, high = rate_interval(model.bins, may_be_negative=model.has_negative_outcomes)
        columns = {"rate_low": low, "rate_high": high}
        if self.outcome.has_negatives:
            columns["cum_negative_share"] = np.minimum(ratio(selected.negatives, totals.negatives), 1)[:, BINS]
        size, outcome = (totals.size - selected.size)[:, BINS], (totals.outcome - selected.outcome)[:, BINS]
        outcome = np.where(np.abs(outcome) > 1e-12 * np.abs(totals.outcome), outcome, 0)
        return columns | {"rest_rate": ratio(outcome, np.where(size > 1e-12 * totals.size, size, 0))}

    def summary(self, model: Binned) -> Columns:
        selected = model.selected
        columns = {"rate_at": ratio(selected.outcome, selected.size)}
        if self.outcome.has_negatives:
            columns["best_lift_at"] = ratio(best_gain(model, self.options), model.edges.depth)
        return {name: values[:, HEADLINE] for name, values in columns.items()}
