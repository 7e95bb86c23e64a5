"""One series of one run, with its groups lined up with today's."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.statistics import Z, ks_variance
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import Run

End = Literal["low", "high"]  # of an interval


@dataclass(frozen=True)
class Sample:
    """Of positives and negatives. Its arrays have a row for each of `groups`."""

    run: Run
    series: int
    groups: Array

    # KS and Gini then compare the classes, and hold however many rows of each have their label yet.
    has_classes: ClassVar[bool] = True

    def __getitem__(self, column: str) -> Array:
        """A column of the summary."""
        return np.asarray(self.run.array("summary", column, self.series)[self.groups, 0])

    def bins(self, column: str) -> Array:
        """A column of the gains table, with a column per bin."""
        return np.asarray(self.run.array("gains", column, self.series)[self.groups])

    def effective(self, column: str) -> Array:
        """How many unweighted rows or positives would say as much."""
        is_weighted = self.run.has_column(f"effective_{column}")
        return np.asarray(np.nan_to_num(self[f"effective_{column}" if is_weighted else column]) * (1 + 1e-9))

    @property
    def effective_negatives(self) -> Array:
        options, rows = self.run.record.options, self["rows"]
        negatives: Array = np.nan_to_num(rows - self["positives"])
        if not options.is_weighted:
            return negatives
        if options.exposure:
            return np.asarray(np.nan_to_num(self.effective("rows") * ratio(negatives, rows)))
        of_positives = np.nan_to_num(ratio(self["positives"] ** 2, self.effective("positives")))
        return np.nan_to_num(ratio(negatives**2, np.maximum(ratio(rows**2, self.effective("rows")) - of_positives, 0)))

    def has_each_class(self, least: int) -> Array:
        return np.asarray((self.effective("positives") >= least) & (self.effective_negatives >= least))

    def error(self, column: str, end: End) -> Array:
        """A standard error, read from one side of an interval."""
        return np.asarray(np.abs(self[f"{column}_{end}"] - self[column]) / Z)

    def gini_error(self, end: End) -> Array:
        return 2 * self.error("auc", end)

    @property
    def has_ks(self) -> bool:
        return self.run.has_column("ks")

    def ks_error(self, other: "Sample") -> Array:
        """At the noisier of its own KS cut and another sample's."""
        positives, negatives = self.effective("positives"), self.effective_negatives
        variances = [ks_variance(sample["ks"], sample["ks_gain"], positives, negatives) for sample in (self, other)]
        return np.asarray(np.sqrt(np.fmax.reduce(variances)))

    @property
    def is_broken(self) -> bool:
        highest, lowest = np.nanmax(self.bins("score_max")[POOLED]), np.nanmin(self.bins("score_min")[POOLED])
        return bool(highest == lowest or self["status"][POOLED] == "inverted")


class NumericSample(Sample):
    """Of a number. The widest gap between the gains curve and the diagonal, over the bin edges, stands in for KS."""

    has_classes = False

    def __getitem__(self, column: str) -> Array:
        if column == "ks":
            return np.asarray(np.fmax.reduce(self.bins("cum_gain") - self.bins("depth"), axis=1))
        return super().__getitem__(column)

    @property
    def effective_negatives(self) -> Array:
        """None are needed, so there are always enough."""
        return np.full(len(self.groups), np.inf)

    def gini_error(self, end: End) -> Array:
        return np.asarray(self.error("lorenz_gini", end) * np.abs(ratio(self["gini"], self["lorenz_gini"])))

    @property
    def has_ks(self) -> bool:
        return self.run.bins > 1

    def ks_error(self, other: Sample) -> Array:
        """That of the noisiest edge."""
        widths = self.bins("cum_gain_high") - self.bins("cum_gain_low")
        return np.asarray(np.fmax.reduce(widths, axis=1) / (2 * Z))


def sample_of(run: Run, series: int, groups: Array) -> Sample:
    kind = Sample if run.record.outcome.has_negatives else NumericSample
    return kind(run, series, groups)
