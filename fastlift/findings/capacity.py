"""A number of rows in each segment, as in `--by day:day --at 300rows`, is a capacity.

The pooled rows' own top 300 would answer another question. So the headline figures are added up over the segments,
which gives those of the rows that `select` would export. A random pick takes as many rows from each segment, so that a
score earns no lift merely because the small segments have the high rates.
"""

from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array, ratio
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, with_ends
from fastlift.findings.margins import Margins
from fastlift.measures.distributions import Z
from fastlift.observations import ScoreName
from fastlift.ranking.tally import POOLED
from fastlift.tables.run import Run, TableRow

_LEAST_KNOWN_SHARE = 0.98  # of the selected rows


def is_capacity(run: Run) -> bool:
    """Whether the headline cut takes a number of rows from each segment."""
    options = run.record.options
    is_of_each = options.rank == "within" and run.groups > 2
    return options.at_depth.in_rows and is_of_each and not run.record.check


def growth_across_segments(run: Run, series: int) -> float:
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
        self._cluster_factor = np.sqrt(growth_across_segments(run, series))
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
        record = self._run.record
        rival = self._rival(against)

        # Kept ties make the two select different numbers. The weights are of both, so their order does not matter.
        sizes = self._rows + rival._rows
        if record.outcome.captured:
            sizes = self._at_random() + rival._at_random()
        weights: dict[str, Array | float] = {record.outcome.headline.name: ratio(sizes, sizes.sum())}
        if "profit_diff" in pairs.columns:
            weights["profit"] = 1.0
        ours = self.figures()
        theirs = rival.figures()
        for name, weight in weights.items():
            added_up = self._total(f"{name}_diff", pairs, weight)
            difference = Estimate()
            if None not in (*added_up, ours[f"{name}_at"], theirs[f"{name}_at"]):
                assert added_up.value is not None and added_up.high is not None
                difference = Estimate.around(ours[f"{name}_at"] - theirs[f"{name}_at"], added_up.high - added_up.value)
            figures |= _as_columns(f"{name}_diff", difference)
        return figures

    def selects_as_many_as(self, against: str) -> bool:
        """Whether another model takes as many rows from each segment. It may not if ties are kept whole."""
        return bool(np.allclose(self._rows, self._rival(against)._rows, rtol=ROUNDING_TOLERANCE))

    def _rival(self, model: str) -> "Capacity":
        all_series = self._run.record.series
        names = [series.full_name for series in all_series]
        return Capacity(self._run, names.index(ScoreName(model, all_series[self._series].class_name)))

    def _gain_and_lift(self, selected: float) -> TableRow:
        name = self._run.record.outcome.captured
        assert name
        rates = self._column("lift_at") * self._column("base_rate")
        if self._run.has_column("rate_at"):  # it is known even where a total below 0 leaves no lift
            rates = self._column("rate_at")
        captured = np.nansum(rates * self._rows)
        figures: TableRow = {"rate_at": captured / selected, "best_lift_at": None, "gain_at": None}
        if self._pooled[name] <= 0 or self._at_random().sum() <= 0:
            return figures | _as_columns("lift_at", Estimate())

        gain = captured / self._pooled[name]
        random_gain = self._at_random().sum() / self._pooled[name]
        # The segments' own intervals miss the noise in their shares of the outcome, which a binomial one includes.
        lift_errors = Margins.of(*map(self._column, with_ends("lift_at"))).error
        errors = lift_errors * self._at_random() / self._pooled[name]
        trials = self._pooled.get("effective_positives") or self._pooled[name]
        binomial = (max(gain * (1 - gain), 0) + Z**2 / (4 * trials)) / trials
        error = max(np.sqrt(np.nansum(errors**2)) * self._cluster_factor, np.sqrt(binomial))
        margin = Z * error if selected < self._pooled["rows"] else 0
        lift = Estimate.around(float(gain / random_gain), float(margin / random_gain))
        if self._run.record.outcome.response.is_yes_or_no:
            lift = lift._replace(low=max(float((gain - margin) / random_gain), 0))
        return figures | {"gain_at": gain} | _as_columns("lift_at", lift)

    def _at_random(self) -> Array:
        """What a random pick of as many rows captures in each segment."""
        return np.asarray(np.nan_to_num(self._rows * self._column("base_rate")))

    def _uplift(self, selected: float) -> TableRow:
        uplift = self._total("uplift_at", self._run.numbered("summary"), self._rows / selected)
        incremental = None if uplift.value is None else uplift.value * selected
        return {"incremental_at": incremental, **_as_columns("uplift_at", uplift)}

    def _total(self, column: str, table: pl.DataFrame, weights: Array | float) -> Estimate:
        """Add up the segments' estimates, each times its weight.

        A few tiny segments may lack one, as a day without a control row does. The others then stand in for them.
        """
        rows = table.filter(pl.col("group") != POOLED, series=self._series)
        value, low, high = (rows[name].to_numpy() for name in with_ends(column))
        counts = (self._rows > 0) & (weights != 0)
        known_share = ratio(self._rows[counts & ~np.isnan(low)].sum(), self._rows[counts].sum())
        if known_share >= _LEAST_KNOWN_SHARE:
            counts &= ~np.isnan(low)
            weights = weights / known_share
        total = (weights * value)[counts].sum()
        below, above = (np.linalg.norm((weights * margin)[counts]) for margin in Margins.of(value, low, high))
        return Estimate(
            _known(total), _known(total - below * self._cluster_factor), _known(total + above * self._cluster_factor)
        )

    def _column(self, name: str) -> Array:
        return self._run.array("summary", name, self._series)[POOLED + 1 :, 0]


def _as_columns(name: str, estimate: Estimate) -> TableRow:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _known(number: Any) -> float | None:
    return None if np.isnan(number) else float(number)
