"""Whether the intervals in a result's tables hold the figures of a very large draw from the same world."""

from functools import cache

import numpy as np
import polars as pl

import fastlift
from scripts.audit.cells import Score
from scripts.audit.designs import SEGMENTS, draw

POPULATION_ROWS = 2_400_000
_TOTALS = ("cum_profit", "profit_at", "cum_over_random", "profit_diff")  # these grow with the rows
_ROUNDING = 1e-9


class Truth:
    """The figures of one design and world, under some options."""

    def __init__(self, design, world, options):
        rows = draw(np.random.default_rng(0), design, world, len(options["score"]), POPULATION_ROWS)
        self.result = fastlift.run(rows, **options, cluster="none")
        self._profit_curve = _profit_curve(rows, options) if "cost" in options else None
        self._bands = None if design.has_grades or design.outcome in ("classes", "campaign") else _Bands(rows, options)

    def covered(self, result):
        """Score each interval in the tables, over all the groups that are not thin, and all their bins."""
        sizes = result.numbered("summary").select("series", "group", "status", group_rows="rows")
        true_sizes = self.result.numbered("summary").select("series", "group", true_rows="rows")
        for table in ("gains", "summary", "comparisons"):
            if getattr(result, table) is None:
                continue
            rows = result.numbered(table).drop("status", strict=False)
            rows = rows.join(sizes, on=["series", "group"], maintain_order="left")
            rows = rows.join(true_sizes, on=["series", "group"], maintain_order="left")
            true_rows = self.result.numbered(table)
            if table == "gains" and self._bands:
                true_rows = true_rows.with_columns(rate=self._bands.rates(rows))
            for name in [column.removesuffix("_low") for column in rows.columns if column.endswith("_low")]:
                if name != "forecast_profit" and not (table == "summary" and name.endswith("_diff")):
                    yield from _covered(rows, name, true_rows[name])
        yield from self.forecast_covered(result)

    def profit_at(self, cutoff, rows):
        """What a cut-off on the first model is expected to earn on so many rows."""
        scores, profit_per_row = self._profit_curve
        return rows * profit_per_row[np.searchsorted(-scores, -cutoff, side="right")]

    def forecast_covered(self, result, case=""):
        """Score the pooled forecast, if there is a best cut-off, against what that cut-off really earns."""
        pooled = result.summary.row(0, named=True)
        if pooled.get("forecast_profit") is not None and pooled["best_profit_score"] is not None:
            truth = self.profit_at(pooled["best_profit_score"], pooled["rows"])
            if result.record.options.treatment:  # its best cut may split a tie
                truth = pooled["rows"] * np.interp(pooled["best_profit_depth"], *self._by_depth())
            holds = pooled["forecast_profit_low"] <= truth <= pooled["forecast_profit_high"]
            yield Score("forecast_profit", "covers", float(holds), case)

    def _by_depth(self):
        _, profit_per_row = self._profit_curve
        return np.linspace(0, 1, len(profit_per_row))[::1000], profit_per_row[::1000]


class _Bands:
    """A bin's `rate` is of the rows with its scores, wherever another sample would put its edges."""

    def __init__(self, rows, options):
        weight = pl.col(options["weight"]) if "weight" in options else pl.lit(1.0)
        size = weight * pl.col(options["exposure"]) if "exposure" in options else weight
        self._running = {}
        for series, score in enumerate(options["score"]):
            ranked = rows.select("segment", score=score, outcome=weight * pl.col("y"), size=size).sort("score")
            for group, of_group in enumerate([ranked, *(ranked.filter(segment=each) for each in range(SEGMENTS))]):
                running = of_group.with_columns(pl.col("outcome", "size").cum_sum()).gather_every(20)
                self._running[series, group] = running.drop("segment").to_numpy(order="fortran").T

    def rates(self, bins):
        rates = []
        for series, group, lowest, highest in bins.select("series", "group", "score_min", "score_max").rows():
            scores, *running = self._running[series, group]
            outcome, size = (np.diff(np.interp([lowest, highest], scores, sums)).item() for sums in running)
            rates.append(outcome / size if size else None)
        return pl.Series(rates, dtype=pl.Float64)


@cache
def _truth(design, world, frozen_options):
    return Truth(design, world, dict(frozen_options))


def truth_of(design, world, options):
    """It is worked out once for each design, world and options."""
    frozen = tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in options.items())
    return _truth(design, world, frozen)


def _covered(rows, name, truth):
    if name in _TOTALS:
        truth = truth * rows["group_rows"] / rows["true_rows"]
    if name.endswith("_diff"):  # the audit's models are equally good
        truth = truth * 0
    low, high = pl.col(f"{name}_low"), pl.col(f"{name}_high")
    uncertain = rows.with_columns(truth=truth).filter(
        high - low > _ROUNDING, pl.col("truth").is_not_null(), status="ok"
    )
    if uncertain.height:
        yield Score(name, "covers", uncertain.select(pl.col("truth").is_between(low, high).mean()).item())


def _profit_curve(rows, options):
    """The first model's scores, best first, and the profit per row of acting on none of them, one, two and so on."""
    earned = pl.col("effect" if "treatment" in options else "y")
    weight = pl.col(options.get("weight") or options.get("count") or "unit")
    profit = weight * (options["value"] * earned - options["cost"]) / weight.sum()
    ranked = rows.with_columns(unit=1).sort("m0", descending=True).select("m0", profit=profit.cum_sum())
    return ranked["m0"].to_numpy(), np.append(0, ranked["profit"])
