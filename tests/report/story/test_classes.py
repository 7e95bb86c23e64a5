"""What a report says of several classes."""

import re

import polars as pl
import pytest

import fastlift
from tests.report.story.saying import COIN, ROWS, SCORE, said


def test_classes_that_are_absent_or_unlisted():
    rows = ROWS.with_columns(p_north=SCORE, p_east=SCORE)
    result = fastlift.run(rows, score="p_{class}", label="region", classes="north,east")
    assert result.summary.select("class", pl.col("lift_at").is_null()).rows() == [("north", False), ("east", True)]
    assert re.search('none of the classes.*No row is of the class "east"', " ".join(result.notes))


EIGHT = {
    "kind": list("aabbbbbb"),
    "p_a": [8, 7, 6, 5, 4, 3, 2, 1],
    "p_b": [1, 8, 7, 6, 5, 4, 3, 2],
}


def test_the_two_means_over_the_classes():
    """In the top quarter, a has both of its rows and b one of its six. Their AUCs are 1 and 1/2."""
    assert said(EIGHT, score="p_{class}", label="kind", classes="a,b", at="25%", auc=True).startswith(
        "On average over 2 classes, the top 25% by a class's own score holds 58% of that class, 2.3x random. "
        'That multiple, the lift, runs from 0.67 for "b" to 4.00 for "a"; a rarer class can reach a higher one. '
        "Its plain (macro) mean is 2.33, and weighted by each class's prevalence it is 1.50. "
        "Gini has a macro mean of 0.500, and a prevalence-weighted one of 0.250."
    )


@pytest.mark.parametrize(
    ("rival", "headline"),
    [
        (COIN, '"p_{class}" is the best model, by AUC.'),
        (1 - SCORE, 'No clear winner: "p_{class}" leads by AUC, but is not clearly better in every class than'),
    ],
)
def test_a_winner_must_win_in_every_class(rival, headline):
    rows = ROWS.with_columns(p_1=SCORE, p_0=1 - SCORE, q_1=COIN, q_0=rival)
    assert said(rows, score=["q_{class}", "p_{class}"], classes="0,1", auc=True).startswith(headline)
