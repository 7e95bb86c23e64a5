"""KS: the largest share of positives less share of negatives, over all thresholds."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.formulas import Formulas, ratio, step
from fastlift.measures.measure import Column, Figures, Measure
from fastlift.measures.sums import optimum_of, total
from fastlift.observations import Observation, PerfectSeparation
from fastlift.ranking.sums import NEGATIVES, POSITIVES, ROWS, SIZE, Sums


class Separation:
    """The `Objective` that the scan maximises to find KS. It is 0 in a group with one class."""

    reads = (ROWS,)

    def value(self, sums: Sums, totals: Sums) -> Array:
        shares = sums[ROWS] / self._class_sizes(totals)
        return np.asarray(shares[POSITIVES] - shares[NEGATIVES])

    def upside(self, sums: Sums, totals: Sums) -> Array:
        return np.asarray(sums.positives / self._class_sizes(totals)[POSITIVES])

    @staticmethod
    def _class_sizes(totals: Sums) -> Array:
        """Per side. They are infinite where a class is absent, so that every share is 0 there."""
        has_both = (totals.positives > 0) & (totals.negatives > 0)
        if has_both.all():
            return totals[ROWS]
        return np.where(has_both, totals[ROWS], np.inf)


_KS_CUT = optimum_of("KS", lambda options: Separation())


class Ks(Measure):
    """The Kolmogorov-Smirnov statistic, and the cut at which it is reached."""

    columns = (
        Column("ks", "KS", "fine"),
        Column("ks_depth", "Depth of KS", "share"),
        Column("ks_score", "Cut-off of KS", "score"),
        Column("ks_gain", "Gain at KS", "share"),
    )
    listed_as = "ks"
    objectives = (Separation(),)

    def summary(self) -> Formulas:
        positives = total(ROWS, among=POSITIVES)
        negatives = total(ROWS, among=NEGATIVES)
        has_both = step("has both classes", (positives > 0) & (negatives > 0))
        positive_share = _KS_CUT.cumulative(ROWS, among=POSITIVES) / positives
        negative_share = _KS_CUT.cumulative(ROWS, among=NEGATIVES) / negatives
        return {
            "ks": pl.when(has_both).then(positive_share - negative_share).clip(upper_bound=1),
            "ks_depth": pl.when(has_both).then(ratio(_KS_CUT.cumulative(SIZE), total(SIZE))),
            "ks_score": _KS_CUT.score,
            "ks_gain": pl.when(has_both).then(positive_share),
        }

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        if pooled["ks"] is not None and pooled["ks"] > 1 - 1e-9:
            yield PerfectSeparation(model.name)
