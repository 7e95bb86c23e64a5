"""`--treatment`: what a campaign caused, as the treated rows' mean outcome less the control rows'."""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binned import OUTCOME_SQUARES, Binned
from fastlift.measures.binning import BINS, HEADLINE
from fastlift.measures.bins import headline_columns
from fastlift.measures.measure import Column, Columns, Compared, Difference, Measure, with_interval
from fastlift.measures.statistics import Z, chi_squared_z, critical_z
from fastlift.observations import NotRandomized, Observation
from fastlift.ranking.placements import dot
from fastlift.ranking.sums import OUTCOME, ROWS, SQUARES, Sums
from fastlift.ranking.tally import POOLED

_SQUARES = (SQUARES, (*SQUARES, "outcome"), OUTCOME_SQUARES)
UPLIFT_SUMS = (ROWS, OUTCOME, *_SQUARES)
_ARMS = ("control", "treated")


class Uplift(Measure):
    columns = (
        *(Column(f"rows_{arm}", arm.capitalize(), "count") for arm in _ARMS),
        *(Column(f"rate_{arm}", f"{arm.capitalize()} rate", "rate") for arm in _ARMS),
        *with_interval("uplift", "Uplift", "rate"),
        *with_interval("cum_uplift", "Uplift so far", "rate"),
        Column("cum_incremental", "Extra $positives so far", "count"),
        *with_interval("uplift_at", "Uplift at the cut", "rate"),
        Column("incremental_at", "Extra $positives", "count"),
    )
    listed_as = compares = "uplift"
    sums = overlap_sums = UPLIFT_SUMS

    def gains(self, model: Binned) -> Columns:
        squares = model.curve.between(model.starts, model.ends, _SQUARES, power=2)
        cumulative = self._estimate("cum_uplift", model.selected, _selected_squares(model))
        cumulative |= {"cum_incremental": incremental(model)}
        return {
            **_arms(model.bins),
            **self._estimate("uplift", model.bins, squares),
            "cum_rows": model.selected.rows[:, BINS],
            **{name: values[:, BINS] for name, values in cumulative.items()},
        }

    def summary(self, model: Binned) -> Columns:
        at = self._estimate("uplift_at", model.selected, _selected_squares(model))
        return {
            **_arms(model.totals),
            **self._estimate("uplift", model.totals, model.totals),
            **headline_columns(model),
            **{name: values[:, HEADLINE] for name, values in (at | {"incremental_at": incremental(model)}).items()},
        }

    def difference(self, pair: Compared) -> Difference:
        models, at_headline = (pair.against, pair.model), itemgetter(np.s_[:, :, HEADLINE])
        selected = [model.selected.map(at_headline) for model in models]
        first, second = (
            uplift(own, _selected_squares(m).map(at_headline)) for own, m in zip(selected, models, strict=True)
        )
        covariance = dot(in_both(pair), *map(_influence, selected)).sum(axis=0)
        return Difference(second.value - first.value, first.variance + second.variance - 2 * covariance)

    def observations(self, model: Binned, gains: Columns, summary: Columns) -> Iterator[Observation]:
        """The estimates assume one chance of treatment for every row."""
        squares = model.curve.between(model.starts, model.ends, [SQUARES], power=2).total(SQUARES)[POOLED]
        rows, treated = gains["rows"][POOLED], gains["rows_treated"][POOLED]
        overall, shares = treated.sum() / rows.sum(), ratio(treated, rows)
        statistic = np.nansum(ratio((treated - overall * rows) ** 2, overall * (1 - overall) * squares))
        # A tie that spans several bins repeats one deviation in each, so it takes stronger evidence.
        if (
            chi_squared_z(statistic, np.count_nonzero(rows) - np.ones(1)) > critical_z(50)
            and np.ptp(shares[rows > 0]) > 0.01
        ):
            yield NotRandomized(model.name, float(np.nanmin(shares)), float(np.nanmax(shares)))

    def _estimate(self, name: str, sums: Sums, squares: Sums) -> Columns:
        found = uplift(sums, squares)
        centre, variance = found.value, found.variance
        if self.outcome.response.is_yes_or_no:  # Agresti and Caffo add a success and a failure to each arm
            trials = ratio(sums[ROWS] ** 2, squares[SQUARES])
            rate = (trials * ratio(sums[OUTCOME], sums[ROWS]) + 1) / (trials + 2)
            centre, variance = rate[1] - rate[0], (rate * (1 - rate) / (trials + 2)).sum(axis=0)
        margin = Z * np.sqrt(variance)
        return {name: found.value, f"{name}_low": centre - margin, f"{name}_high": centre + margin}


def uplift(sums: Sums, squares: Sums) -> Difference:
    """In `squares`, a row inside a tie counts by the square of its share."""
    mean, influence = ratio(sums[OUTCOME], sums[ROWS]), _influence(sums)
    spread = dot(squares, influence, influence)
    is_rounding = spread <= 1e-12 * squares[OUTCOME_SQUARES] * influence["outcome"] ** 2
    return Difference(mean[1] - mean[0], np.where(is_rounding, 0, spread).sum(axis=0))


def incremental(model: Binned) -> Array:
    """The extra outcome from treating everyone down to each edge."""
    mean = ratio(model.selected[OUTCOME], model.selected[ROWS])
    return np.asarray((mean[1] - mean[0]) * model.selected.rows)


def in_both(pair: Compared) -> Sums:
    """The rows that both headline cuts select. The two models' shares of a tie are independent."""
    first, second = (np.hstack([np.ones_like(m.headline.share), m.headline.share]) for m in (pair.against, pair.model))
    return pair.overlap.map(lambda values: np.einsum("sgab,ga,gb->sg", values, first, second)[..., None])


def _influence(sums: Sums) -> dict[str, Array]:
    """Of a row on its arm's mean."""
    return {"outcome": ratio(1.0, sums[ROWS]), "one": -ratio(sums[OUTCOME], sums[ROWS] ** 2)}


def _selected_squares(model: Binned) -> Sums:
    return model.curve.above(model.edges.cuts, _SQUARES, power=2)


def _arms(sums: Sums) -> Columns:
    rows, rate = sums[ROWS], ratio(sums[OUTCOME], sums[ROWS])
    return {"rows_treated": rows[1], "rows_control": rows[0], "rate_treated": rate[1], "rate_control": rate[0]}
