"""A history as the findings read it: a row per group, series and day, with intervals and the baseline's values."""

from datetime import date
from typing import NamedTuple

import polars as pl

from fastlift.checks.history import History
from fastlift.measures.distributions import Z
from fastlift.measures.statistics import ks_variance
from fastlift.observations import ScoreName
from fastlift.outcomes import Outcome
from fastlift.ranking.tally import POOLED
from fastlift.text import printable, segment_name


class _Test(NamedTuple):
    """A check's test of a figure."""

    name: str
    usual_column: str  # in the checks table; it says what the figure is held to


# By the figure's column in the summary.
_TESTED = {
    "lift_at": _Test("lift", "baseline"),
    "ks": _Test("ks", "baseline"),
    "gini": _Test("gini", "baseline"),
    "base_rate": _Test("base_rate", "baseline"),
    "psi": _Test("psi", "limit"),
}


class Timeline:
    """The table of a history, under names that no user's column can take.

    Attributes:
        rows: The summaries, with `group`, `series` (its name), `outcome`, and `_usual` after each tested figure.
            `lift_outcome` is that of a check's test of lift.
        pooled: Those of the rows that are of the pooled group.
        segment_names: The names of groups 1 and up.
        dates: Every day that has a result, in order.
        series_names: The names of the series, in order.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.outcome = history.record.outcome
        self._segment_keys = [f"key{index}" for index in range(len(history.key_names))]
        self._keys = ["scope", *self._segment_keys]
        summaries = self._with_safe_names(history.table)
        groups = summaries.select(self._keys).unique().sort(self._keys, nulls_last=True)
        periods = [column.period for column in history.record.segment_columns]
        segments = groups.rows()[1:]  # the pooled rows sort first
        self.segment_names = [segment_name(keys, periods) for _scope, *keys in segments]
        groups = groups.with_row_index("group")
        rows = summaries.join(groups, on=self._keys, nulls_equal=True)
        rows = _with_intervals(rows, self.outcome, has_exposure=bool(history.record.options.exposure))
        if history.baselines.height:
            rows = self._with_usual_values(rows, groups)
        else:
            rows = rows.with_columns(lift_outcome=pl.lit(None, pl.String))
        self.rows = rows.sort("group", "series", "as_of")
        self.pooled = self.rows.filter(group=POOLED)
        self.dates: list[date] = self.rows["as_of"].unique().sort().to_list()
        self.series_names: list[str] = self.rows["series"].unique().sort().to_list()

    def days_of(self, series_index: int) -> pl.DataFrame:
        """Return the pooled rows of the series with this index, in the order of their days."""
        return self.pooled.filter(series=self.series_names[series_index])

    def score_name(self, series_index: int) -> ScoreName:
        """Return the model and the class of the series with this index."""
        day = self.days_of(series_index).row(0, named=True)
        return ScoreName(day["model"], day.get("class"))

    def _with_safe_names(self, table: pl.DataFrame) -> pl.DataFrame:
        """Rename the `by` columns, add `series`, and add an empty `outcome` if no result is a check's."""
        table = table.rename(dict(zip(self.history.key_names, self._segment_keys, strict=True)))
        names = table.select(pl.concat_str(self.outcome.series_keys, separator=" / ")).to_series()
        table = table.with_columns(series=names.replace({name: printable(name) for name in names.unique()}))
        if "outcome" not in table.columns:
            table = table.with_columns(outcome=pl.lit(None, pl.String))
        return table

    def _with_usual_values(self, rows: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
        tests = self._with_safe_names(self.history.baselines)
        groups = groups.cast({key: tests.schema[key] for key in self._keys})
        tests = tests.join(groups, on=self._keys, nulls_equal=True)
        keys = ["as_of", "series", "group"]
        for figure, test in _TESTED.items():
            usual = tests.filter(test=test.name).select(*keys, pl.col(test.usual_column).alias(f"{figure}_usual"))
            rows = rows.join(usual, on=keys, how="left")
        return rows.join(tests.filter(test="lift").select(*keys, lift_outcome="outcome"), on=keys, how="left")


def _with_intervals(rows: pl.DataFrame, outcome: Outcome, *, has_exposure: bool) -> pl.DataFrame:
    """The summary has no interval for KS, nor before format 3 for the base rate. They come from the counts."""
    positives_columns = [name for name in ("effective_positives", "positives") if name in rows.columns]
    if "base_rate" in rows.columns:
        is_binomial = outcome.has_negatives and not has_exposure
        rows = _with_rate_interval(rows, pl.coalesce(positives_columns), is_binomial=is_binomial)
    if "ks" in rows.columns:
        rows = _with_ks_interval(rows, pl.coalesce(positives_columns))
    return rows


def _with_rate_interval(rows: pl.DataFrame, positives: pl.Expr, *, is_binomial: bool) -> pl.DataFrame:
    """Add an interval that is symmetric on a log scale."""
    rate = pl.col("base_rate")
    dispersion = 1 - rate if is_binomial else pl.lit(1)
    multiplier = (Z * (dispersion / positives).sqrt()).exp()
    ends = {"base_rate_low": rate / multiplier, "base_rate_high": pl.when(positives > 0).then(rate * multiplier)}
    return rows.with_columns(
        **{name: pl.coalesce(name, end) if name in rows.columns else end for name, end in ends.items()}
    )


def _with_ks_interval(rows: pl.DataFrame, positives: pl.Expr) -> pl.DataFrame:
    negatives = positives * (pl.col("rows") / pl.col("positives") - 1)
    ks = pl.col("ks")
    margin = Z * ks_variance(ks, pl.col("ks_gain"), positives, negatives).fill_nan(None).sqrt()
    return rows.with_columns(ks_low=(ks - margin).clip(0, 1), ks_high=(ks + margin).clip(0, 1))
