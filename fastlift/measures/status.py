"""Whether a group's figures can be taken at face value, and the usual mistakes in a score."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.measures.arms import uplift
from fastlift.measures.binned import Binned
from fastlift.measures.binning import MIDDLE_DEPTH
from fastlift.measures.clusters import DEGREES_OF_FREEDOM
from fastlift.measures.effective import (
    LEAST_DEGREES_OF_FREEDOM,
    WEIGHTED_POSITIVES,
    effective_positives,
    effective_rows,
    is_thin,
)
from fastlift.measures.formulas import Formulas, first_that_holds, ratio, reading
from fastlift.measures.measure import Column, Figures, Measure
from fastlift.measures.products import OUTCOME_SQUARES, VARIANCE_SUMS
from fastlift.measures.special_codes import special_codes
from fastlift.measures.statistics import (
    FEW_POSITIVES,
    are_few,
    rate_design_effect,
    residual_squares,
)
from fastlift.measures.sums import BASE_RATE, DEPTH, EDGE, Cut, between, total
from fastlift.observations import (
    ConstantScore,
    FewClusters,
    FewHeavyRows,
    FewPositives,
    InvertedScore,
    LargeTie,
    LikeConfidence,
    Observation,
    TwoValues,
)
from fastlift.ranking.sums import CONTROL, LINES, NEGATIVES, OUTCOME, ROWS, SIZE, TREATED
from fastlift.ranking.tally import POOLED

_INVERTED_ERRORS = 3  # the top half must do worse than the bottom half by this many standard errors
_LARGE_TIE = 0.2  # of what the headline cut selects

_MIDDLE = Cut("the middle", lambda model: model.curve.at_sizes(model.curve.totals.size * MIDDLE_DEPTH))
_in_top_half = between("in the top half", lambda model: model.curve.start, _MIDDLE.of)
_in_bottom_half = between("in the bottom half", _MIDDLE.of, lambda model: model.curve.end)

_HAS_NO_LABELS = reading("has no labels", lambda model: np.full((1, 1), not model.groups.plan.has_outcomes))
_HAS_ONE_SCORE = reading("has one score", lambda model: model.curve.best_score == model.curve.worst_score)
_IS_MOVED = reading("is moved past a tie", lambda model: model.edges.is_moved)


class Status(Measure):
    """A word per group: "ok", or the first reason why its figures need care."""

    columns = (
        Column("status", "Status", "text", needs_outcomes=False),
        Column("effective_rows", "Effective rows", "count", needs_outcomes=False),
        Column("effective_positives", "Effective $positives", "count"),
        Column("cluster_df", "Degrees of freedom", "count", needs_outcomes=False),
    )
    listed_as = "status"
    sums = VARIANCE_SUMS

    def summary(self) -> Formulas:
        formulas = {"status": self._status()}
        options = self.options
        do_rows_count_alike = not (
            options.is_weighted or options.exposure or options.propensity or options.is_clustered
        )
        if not (do_rows_count_alike and self.outcome.response.is_yes_or_no):
            formulas["effective_rows"] = effective_rows(options)
            formulas["effective_positives"] = effective_positives(options)
        if options.is_clustered:
            formulas["cluster_df"] = DEGREES_OF_FREEDOM
        return formulas

    def diagnostics(self) -> Formulas:
        is_inside_tie = EDGE.tie_share.is_between(0, 1, closed="none") | _IS_MOVED
        tie_depth = ratio(EDGE.in_tie(SIZE), total(SIZE))
        is_large = (tie_depth > _LARGE_TIE * DEPTH) & (EDGE.in_tie(LINES) > 1)
        return {
            "has_positives": WEIGHTED_POSITIVES > 0,
            "has_few_positives": self._has_few_positives(),
            "is_thin": is_thin(self.options),
            "has_large_tie": (is_inside_tie & is_large).fill_null(False),
            "tied_rows": EDGE.in_tie(ROWS),
            "tie_share": EDGE.tie_share,
        }

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        score = model.model.score
        assert score
        if self.options.is_clustered and (pooled["cluster_df"] or 0) < LEAST_DEGREES_OF_FREEDOM:
            assert self.options.cluster
            yield FewClusters(self.options.cluster)
        elif pooled["is_thin"] and pooled["has_positives"]:
            yield FewPositives(score.class_name) if pooled["has_few_positives"] else FewHeavyRows()

        lowest, highest = score_range(model)
        if lowest == highest:
            yield ConstantScore(model.name)
            return
        if pooled["status"] == "inverted":
            column = score.name.removesuffix(":low")
            yield InvertedScore(model.name, score.low, turned=column if score.low else f"{column}:low")

        pooled_intervals = model.curve.runs.lengths[POOLED]
        if pooled_intervals == 2:  # the extreme scores each have an interval to themselves
            yield TwoValues(model.name)
        elif lowest >= 0.5 and highest <= 1 and self.outcome.has_negatives:
            yield LikeConfidence(model.name)
        yield from special_codes(model)
        if pooled["has_large_tie"]:
            yield LargeTie(model.name, pooled["tied_rows"], is_split=pooled["tie_share"] < 1)

    def _status(self) -> pl.Expr:
        conditions = {
            "no_labels": _HAS_NO_LABELS,
            **self._lacking(),
            "constant_score": _HAS_ONE_SCORE,
            "inverted": self._looks_inverted(),
            "few_positives": self._has_few_positives(),
        }
        return first_that_holds(conditions).fill_null("ok")

    def _has_few_positives(self) -> pl.Expr:
        return are_few(pl.coalesce(effective_positives(self.options), WEIGHTED_POSITIVES))

    def _design_effect(self) -> pl.Expr:
        return rate_design_effect(total, self.options)

    def _lacking(self) -> Formulas:
        """Per status, whether a group has no row of a kind that the figures need."""
        lacking = {"no_positives": total(OUTCOME_SQUARES) == 0}
        if self.outcome.has_negatives:
            lacking["no_negatives"] = total(ROWS, among=NEGATIVES) == 0
        return lacking

    def _looks_inverted(self) -> pl.Expr:
        """Whether the top half captures clearly less than half of the outcome.

        It is judged by the standard error that a random ranking with the same tie at its middle would have.
        """
        rounding = 1e-9 * total(OUTCOME).abs()
        shortfall = total(OUTCOME) / 2 - rounding - _MIDDLE.cumulative(OUTCOME)
        # Whether a row is in the top half is a coin's toss, with variance 1/4, except for the rows of that tie.
        tie_depth = ratio(_MIDDLE.in_tie(SIZE), total(SIZE))
        selection_variance = (0.25 - tie_depth * _MIDDLE.tie_share * (1 - _MIDDLE.tie_share)).clip(lower_bound=0)
        standard_error = (selection_variance * residual_squares(total, BASE_RATE) * self._design_effect()).sqrt()
        return shortfall > _INVERTED_ERRORS * standard_error


class CampaignStatus(Status):
    """A campaign needs both arms, and its ranking is inverted if the bottom half has clearly more uplift."""

    listed_as = "campaign_status"

    def _lacking(self) -> Formulas:
        return {
            "no_treated": total(ROWS, among=TREATED) == 0,
            "no_control": total(ROWS, among=CONTROL) == 0,
            **super()._lacking(),
        }

    def _looks_inverted(self) -> pl.Expr:
        top = uplift(_in_top_half)
        bottom = uplift(_in_bottom_half)
        standard_error = ((top.variance + bottom.variance) * self._design_effect()).sqrt()
        is_clear = bottom.value - top.value > _INVERTED_ERRORS * standard_error + 1e-9
        return is_clear & effective_positives(self.options).ge(FEW_POSITIVES)


def score_range(model: Binned) -> tuple[float, float]:
    """The lowest and the highest score of the pooled rows, as the user gave them."""
    best = model.as_given(model.curve.best_score[POOLED]).item()
    worst = model.as_given(model.curve.worst_score[POOLED]).item()
    return min(best, worst), max(best, worst)
