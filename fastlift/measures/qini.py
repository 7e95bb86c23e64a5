"""The Qini area: the covariance of the outcome with the rank among the treated, less that among the control."""

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.areas import Area, Estimate
from fastlift.measures.binned import Binned
from fastlift.measures.measure import with_interval
from fastlift.measures.uplift import UPLIFT_SUMS
from fastlift.ranking.marks import Linear
from fastlift.ranking.sums import OUTCOME, ROWS, Sums


class Qini(Area):
    """A row's rank is the share of both arms that scores lower, with half of its own tie."""

    name = listed_as = compares = "qini"
    factors = ("one", "outcome")
    needs_every_score = True
    columns = with_interval("qini", "Qini area", "score")
    sums = UPLIFT_SUMS

    def placement(self, own: Sums, before: Sums, totals: Sums) -> Linear:
        per_row, mean = _signed_share(totals), ratio(totals[OUTCOME], totals[ROWS])
        rows_above = before[ROWS] + own[ROWS] / 2
        effect_above = ((before[OUTCOME] + own[OUTCOME] / 2 - mean * rows_above) * (per_row / totals.rows)).sum(axis=0)
        by_outcome = (1 - rows_above.sum(axis=0) / totals.rows) * per_row
        return {"outcome": by_outcome, "one": effect_above - mean * by_outcome}

    def terms(self, own: Sums, before: Sums, totals: Sums, placement: Linear) -> dict[str, Array]:
        return {"rank": own[ROWS] * placement["outcome"], "outcome_by_rank": own[OUTCOME] * placement["outcome"]}

    def estimate(self, model: Binned) -> Estimate:
        totals = model.totals
        mean, rank = ratio(totals[OUTCOME], totals[ROWS]), model.rank_sum(self.name, "rank")
        covariance = model.rank_sum(self.name, "outcome_by_rank") - mean * rank  # like `rank`, negated for the control
        area = covariance.sum(axis=0)
        one = ratio(mean * rank - covariance, totals[ROWS]) - ratio(area, totals.rows)
        return Estimate(area, {"outcome": -ratio(rank, totals[ROWS]), "one": one})


def _signed_share(totals: Sums) -> Array:
    """One row's share of its arm, negated for the control."""
    return ratio(np.array([[-1.0], [1.0]]), totals[ROWS])
