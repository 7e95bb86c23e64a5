"""`--calibration`: whether as much happened as the score predicted."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.clusters import ONE, Term
from fastlift.measures.distributions import Z
from fastlift.measures.formulas import Formulas, added, ratio, reading, step, unless_rounding
from fastlift.measures.measure import Column, Figures, Measure, with_interval
from fastlift.measures.products import OUTCOME_SQUARES, VARIANCE_SUMS
from fastlift.measures.statistics import lightness, local_design_effect, reach, typical_event, typical_weight
from fastlift.measures.sums import HAS_NEGATIVE_OUTCOMES, SumOver, in_bin, total
from fastlift.observations import NoPrediction, Observation
from fastlift.options import Options
from fastlift.ranking.sums import NEGATIVES, OUTCOME, POSITIVES, SIZE, SQUARES, Product

EXPECTED: Product = (*SIZE, "score")  # the score is a predicted rate per unit of size
_PREDICTION = ("exposure", "score")  # of one row's outcome
_OUTCOME_BY_PREDICTION: Product = (*SQUARES, "outcome", *_PREDICTION)
_PREDICTION_SQUARES: Product = (*SQUARES, *_PREDICTION, *_PREDICTION)
_EXPECTED_BY_PREDICTION: Product = (*EXPECTED, *_PREDICTION)


def _read_is_prediction(model: Binned) -> Array:
    if model.groups.plan.outcome.response.is_yes_or_no:
        return np.full((1, 1), model.model.sign > 0 and model.lowest_score >= 0 and model.highest_score <= 1)
    return np.full((1, 1), model.model.sign > 0 and np.isfinite([model.lowest_score, model.highest_score]).all())


IS_PREDICTION = reading("is a prediction", _read_is_prediction)  # and not just a ranking, as points are


class Calibration(Measure):
    """The predicted outcome of each bin and group, and the observed outcome over that."""

    columns = (
        Column("expected", "Predicted", "count"),
        *with_interval("actual_to_expected", "Observed / predicted", "lift"),
    )
    sums = (EXPECTED, _OUTCOME_BY_PREDICTION, _PREDICTION_SQUARES, _EXPECTED_BY_PREDICTION, *VARIANCE_SUMS)
    fold_sums = (EXPECTED,)

    @staticmethod
    def applies(options: Options) -> bool:
        return options.calibration

    def gains(self) -> Formulas:
        return self._formulas(in_bin)

    def summary(self) -> Formulas:
        return self._formulas(total)

    def diagnostics(self) -> Formulas:
        return {"is_prediction": IS_PREDICTION}

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        if not pooled["is_prediction"]:
            yield NoPrediction(model.name)

    def _formulas(self, sum_of: SumOver) -> Formulas:
        observed = sum_of(OUTCOME)
        expected = sum_of(EXPECTED)
        effect = calibration_design_effect(sum_of, self.options)
        variance = step("variance of the gap", self._variance(sum_of) * effect)
        unseen = self._typical_event(sum_of) * effect
        fewest = observed - Z * variance.sqrt()
        fewest = pl.when(HAS_NEGATIVE_OUTCOMES).then(fewest).otherwise(fewest.clip(lower_bound=0))
        # Dividing by a predicted loss turns the interval round, so its ends are put in order.
        ends = [ratio(fewest, expected), ratio(observed + reach(variance, unseen), expected)]
        return only_of_predictions(
            {
                "expected": expected,
                "actual_to_expected": ratio(observed, expected),
                "actual_to_expected_low": pl.min_horizontal(ends),
                "actual_to_expected_high": pl.max_horizontal(ends),
            }
        )

    def _variance(self, sum_of: SumOver) -> pl.Expr:
        """Of the observed total less the predicted one, scaled to match it."""
        squares = _residual_squares(sum_of)
        if not self.outcome.has_negatives:
            return squares
        # A sample may lack the few negatives with high scores, above all if each stands for many. If the scores are
        # right, the positives show how many there are: p (1 - p) for each is as much as p squared for those negatives.
        of_positives = partial(sum_of, among=POSITIVES)
        shortfalls = (
            of_positives(SQUARES) - 2 * of_positives(_OUTCOME_BY_PREDICTION) + of_positives(_PREDICTION_SQUARES)
        )
        weight_of_negative = pl.coalesce(typical_weight(sum_of, NEGATIVES), typical_weight(total, NEGATIVES), 1.0)
        of_negatives = weight_of_negative * (of_positives(EXPECTED) - of_positives(_EXPECTED_BY_PREDICTION))
        return pl.max_horizontal(squares, shortfalls + of_negatives)

    def _typical_event(self, sum_of: SumOver) -> pl.Expr:
        """How much the variance grows with the observed total."""
        if self.outcome.has_negatives:
            return pl.coalesce(typical_weight(total, POSITIVES), typical_weight(total, NEGATIVES)) * lightness(sum_of)
        return typical_event(sum_of, lambda rows: ratio(_residual_squares(rows), rows(OUTCOME)))


def only_of_predictions(formulas: Formulas) -> Formulas:
    """The same formulas, but null for a score that predicts nothing."""
    return {name: pl.when(IS_PREDICTION).then(formula) for name, formula in formulas.items()}


def calibration_design_effect(sum_of: SumOver, options: Options) -> pl.Expr:
    """How many times larger the clusters make the variance of observed less predicted, in a bin or a whole group."""
    influence = [
        Term(ONE, sum_of.in_folds(OUTCOME)),
        Term(-_observed_over_predicted(sum_of), sum_of.in_folds(EXPECTED)),
    ]
    return local_design_effect(sum_of, _residual_squares(sum_of), influence, options)


def _observed_over_predicted(sum_of: SumOver) -> pl.Expr:
    return step("observed over predicted", ratio(sum_of(OUTCOME), sum_of(EXPECTED)).fill_null(0))


def _residual_squares(sum_of: SumOver) -> pl.Expr:
    """Of each row's outcome less its prediction times the ratio. What the score explains is no noise."""
    scale = _observed_over_predicted(sum_of)
    squares = [
        sum_of(OUTCOME_SQUARES),
        -2 * scale * sum_of(_OUTCOME_BY_PREDICTION),
        scale**2 * sum_of(_PREDICTION_SQUARES),
    ]
    return step("residual squares", unless_rounding(added(squares), sum_of(OUTCOME_SQUARES)))
