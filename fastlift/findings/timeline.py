"""A history as the findings read it: a row per group, series and day, with intervals and the baseline's values."""

from datetime import date

import polars as pl

from fastlift.checks.history import History
from fastlift.measures.distributions import Z
from fastlift.measures.statistics import ks_variance
from fastlift.observations import ScoreName
from fastlift.outcomes import Outcome
from fastlift.ranking.tally import POOLED
from fastlift.text import printable, segment_name

# Each figure that a check tests, that test, and its column that says what is usual.
_TESTED = {
    "lift_at": ("lift", "baseline"),
    "ks": ("ks", "baseline"),
    "gini": ("gini", "baseline"),
    "base_rate": ("base_rate", "baseline"),
    "psi": ("psi", "limit"),
}


class Timeline:
    """The table of a history, under names that no user's column can take.

    Attributes:
        rows: The summaries, with `group`, `series` (its name), `outcome`, and `_usual` after each tested figure.
        segment_names: Of groups 1 and up.
        series: Their names, in order.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.outcome = history.record.outcome
        self._keys = ["scope", *(f"key{place}" for place in range(len(history.key_names)))]
        summaries = self._with_safe_names(history.table)
        groups = summaries.select(self._keys).unique().sort(self._keys, nulls_last=True)
        periods = [column.period for column in history.record.segment_columns]
        self.segment_names = [segment_name(keys, periods) for _, *keys in groups.rows()[1:]]
        groups = groups.with_row_index("group")
        rows = summaries.join(groups, on=self._keys, nulls_equal=True)
        rows = _with_intervals(rows, self.outcome, has_exposure=bool(history.record.options.exposure))
        if history.baselines.height:
            rows = self._with_usual_values(rows, groups)
        self.rows = rows.sort("group", "series", "as_of")
        self.pooled = self.rows.filter(group=POOLED)
        self.dates: list[date] = self.rows["as_of"].unique().sort().to_list()
        self.series: list[str] = self.rows["series"].unique().sort().to_list()

    def days_of(self, series: int) -> pl.DataFrame:
        """One series' pooled rows, in order."""
        return self.pooled.filter(series=self.series[series])

    def score_name(self, series: int) -> ScoreName:
        day = self.days_of(series).row(0, named=True)
        return ScoreName(day["model"], day.get("class"))

    def _with_safe_names(self, table: pl.DataFrame) -> pl.DataFrame:
        table = table.rename(dict(zip(self.history.key_names, self._keys[1:], strict=True)))
        names = table.select(pl.concat_str(self.outcome.series_keys, separator=" / ")).to_series()
        table = table.with_columns(series=names.replace({name: printable(name) for name in names.unique()}))
        return table if "outcome" in table.columns else table.with_columns(outcome=pl.lit(None, pl.String))

    def _with_usual_values(self, rows: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
        tests = self._with_safe_names(self.history.baselines)
        groups = groups.cast({key: tests.schema[key] for key in self._keys})
        tests = tests.join(groups, on=self._keys, nulls_equal=True)
        keys = ["as_of", "series", "group"]
        for figure, (test, usual) in _TESTED.items():
            values = tests.filter(test=test).select(*keys, pl.col(usual).alias(f"{figure}_usual"))
            rows = rows.join(values, on=keys, how="left")
        return rows


def _with_intervals(rows: pl.DataFrame, outcome: Outcome, *, has_exposure: bool) -> pl.DataFrame:
    """The summary has none for the base rate and KS, so they are worked out from the counts."""
    positives = [name for name in ("effective_positives", "positives") if name in rows.columns]
    if "base_rate" in rows.columns:
        is_binomial = outcome.has_negatives and not has_exposure
        rows = _with_rate_interval(rows, pl.coalesce(positives), is_binomial=is_binomial)
    if "ks" in rows.columns:
        rows = _with_ks_interval(rows, pl.coalesce(positives))
    return rows


def _with_rate_interval(rows: pl.DataFrame, positives: pl.Expr, *, is_binomial: bool) -> pl.DataFrame:
    """On a log scale."""
    rate = pl.col("base_rate")
    dispersion = 1 - rate if is_binomial else pl.lit(1)
    factor = (Z * (dispersion / positives).sqrt()).exp()
    return rows.with_columns(base_rate_low=rate / factor, base_rate_high=pl.when(positives > 0).then(rate * factor))


def _with_ks_interval(rows: pl.DataFrame, positives: pl.Expr) -> pl.DataFrame:
    negatives = positives * (pl.col("rows") / pl.col("positives") - 1)
    ks = pl.col("ks")
    margin = Z * ks_variance(ks, pl.col("ks_gain"), positives, negatives).fill_nan(None).sqrt()
    return rows.with_columns(ks_low=(ks - margin).clip(0, 1), ks_high=(ks + margin).clip(0, 1))
