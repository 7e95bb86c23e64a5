"""`--calibration`: whether as much happened as the score predicted."""

import polars as pl

from fastlift.measures.formulas import Formulas, ratio
from fastlift.measures.measure import Column, Measure, with_interval
from fastlift.measures.products import VARIANCE_SUMS
from fastlift.measures.statistics import rate_interval
from fastlift.measures.sums import in_bin, total
from fastlift.options import Options
from fastlift.ranking.sums import OUTCOME, SIZE, Product

EXPECTED: Product = (*SIZE, "score")  # the score is a predicted rate per unit of size


class Calibration(Measure):
    """The predicted outcome of each bin, and each group's observed outcome over its predicted one."""

    columns = (
        Column("expected", "Predicted", "count"),
        *with_interval("actual_to_expected", "Observed / predicted", "lift"),
    )
    sums = (EXPECTED, *VARIANCE_SUMS)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.calibration

    def gains(self) -> Formulas:
        return {"expected": in_bin(EXPECTED)}

    def summary(self) -> Formulas:
        expected = total(EXPECTED)
        # Dividing by a predicted loss turns the interval round, so its ends are put in order.
        ends = [ratio(rate * total(SIZE), expected) for rate in rate_interval(total, self.outcome)]
        return {
            "expected": expected,
            "actual_to_expected": ratio(total(OUTCOME), expected),
            "actual_to_expected_low": pl.min_horizontal(ends),
            "actual_to_expected_high": pl.max_horizontal(ends),
        }
