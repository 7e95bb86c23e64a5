"""What each bin holds, whatever the outcome: its rows and its scores."""

import math

import numpy as np
import polars as pl

from fastlift.measures.formulas import NULL, Formulas, ratio, reading, step
from fastlift.measures.measure import Column, Measure
from fastlift.measures.products import SIZE_SQUARES
from fastlift.measures.sums import BIN, DEPTH, EDGE, FIRST_SCORE, SIGN, in_bin, total
from fastlift.ranking.sums import ROWS, SIZE, Product

SCORE: Product = (*ROWS, "score")  # of the scores as they are ranked, with a `:low` one negated

HIGHEST_SCORE = step("highest score", pl.when(in_bin(ROWS) > 0).then(pl.max_horizontal(FIRST_SCORE, EDGE.score)))
LOWEST_SCORE = step("lowest score", pl.when(in_bin(ROWS) > 0).then(pl.min_horizontal(FIRST_SCORE, EDGE.score)))
_LEFT_OUT = reading("left out", lambda model: model.groups.left_out[model.chunk, None].astype(np.int64))

HEADLINE_COLUMNS = (
    Column("rows_missing", "Left out", "whole", needs_outcomes=False),
    Column("at_depth", "Depth", "share", needs_outcomes=False),
    Column("score_at", "Cut-off", "score", needs_outcomes=False),
)
# They stand before the headline figure in the summary, so the measure that gives that figure includes them.
HEADLINE_FORMULAS: Formulas = {"rows_missing": _LEFT_OUT, "at_depth": DEPTH, "score_at": EDGE.score}


class Bins(Measure):
    """The columns that every gains table starts with."""

    columns = (
        Column("bin", "Bin", "whole", needs_outcomes=False),
        Column("depth", "Depth", "share", needs_outcomes=False),
        Column("score_max", "Max score", "score", needs_outcomes=False),
        Column("score_min", "Min score", "score", needs_outcomes=False),
        Column("score_mean", "Mean score", "score", needs_outcomes=False),
        Column("cutoff_depth", "Depth of the cut-off", "share", needs_outcomes=False),
        Column("rows", "$rows", "count", needs_outcomes=False),
        Column("exposure", "Exposure", "count", needs_outcomes=False),
    )
    sums = (SCORE, SIZE_SQUARES)

    def gains(self) -> Formulas:
        # As a rule, the bin's last score would select the whole of a tie that the edge splits.
        splits_tie = EDGE.tie_share.is_between(0, 1, closed="none")
        rule_depth = ratio(EDGE.through_tie(SIZE), total(SIZE))
        formulas = {
            "bin": BIN,
            "depth": DEPTH,
            "score_max": HIGHEST_SCORE,
            "score_min": LOWEST_SCORE,
            "score_mean": mean_score(),
            "cutoff_depth": pl.when(splits_tie).then(rule_depth).otherwise(DEPTH),
            "rows": in_bin(ROWS),
        }
        if self.options.exposure:
            formulas["exposure"] = in_bin(SIZE)
        return formulas

    def summary(self) -> Formulas:
        formulas = {"rows": total(ROWS)}
        if self.options.exposure:
            formulas["exposure"] = total(SIZE)
        return formulas


def mean_score() -> pl.Expr:
    """A bin's mean score. The scan sums an infinite score as 0, so the bin's extremes tell of those."""
    mean = SIGN * ratio(in_bin(SCORE), in_bin(ROWS))
    mean = step("mean score", mean.clip(LOWEST_SCORE, HIGHEST_SCORE))  # rounding must not take it outside them
    has_plus_infinity = HIGHEST_SCORE.eq(math.inf)
    has_minus_infinity = LOWEST_SCORE.eq(-math.inf)
    return (
        pl.when(has_plus_infinity & has_minus_infinity)
        .then(NULL)
        .when(has_plus_infinity)
        .then(math.inf)
        .when(has_minus_infinity)
        .then(-math.inf)
        .when(mean == 0)
        .then(0.0)  # and not -0.0
        .otherwise(mean)
    )
