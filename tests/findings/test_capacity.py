"""A number of rows in each segment leads with the rows that `select` would export."""

import polars as pl
import pytest
from pytest import approx

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.pairs import pooled_pairs
from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, on_one_line

DAYS = ROWS.with_columns(day=ID % 40, paid=1 + ID % 7)
QUEUE = {"by": "day", "at": "50rows"}


def queue(rows=DAYS, score="score"):
    return fastlift.select(rows, score=score, by="day", top="50rows")


def test_the_headline_is_of_the_rows_that_select_exports():
    result = fastlift.run(DAYS, amount="paid", **QUEUE)
    exported = queue()
    gain = exported["label"].sum() / DAYS["label"].sum()
    amount_gain = (exported["label"] * exported["paid"]).sum() / (DAYS["label"] * DAYS["paid"]).sum()
    assert on_one_line(result).startswith(
        f"Taking the top 50 rows of each segment selects 2,000 rows, with a rate of {exported['label'].mean():.1%}, "
        f'{gain:.0%} of positives and {amount_gain:.0%} of their "paid"'
    )
    capture = result.findings.filter(kind="capture").row(0, named=True)
    assert (capture["verdict"], capture["estimate"]) == ("higher", approx(gain / 0.1))
    assert result.summary["rows_at"][0] == approx(50), "the tables keep the pooled rows' own cut"


def test_a_score_that_only_tells_the_days_apart_captures_nothing():
    rows = DAYS.with_columns(score=pl.col("day") + COIN, label=(2 * pl.col("day") > ID // 40 % 100))
    assert fastlift.run(rows, **QUEUE).findings.filter(kind="capture")["verdict"].item() == "unclear"
    assert fastlift.run(rows, **QUEUE, rank="overall").findings.filter(kind="capture")["verdict"].item() == "higher"


@pytest.mark.parametrize(("options", "figure"), [({}, "lift"), ({"cost": 1, "value": 4}, "profit")])
def test_models_are_compared_on_their_queues(options, figure):
    """One model is perfect on a single day, which gives it the best 50 of all rows."""
    rows = DAYS.with_columns(one_day=pl.when(day=0).then(9 * LABEL + COIN).otherwise(COIN))
    evidence = Evidence(fastlift.run(rows, score=["one_day", "score"], **QUEUE, **options))
    (pair,) = pooled_pairs(evidence)
    more_found = queue(rows)["label"].sum() - queue(rows, "one_day")["label"].sum()
    per_positive = 4 if options else 10 / rows["label"].sum()
    assert (pair["model"], pair[f"{figure}_verdict"]) == ("score", "better")
    assert pair[f"{figure}_diff"] == approx(more_found * per_positive)


def test_a_random_score_earns_no_lift_from_small_segments_with_high_rates():
    rows = DAYS.with_columns(day=(ID % 10).clip(0, 1), score=COIN).with_columns(
        label=LABEL * ((pl.col("day") == 0) | (ID % 7 == 0))
    )
    capture = fastlift.run(rows, by="day", at="500rows").findings.filter(kind="capture").row(0, named=True)
    assert (capture["verdict"], capture["estimate"]) == ("unclear", approx(1, abs=0.2))


def test_a_queue_of_only_the_labelled_rows_is_said_to_be_one():
    remark = "These are the top of the 50% of rows that have a label. Of all scored rows, select would export others."
    assert remark in on_one_line(fastlift.run(DAYS.with_columns(label=pl.when(ID // 40 % 2 == 0).then(LABEL)), **QUEUE))
    assert "These are the top" not in on_one_line(fastlift.run(DAYS, **QUEUE))


def test_the_profit_is_that_of_the_queue():
    finding = fastlift.run(DAYS, cost=1, value=4, **QUEUE).findings.filter(kind="profit").row(0, named=True)
    assert (finding["verdict"], finding["estimate"]) == ("higher", approx(4 * queue()["label"].sum() - 2000))
    assert finding["text"].startswith("Acting on the top 50 rows of each segment earns")


def test_a_campaigns_effect_is_that_of_the_queue():
    result = fastlift.run(CAMPAIGN.with_columns(day=ID % 10), treatment="mailed", **QUEUE)
    effect = result.findings.filter(kind="effect").row(0, named=True)
    assert effect["estimate"] == approx(result.summary["uplift_at"][1:].mean())
    assert effect["text"].startswith("Treating the top 50 rows of each segment causes")


def test_a_share_of_each_segment_is_no_capacity():
    assert on_one_line(fastlift.run(DAYS, by="day", at="10%")).startswith("The top 10% holds")


def test_kept_ties_give_one_difference_in_either_order():
    rows = DAYS.with_columns(grade=(SCORE * 8).round())
    pairs = [
        pooled_pairs(Evidence(fastlift.run(rows, score=order, ties="keep", **QUEUE)))[0]
        for order in (["grade", "weak"], ["weak", "grade"])
    ]
    assert [pairs[0][f"lift_diff{end}"] for end in ("", "_low")] == approx(
        [pairs[1][f"lift_diff{end}"] for end in ("", "_low")]
    )


def test_a_labels_lift_is_never_below_0():
    capture = fastlift.run(DAYS.head(2000), score="score:low", by="region", at="5rows").findings.row(0, named=True)
    assert capture["low"] == 0


def test_a_segment_of_one_row_does_not_void_a_campaigns_effect():
    rows = CAMPAIGN.with_columns(day=pl.when(ID > 0).then(ID % 10))
    assert fastlift.run(rows, treatment="mailed", **QUEUE).findings.filter(kind="effect")["verdict"].item() == "higher"


@pytest.mark.parametrize(("ties", "verdict"), [("split", "better"), ("keep", "unclear")])
def test_queues_that_keep_their_ties_differ_in_size_so_lift_crowns_neither(ties, verdict):
    rows = DAYS.with_columns(grade=SCORE.round(1), coin=COIN)
    (pair,) = pooled_pairs(Evidence(fastlift.run(rows, score=["grade", "coin"], ties=ties, **QUEUE)))
    assert (pair["model"], pair["lift_verdict"]) == ("grade", verdict)


def test_lift_can_crown_a_model_under_kept_ties_if_the_queues_are_equally_long():
    rows = DAYS.with_columns(fine=SCORE + ID * 1e-9, coin=COIN + ID * 1e-9)
    (pair,) = pooled_pairs(Evidence(fastlift.run(rows, score=["fine", "coin"], ties="keep", **QUEUE)))
    assert (pair["model"], pair["lift_verdict"]) == ("fine", "better")


def test_profit_can_crown_a_model_though_the_queues_differ_in_length():
    rows = DAYS.with_columns(grade=SCORE.round(1), coin=COIN)
    result = fastlift.run(rows, score=["grade", "coin"], ties="keep", cost=1, value=4, **QUEUE)
    (pair,) = pooled_pairs(Evidence(result))
    assert (pair["model"], pair["profit_verdict"], pair["lift_verdict"]) == ("grade", "better", "unclear")
