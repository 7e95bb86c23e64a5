"""`--calibration` of a label: the errors and tests that take each score for a probability."""

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binned import Binned
from fastlift.measures.calibration import EXPECTED
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.options import Options
from fastlift.ranking.sums import ROWS, Derived, Factors, Sums

_SMALLEST_CHANCE = 2.0**-52


def _chance(factors: Factors) -> Array:
    """A row's own probability."""
    return np.asarray(
        np.minimum(factors["score"] * factors["exposure"], 1) if "exposure" in factors else factors["score"]
    )


def _squared_error(factors: Factors) -> Array:
    return np.asarray(np.square(factors["side"] - _chance(factors)))


def _surprise(factors: Factors) -> Array:
    given_to_truth = np.abs(~factors["side"] - _chance(factors))
    return np.asarray(-np.log(np.maximum(given_to_truth, _SMALLEST_CHANCE, out=given_to_truth)))


def _spread(factors: Factors) -> Array:
    return np.asarray(_chance(factors) * (1 - _chance(factors)))


def _error_spread(factors: Factors) -> Array:
    spread = _spread(factors)
    return np.asarray(spread * (1 - 4 * spread))  # (1 - 2p)^2 p (1 - p)


_PER_ROW = {"squared_error": _squared_error, "surprise": _surprise, "spread": _spread, "error_spread": _error_spread}


class Probabilities(Measure):
    columns = (
        Column("jeffreys_p", "Jeffreys p", "p"),
        Column("brier", "Brier score", "score"),
        Column("log_loss", "Log loss", "score"),
        Column("spiegelhalter_z", "Spiegelhalter z", "lift"),
        Column("hosmer_lemeshow", "Hosmer-Lemeshow", "lift"),
        Column("hosmer_lemeshow_p", "Hosmer-Lemeshow p", "p"),
    )
    listed_as = "probabilities"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.derived = [Derived(name, values) for name, values in _PER_ROW.items()]
        self.sums = (EXPECTED, *((*ROWS, own.name) for own in self.derived))
        self._unless_weighted = np.nan if options.is_weighted else 1.0  # the tests count rows

    @staticmethod
    def applies(options: Options) -> bool:
        return options.calibration

    def gains(self, model: Binned) -> Columns:
        return {"jeffreys_p": self._jeffreys(model.bins)}

    def summary(self, model: Binned) -> Columns:
        totals = model.totals
        errors, surprise, spread, error_spread = (totals.total((*ROWS, name)) for name in _PER_ROW)
        return {
            "jeffreys_p": self._jeffreys(totals),
            "brier": ratio(errors, totals.rows),
            "log_loss": ratio(surprise, totals.rows),
            "spiegelhalter_z": ratio(errors - spread, np.sqrt(np.maximum(error_spread, 0))) * self._unless_weighted,
            **self._hosmer_lemeshow(model),
        }

    def _jeffreys(self, sums: Sums) -> Array:
        """One-sided: a small value says that the predicted rate is too low."""
        from scipy.special import betainc

        predicted = np.minimum(ratio(sums.total(EXPECTED), sums.rows), 1)
        return np.asarray(betainc(sums.positives + 0.5, sums.negatives + 0.5, predicted) * self._unless_weighted)

    def _hosmer_lemeshow(self, model: Binned) -> Columns:
        """Over bins that keep ties whole: splitting one adds a bin, but no information."""
        from scipy.special import chdtrc

        ends = model.ends.as_rule()
        bins = model.curve.between(model.curve.starts_of(ends), ends, [ROWS, EXPECTED])
        expected, is_used = bins.total(EXPECTED), bins.rows > 0
        variance = np.maximum(expected * (1 - ratio(expected, bins.rows)), 0)
        gap = np.abs(bins.positives - expected)
        # A bin that is certain of its outcome adds nothing if it is right, and cannot be excused if not.
        terms = np.where(variance > 1e-12 * bins.rows, ratio(gap**2, variance), np.where(gap > 1e-9, np.inf, 0))
        freedom = is_used.sum(axis=1, keepdims=True)
        statistic = np.where(freedom > 0, terms.sum(axis=1, keepdims=True), np.nan) * self._unless_weighted
        return {"hosmer_lemeshow": statistic, "hosmer_lemeshow_p": chdtrc(np.maximum(freedom, 1), statistic)}
