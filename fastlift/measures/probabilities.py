"""`--calibration` of a label: the errors and tests that take each score for a probability."""

import math

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.calibration import EXPECTED, calibration_design_effect, only_of_predictions
from fastlift.measures.distributions import beta_cdf, chi_squared_tail
from fastlift.measures.formulas import NULL, ROUNDING, Formulas, computed_by, ratio
from fastlift.measures.measure import Column, Measure
from fastlift.measures.sums import SumOver, between, in_bin, sum_over_bins, total
from fastlift.options import Options
from fastlift.ranking.curve import Cuts
from fastlift.ranking.sums import NEGATIVES, POSITIVES, ROWS, Derived, Factors, Product

_SMALLEST_CHANCE = 2.0**-52  # keeps the log loss of a confident mistake finite

_SQUARED_ERROR: Product = (*ROWS, "squared_error")
_LOG_LOSS: Product = (*ROWS, "log_loss")
_EXPECTED_SQUARED_ERROR: Product = (*ROWS, "expected_squared_error")
_SQUARED_ERROR_VARIANCE: Product = (*ROWS, "squared_error_variance")


# The scan calls these with a batch's factors, and each returns a value per row. "side" is True for a positive.


def _chance(factors: Factors) -> Array:
    """A score that is no probability is summed all the same, and its columns are null."""
    chance = factors["score"] * factors["exposure"] if "exposure" in factors else factors["score"]
    return np.asarray(chance.clip(0, 1))


def _squared_error(factors: Factors) -> Array:
    return np.asarray(np.square(factors["side"] - _chance(factors)))


def _log_loss(factors: Factors) -> Array:
    chance_of_truth = np.abs(~factors["side"] - _chance(factors))
    np.maximum(chance_of_truth, _SMALLEST_CHANCE, out=chance_of_truth)
    return np.asarray(-np.log(chance_of_truth))


def _expected_squared_error(factors: Factors) -> Array:
    """If the row's chance p is right: p (1 - p)."""
    chance = _chance(factors)
    return np.asarray(chance * (1 - chance))


def _squared_error_variance(factors: Factors) -> Array:
    """If the row's chance p is right: (1 - 2p)^2 p (1 - p)."""
    expected = _expected_squared_error(factors)
    return np.asarray(expected * (1 - 4 * expected))


def _whole_tie_ends(model: Binned) -> Cuts:
    return model.bin_ends.as_rule()


def _whole_tie_starts(model: Binned) -> Cuts:
    return model.curve.starts_of(_whole_tie_ends(model))


_in_bin_of_whole_ties = between("in the bin of whole ties", _whole_tie_starts, _whole_tie_ends)


class Probabilities(Measure):
    """The Brier score, the log loss, and three tests of calibration."""

    columns = (
        Column("jeffreys_p", "Jeffreys p", "p"),
        Column("brier", "Brier score", "score"),
        Column("log_loss", "Log loss", "score"),
        Column("spiegelhalter_z", "Spiegelhalter z", "lift"),
        Column("hosmer_lemeshow", "Hosmer-Lemeshow", "lift"),
        Column("hosmer_lemeshow_p", "Hosmer-Lemeshow p", "p"),
    )
    listed_as = "probabilities"
    derived = (
        Derived("squared_error", _squared_error),
        Derived("log_loss", _log_loss),
        Derived("expected_squared_error", _expected_squared_error),
        Derived("squared_error_variance", _squared_error_variance),
    )
    sums = (EXPECTED, _SQUARED_ERROR, _LOG_LOSS, _EXPECTED_SQUARED_ERROR, _SQUARED_ERROR_VARIANCE)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.calibration

    def gains(self) -> Formulas:
        return only_of_predictions({"jeffreys_p": self._unless_weighted(_jeffreys_p(in_bin, self.options))})

    def summary(self) -> Formulas:
        excess_error = total(_SQUARED_ERROR) - total(_EXPECTED_SQUARED_ERROR)
        # Clusters scale the tests down, as in Rao and Scott's first-order correction.
        effect = calibration_design_effect(total, self.options)
        standard_error = (total(_SQUARED_ERROR_VARIANCE).clip(lower_bound=0) * effect).sqrt()
        bins_with_rows = sum_over_bins("bins with rows", _in_bin_of_whole_ties(ROWS) > 0)
        squares = sum_over_bins("Hosmer-Lemeshow", _hosmer_lemeshow_term())
        hosmer_lemeshow = pl.when(bins_with_rows > 0).then(squares / effect)
        formulas = {
            "jeffreys_p": self._unless_weighted(_jeffreys_p(total, self.options)),
            "brier": ratio(total(_SQUARED_ERROR), total(ROWS)),
            "log_loss": ratio(total(_LOG_LOSS), total(ROWS)),
            "spiegelhalter_z": self._unless_weighted(ratio(excess_error, standard_error)),
            "hosmer_lemeshow": self._unless_weighted(hosmer_lemeshow),
            "hosmer_lemeshow_p": self._unless_weighted(computed_by(chi_squared_tail, hosmer_lemeshow, bins_with_rows)),
        }
        return only_of_predictions(formulas)

    def _unless_weighted(self, test: pl.Expr) -> pl.Expr:
        """The tests count rows, so they do not hold for weights."""
        return NULL if self.options.is_weighted else test


def _jeffreys_p(sum_of: SumOver, options: Options) -> pl.Expr:
    """One-sided: a small value says that the predicted rate is too low."""
    predicted_rate = ratio(sum_of(EXPECTED), sum_of(ROWS)).clip(upper_bound=1)
    effect = calibration_design_effect(sum_of, options)
    positives = sum_of(ROWS, among=POSITIVES) / effect
    negatives = sum_of(ROWS, among=NEGATIVES) / effect
    return computed_by(beta_cdf, predicted_rate, positives + 0.5, negatives + 0.5)


def _hosmer_lemeshow_term() -> pl.Expr:
    """Of a bin that keeps its ties whole: splitting one would add a bin, but no information."""
    rows = _in_bin_of_whole_ties(ROWS)
    expected = _in_bin_of_whole_ties(EXPECTED)
    variance = expected * (1 - ratio(expected, rows))
    gap = (_in_bin_of_whole_ties(ROWS, among=POSITIVES) - expected).abs()
    # A bin that is certain of its outcome adds nothing if it is right, and cannot be excused if not.
    if_certain = pl.when(gap > 1e-9).then(math.inf).otherwise(0.0)
    return pl.when(variance > ROUNDING * rows).then(gap**2 / variance).otherwise(if_certain)
