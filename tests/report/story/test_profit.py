"""What a report says of profit."""

import re

import polars as pl
import pytest

from tests.report.story.saying import CAMPAIGN, LABEL, ROWS, SCORE, said


@pytest.mark.parametrize("treatment", [None, "mailed"])
def test_the_short_threshold_selects_the_rows_that_are_promised(treatment):
    rows = ROWS.with_columns(mailed=pl.col("coin") < 0.5)
    rows = rows.with_columns(LABEL * pl.col("mailed")) if treatment else rows
    text = said(rows, cost=1, value=4, names="customers,buyers", treatment=treatment)
    count, threshold = re.search(r"top ([\d,]+) customers.*?score >= (0\.\d+)", text).groups()
    assert len(threshold) <= 9
    assert rows.filter(float(threshold) <= SCORE).height == int(count.replace(",", ""))


FOUR = {"score": [0.9, 0.7, 0.4, 0.1], "label": [1, 0, 1, 0], "spend": [30, 5, 2, 5]}


@pytest.mark.parametrize(
    ("options", "sentences"),
    [
        (
            {"cost": 1, "value": 10},
            "They are those with score >= 0.4. "
            "Each costs 1, against earnings of 10 for each of the positives. Acting on all would earn 16.",
        ),
        (
            {"cost": 11, "value": 10},
            "No cut-off makes a profit: acting on none of the rows is best. "
            "Each costs 11, against earnings of 10 for each of the positives.",
        ),
        (
            {"cost": 2, "amount": "spend"},
            'They are those with score >= 0.9. Each costs 2, against earnings of the "spend" of '
            "each of the positives. Acting on all would earn 24.",
        ),
        ({"cost": 6, "target": "spend"}, 'Each costs 6, against earnings of "spend". Acting on all would earn 18.'),
        ({"value": 2, "target": "spend"}, 'Each costs 0, against earnings of 2 per unit of "spend".'),
    ],
)
def test_the_decision_and_its_costs(options, sentences):
    assert sentences in said(FOUR, **options)


@pytest.mark.parametrize(
    ("rows", "options", "headline"),
    [
        (
            ROWS,
            {"value": 4},
            r"Acting on the top \S+ rows \(\S+\) earns the most: \S+ here, and about \S+ on as many new",
        ),
        (
            ROWS.head(2000),
            {"value": 4, "score": "coin"},
            r"No cut-off clearly makes a profit\. Acting on the top .* but expect about",
        ),
        (
            ROWS,
            {"value": 4, "at": "10%"},
            r"Acting on the top 10% earns 2,\d+ \(\S+ to \S+\)\. Each costs .* In hindsight",
        ),
        (ROWS, {"value": 4, "cutoffs": 2}, "None of the rows has score >= 2, so that cut-off earns nothing"),
        (
            ROWS.with_columns(SCORE.round(1)),
            {"value": 4, "at": "10%", "ties": "keep"},
            r"Acting on the top 1[1-9]\S* earns",
        ),
        (ROWS, {"value": 2, "at": "90%"}, r"Acting on the top 90% makes a loss: -"),
        (ROWS.head(40), {"value": 4, "at": "90%"}, r"Acting on the top 90% makes no clear profit or loss"),
        (ROWS, {"value": 4, "cutoffs": 0.6}, r"Acting on the rows with score >= 0\.6 \(\S+\) earns"),
        (CAMPAIGN, {"value": 4, "at": "20%", "treatment": "mailed"}, "Treating the top 20% earns"),
        (CAMPAIGN, {"value": 4, "at": "1rows", "treatment": "mailed"}, "No profit can be stated for the top 1 rows"),
    ],
)
def test_the_headline_is_of_the_typed_cut_or_else_of_the_forecast(rows, options, headline):
    assert re.match(headline, said(rows, cost=1, **options))


def test_a_campaign_earns_on_the_extra_positives():
    options = {"treatment": "mailed", "value": 4}
    assert re.match(
        r"Treating the top \S+ rows \(\d0%\) earns the most: \S+ here, .* 4 for each of the extra positives",
        said(CAMPAIGN, cost=1, **options),
    )
    assert said(CAMPAIGN, cost=4, **options).startswith("No cut-off makes a profit")


def test_a_campaigns_optimum_inside_a_tie_says_how_many_are_left():
    rows = pl.DataFrame({"score": [2] * 300 + [1] * 20 + [0] * 680, "mailed": [0, 1] * 500})
    rows = rows.with_columns(label=(SCORE == 2) & (pl.col("mailed") == 1))
    options = {"treatment": "mailed", "cost": 1, "value": 4}
    assert "with score >= 1, less 10 who tie at that score." in said(rows, depths="31%", **options)
    assert "with score >= 2. Each costs" in said(rows, **options)


def test_nothing_is_said_without_costs():
    assert "earns" not in said(FOUR)
