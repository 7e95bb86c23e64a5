"""A usual mistake with `--target` and `--exposure`: a score that predicts each row's total, not its rate."""

from collections.abc import Iterator

import polars as pl

from fastlift.measures.binned import Binned
from fastlift.measures.bins import SCORE, mean_score
from fastlift.measures.formulas import Formulas
from fastlift.measures.measure import Figures, Measure
from fastlift.measures.sums import BIN, in_bin, max_over_bins, sum_over_bins, total
from fastlift.observations import LikeTotal, Observation
from fastlift.options import Options
from fastlift.ranking.sums import OUTCOME, ROWS, SIZE, Product

_RISE = 1.5  # how many times the bottom half's exposure per row the top half must have


class PredictedTotal(Measure):
    """It adds no column, only a note."""

    listed_as = "predicted_total"
    sums = (SCORE,)

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.exposure)

    def diagnostics(self) -> Formulas:
        """A predicted total rises with the exposure, and adds up to the target without it."""
        is_top = max_over_bins("last bin", BIN) > 2 * (BIN - 1)

        def sum_where(is_wanted: pl.Expr, product: Product) -> pl.Expr:
            return sum_over_bins("half of the bins", pl.when(is_wanted).then(in_bin(product)))

        # This compares the halves' exposure per row. It is multiplied out, because either may have no rows.
        top = sum_where(is_top, SIZE) * sum_where(~is_top, ROWS)
        bottom = sum_where(~is_top, SIZE) * sum_where(is_top, ROWS)

        if_score_is_total = total(SCORE)
        if_score_is_rate = sum_over_bins("predicted as a rate", (mean_score() * in_bin(SIZE)).fill_nan(None))
        fits_as_total = (if_score_is_total - total(OUTCOME)).abs() < (if_score_is_rate - total(OUTCOME)).abs()
        return {"is_like_total": (top > _RISE * bottom) & fits_as_total}

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        if pooled["is_like_total"]:
            yield LikeTotal(model.name)
