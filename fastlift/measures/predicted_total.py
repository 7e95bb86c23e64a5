"""A usual mistake with `--target` and `--exposure`: a score that predicts each row's total, not its rate."""

from collections.abc import Iterator

import numpy as np

from fastlift.measures.binned import Binned
from fastlift.measures.bins import SCORE
from fastlift.measures.measure import Columns, Measure
from fastlift.observations import LikeTotal, Observation
from fastlift.options import Options
from fastlift.ranking.tally import POOLED

_RISE = 1.5  # how many times the bottom half's exposure per row the top half must have


class PredictedTotal(Measure):
    listed_as = "predicted_total"
    sums = (SCORE,)

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.exposure)

    def observations(self, model: Binned, gains: Columns, summary: Columns) -> Iterator[Observation]:
        """A predicted total rises with the exposure, and adds up to the target without it."""
        exposure = gains["exposure"][POOLED]
        rows = gains["rows"][POOLED]
        is_top = np.arange(len(rows)) < len(rows) / 2
        top_exposure, bottom_exposure = exposure[is_top].sum(), exposure[~is_top].sum()
        top_rows, bottom_rows = rows[is_top].sum(), rows[~is_top].sum()
        # Exposure per row, multiplied out because either half may have no rows.
        rises = top_exposure * bottom_rows > _RISE * bottom_exposure * top_rows
        observed = model.totals.outcome[POOLED, 0]
        as_total = model.totals.total(SCORE)[POOLED, 0]
        as_rate = np.nansum(gains["score_mean"][POOLED] * exposure)
        if rises and abs(as_total - observed) < abs(as_rate - observed):
            yield LikeTotal(model.name)
