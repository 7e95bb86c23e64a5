"""Whether a bin's rate is above that of a bin which the score puts before it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fastlift.arrays import Array, ratio
from fastlift.findings.finding import ROUNDING_TOLERANCE, Estimate, Finding, Verdict
from fastlift.findings.margins import INFINITE_DEGREES, widening
from fastlift.measures.distributions import Z
from fastlift.observations import BinOutOfOrder
from fastlift.tables.run import Run, is_of_series


@dataclass(frozen=True, kw_only=True)
class BinOrder(Finding):
    """Whether any bin's rate is above that of an earlier bin, beyond noise.

    The estimate is the rise in rate between the two bins that are most surely out of order.
    """

    kind = "bin_order"

    out_of_order: BinOutOfOrder | None = None


def bin_order(run: Run, series: int) -> BinOrder | None:
    """Judge the order of a series' bins. All pairs of bins, in all series, share one false-alarm rate.

    Every run asks this for its notes, so it reads only the pooled rows, and does not sort the tables.
    """
    if BinOrder.kind not in run.record.outcome.findings:
        return None
    score = run.record.series[series].full_name
    is_wanted = is_of_series(*score) & (pl.col("scope") == "overall")
    summary = run.summary.filter(is_wanted)
    bins = run.gains.filter(is_wanted)
    if not bins["bin"].is_sorted():
        bins = bins.sort("bin")
    has_intervals = run.has_column("rate_low") and bins["rate_low"].count() == bins["rate"].count()  # format 1 has none
    if summary["status"].item() != "ok" or bins["rate"].count() < 2 or not has_intervals:
        return BinOrder(series=series, verdict=Verdict.NOT_JUDGED, estimate=Estimate())

    rate = bins["rate"].to_numpy()
    low = bins["rate_low"].to_numpy()
    high = bins["rate_high"].to_numpy()
    high = np.where(np.isnan(high), np.inf, high)  # an empty bin could have any rate
    # Each bin but the first is set against the earlier bin whose rate is most surely low.
    later = np.arange(1, run.bins)
    earlier = _most_surely_low(high)[:-1]
    rise = rate[later] - rate[earlier]
    margin = np.hypot(high[earlier] - rate[earlier], rate[later] - low[later])
    z = np.nan_to_num(ratio(rise, margin / Z))
    pair_count = run.bins * (run.bins - 1) / 2
    degrees = summary["cluster_df"].item() if run.record.options.is_clustered else INFINITE_DEGREES
    if z.max() <= Z * widening(pair_count * len(run.record.series) / 2, degrees):  # only one tail counts
        return BinOrder(series=series, verdict=Verdict.UNCLEAR, estimate=Estimate())

    worst = np.flatnonzero(z >= z.max() * (1 - ROUNDING_TOLERANCE))[0]  # of pairs that tie, the first
    return BinOrder(
        series=series,
        verdict=Verdict.HIGHER,
        estimate=Estimate.around(float(rise[worst]), float(margin[worst])),
        out_of_order=BinOutOfOrder(score, later=int(later[worst]) + 1, earlier=int(earlier[worst]) + 1),
    )


def _most_surely_low(upper_bounds: Array) -> Array:
    """For each bin, return the index of the bin with the lowest upper bound among it and those before it."""
    is_lowest_so_far = upper_bounds == np.minimum.accumulate(upper_bounds)
    return np.maximum.accumulate(np.where(is_lowest_so_far, np.arange(len(upper_bounds)), 0))
