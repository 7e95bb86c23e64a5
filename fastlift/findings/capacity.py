"""A number of rows in each segment, as in `--by day:day --at 300rows`, is a capacity.

The pooled rows' own top 300 would answer another question. So the headline figures are added up over the segments,
which gives those of the rows that `select` would export.
"""

from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array, ratio
from fastlift.findings.finding import Estimate
from fastlift.findings.margins import Margins
from fastlift.measures.distributions import Z
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import Run

TableRow = dict[str, Any]  # of a table, by column


def is_capacity(run: Run) -> bool:
    """Whether the headline cut takes a number of rows from each segment."""
    options = run.record.options
    is_of_each = options.rank == "within" and run.groups > 2
    return options.at_depth.in_rows and is_of_each and not run.record.check


def shared_by_segments(run: Run, series: int) -> float:
    """How many times larger a variance over all segments is than the sum of theirs, because clusters span them."""
    if not run.record.options.is_clustered:
        return 1.0
    effective = run.array("summary", "effective_positives", series).ravel()
    return float(np.fmax(ratio(np.nansum(effective[POOLED + 1 :]), effective[POOLED]), 1))


class Capacity:
    """One series' headline cuts in all the segments together. The arrays have a value per segment."""

    def __init__(self, run: Run, series: int) -> None:
        self._run = run
        self._series = series
        self._pooled = run.numbered("summary").filter(series=series, group=POOLED).row(0, named=True)
        self._widening = np.sqrt(shared_by_segments(run, series))
        self._rows = np.nan_to_num(self._column("at_depth") * self._column("rows"))  # that each cut selects

    def figures(self) -> TableRow:
        """Return the figures under the names of the summary's columns that they replace."""
        selected = float(self._rows.sum())
        figures: TableRow = {"at_depth": selected / self._pooled["rows"], "rows_at": selected, "score_at": None}
        figures |= self._gain_and_lift(selected) if self._run.record.outcome.captured else self._uplift(selected)
        if self._run.has_column("amount_gain_at"):
            amounts = self._run.array("gains", "cum_amount", self._series)[:, -1]
            captured = np.nansum(self._column("amount_gain_at") * amounts[POOLED + 1 :])
            figures["amount_gain_at"] = _known(ratio(captured, amounts[POOLED]))
        if self._run.has_column("profit_at"):
            figures |= _as_columns("profit_at", self._total("profit_at", self._run.numbered("summary"), 1.0))
        return figures

    def differences(self, against: str) -> TableRow:
        """Likewise for the comparisons table: this series' figures less those of an earlier model."""
        pairs = self._run.numbered("comparisons").filter(against=against)
        of_segments = pairs.filter(pl.col("group") != POOLED, series=self._series)
        figures: TableRow = of_segments.select(pl.selectors.matches("_both$|_only_").sum()).row(0, named=True)
        shares = self._rows / self._rows.sum()
        weights: dict[str, Array | float] = {"uplift_diff": shares, "profit_diff": 1.0}
        if self._run.record.outcome.captured:
            weights["lift_diff"] = np.nan_to_num(shares * ratio(self._column("base_rate"), self._pooled["base_rate"]))
        for column, weight in weights.items():
            if column in pairs.columns:
                figures |= _as_columns(column, self._total(column, pairs, weight))
        return figures

    def _gain_and_lift(self, selected: float) -> TableRow:
        name = self._run.record.outcome.captured
        assert name
        rates = self._column("lift_at") * self._column("base_rate")
        if self._run.has_column("rate_at"):  # it is known even where a total below 0 leaves no lift
            rates = self._column("rate_at")
        captured = np.nansum(rates * self._rows)
        figures: TableRow = {"rate_at": captured / selected, "best_lift_at": None, "gain_at": None}
        if self._pooled[name] <= 0:
            return figures | _as_columns("lift_at", Estimate())

        gain = captured / self._pooled[name]
        depth = selected / self._pooled["rows"]
        # The segments' own intervals miss the noise in their shares of the outcome, which a binomial one includes.
        lift_errors = Margins.of(*map(self._column, ("lift_at", "lift_at_low", "lift_at_high"))).error
        errors = lift_errors * self._column("base_rate") * self._rows / self._pooled[name]
        trials = self._pooled.get("effective_positives") or self._pooled[name]
        binomial = (max(gain * (1 - gain), 0) + Z**2 / (4 * trials)) / trials
        error = max(np.sqrt(np.nansum(errors**2)) * self._widening, np.sqrt(binomial)) if depth < 1 else 0
        return figures | {"gain_at": gain} | _as_columns("lift_at", Estimate.around(gain / depth, Z * error / depth))

    def _uplift(self, selected: float) -> TableRow:
        uplift = self._total("uplift_at", self._run.numbered("summary"), self._rows / selected)
        incremental = None if uplift.value is None else uplift.value * selected
        return {"incremental_at": incremental, **_as_columns("uplift_at", uplift)}

    def _total(self, column: str, table: pl.DataFrame, weights: Array | float) -> Estimate:
        """Add up the segments' estimates, each times its weight. The total is unknown if one that counts is."""
        rows = table.filter(pl.col("group") != POOLED, series=self._series)
        value, low, high = (rows[column + end].to_numpy() for end in ("", "_low", "_high"))
        counts = (self._rows > 0) & (weights != 0)
        total = (weights * value)[counts].sum()
        below, above = (np.linalg.norm((weights * margin)[counts]) for margin in Margins.of(value, low, high))
        return Estimate(_known(total), _known(total - below * self._widening), _known(total + above * self._widening))

    def _column(self, name: str) -> Array:
        return self._run.array("summary", name, self._series)[POOLED + 1 :, 0]


def _as_columns(name: str, estimate: Estimate) -> TableRow:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _known(number: Any) -> float | None:
    return None if np.isnan(number) else float(number)
