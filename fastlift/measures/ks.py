"""KS: the largest share of positives less share of negatives, over all thresholds."""

from collections.abc import Iterator

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binned import Binned
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.observations import Observation, PerfectSeparation
from fastlift.ranking.sums import ROWS, SIZE, Sums
from fastlift.ranking.tally import POOLED


class Separation:
    """0 in a group with one class."""

    reads = (ROWS,)

    def value(self, sums: Sums, totals: Sums) -> Array:
        shares = sums[ROWS] / self._wholes(totals)
        return np.asarray(shares[1] - shares[0])

    def upside(self, sums: Sums, totals: Sums) -> Array:
        return np.asarray(sums.positives / self._wholes(totals)[1])

    @staticmethod
    def _wholes(totals: Sums) -> Array:
        has_both = (totals.positives > 0) & (totals.negatives > 0)
        return totals[ROWS] if has_both.all() else np.where(has_both, totals[ROWS], np.inf)


class Ks(Measure):
    columns = (
        Column("ks", "KS", "fine"),
        Column("ks_depth", "Depth of KS", "share"),
        Column("ks_score", "Cut-off of KS", "score"),
        Column("ks_gain", "Gain at KS", "share"),
    )
    listed_as = "ks"
    objectives = (Separation(),)

    def summary(self, model: Binned) -> Columns:
        curve, totals = model.curve, model.totals
        ks, cuts = curve.at_best(Separation())
        selected = curve.above(cuts, [ROWS, SIZE])
        unless_one_class = np.where((totals.positives > 0) & (totals.negatives > 0), 1, np.nan)
        return {
            "ks": np.minimum(ks, 1) * unless_one_class,
            "ks_depth": ratio(selected.size, totals.size) * unless_one_class,
            "ks_score": model.as_given(curve.score_at(cuts)),
            "ks_gain": ratio(selected.positives, totals.positives) * unless_one_class,
        }

    def observations(self, model: Binned, gains: Columns, summary: Columns) -> Iterator[Observation]:
        if summary["ks"][POOLED, 0] > 1 - 1e-9:
            yield PerfectSeparation(model.name)
