"""`--calibration`: whether as much happened as the score predicted."""

import numpy as np

from fastlift.arrays import ratio
from fastlift.measures.binned import Binned
from fastlift.measures.measure import Column, Columns, Measure, with_interval
from fastlift.measures.statistics import VARIANCE_SUMS, rate_interval
from fastlift.options import Options
from fastlift.ranking.sums import SIZE, Product

EXPECTED: Product = (*SIZE, "score")


class Calibration(Measure):
    columns = (
        Column("expected", "Predicted", "count"),
        *with_interval("actual_to_expected", "Observed / predicted", "lift"),
    )
    sums = (EXPECTED, *VARIANCE_SUMS)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.calibration

    def gains(self, model: Binned) -> Columns:
        return {"expected": model.bins.total(EXPECTED)}

    def summary(self, model: Binned) -> Columns:
        totals, expected = model.totals, model.totals.total(EXPECTED)
        low, high = rate_interval(totals, may_be_negative=model.has_negative_outcomes)
        ends = ratio(low * totals.size, expected), ratio(high * totals.size, expected)
        return {
            "expected": expected,
            "actual_to_expected": ratio(totals.outcome, expected),
            # Dividing by a predicted loss turns the interval round.
            "actual_to_expected_low": np.minimum(*ends),
            "actual_to_expected_high": np.maximum(*ends),
        }
