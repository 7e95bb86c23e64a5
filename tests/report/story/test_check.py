"""What a report says of a check."""

import re

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, COIN, LABEL, NOW, SCORE, THEN, WEST_IS_RANDOM
from tests.report.story.saying import in_west, on_one_line

POSITIVES_FIRST = NOW.with_columns(label=pl.when((LABEL == 1) | (COIN < 10)).then(LABEL))


def said(rows, baseline=BASELINE, **options):
    return on_one_line(fastlift.check(rows, baseline=baseline, **options))


@pytest.mark.parametrize(
    ("rows", "options", "start"),
    [
        (NOW, {}, r"Check passed: no failure in 22 tests\. Today, the top 10% holds"),
        (NOW, {"drift_only": True}, r"Check passed on drift alone: no failure in 5 tests\. The ranking was not judged"),
        (
            POSITIVES_FIRST,
            {},
            r"Check passed so far: no failure in 14 tests\. Until all labels arrive, lift and the base rate cannot be "
            r"judged\. Source",
        ),
        (NOW.drop("label"), {}, "Check inconclusive: there are no labels, so the ranking, KS, lift and the base rate"),
        (NOW.head(100), {}, "Check inconclusive: there are too few rows, or under 50 of a class, so the ranking, KS"),
        (POSITIVES_FIRST, {"min_lift": 2}, "Check inconclusive: labels are still arriving, so the lift floor could"),
        (NOW, {"min_rows": 10**5}, "Check failed: there are 20,000 scored rows, under the minimum of 100,000. Today"),
        (NOW, {"min_lift": 3}, r"Check failed: lift is 2\.\d\d, under the floor of 3\.00\. 3 more tests failed too"),
        (
            NOW.with_columns(SCORE + LABEL),
            {},
            r"Check failed: the separation \(KS\) jumped from \S+ to 1.000, as if the label",
        ),
        (NOW.with_columns(score=0.3), {}, "Check failed: the score turned constant or inverted"),
        (NOW.with_columns(SCORE * 2), {}, r"Check failed: the scores drifted, to a PSI of \S+ against a limit of 0.25"),
        (NOW.filter((LABEL == 0) | (COIN < 20)), {}, r"Check failed: the rate of positives moved from 2\S+% to [56]"),
        (
            NOW.with_columns(score=pl.when(COIN >= 20).then(SCORE)),
            {},
            r"Check failed: the share without a score rose from 0.0% to [12]\d\.\d%\. Today",
        ),
    ],
)
def test_each_headline(rows, options, start):
    assert re.match(start, said(rows, **options))


def test_only_new_segments_are_inconclusive():
    text = said(NOW.with_columns(region=pl.lit("east")), where="region <> ''")
    assert text.startswith("Check inconclusive: none of today's segments is in the baseline, so none was judged.")


def test_a_lost_segment_leads_then_all_rows_then_a_segment():
    rows = WEST_IS_RANDOM.filter(pl.col("region") != "south")
    failures = re.findall(r"(?:Check failed:|Also,) (.*?) (?:from|rows)", said(rows))
    assert failures == [
        'in "south", there are no',
        "the separation (KS) fell",
        "lift fell",
        'in "west", the separation (KS) fell',
        'in "west", lift fell',
    ]


def test_a_failure_names_its_model_unless_it_is_of_all():
    baseline = fastlift.run(THEN.with_columns(twin=SCORE), score=["score", "twin"])
    assert said(NOW.with_columns(twin=SCORE * 2), baseline).startswith('Check failed: for "twin", the scores drifted')
    assert said(NOW.with_columns(twin=SCORE), baseline, min_rows=10**5).startswith("Check failed: there are 20,000")


def test_segments_that_were_not_judged_are_named_with_the_cause():
    rows = NOW.filter((pl.col("region") != "south") | (pl.col("id") < 500))
    text = said(rows.with_columns(region=in_west(pl.lit("east"), "region")))
    assert (
        'Not judged on KS, lift and the base rate, because there are too few rows, or under 50 of a class: "south"'
        in text
    )
    assert 'Not judged, because the baseline does not have the segment: "east".' in text
    assert "Not judged" not in said(NOW)


def test_a_cause_that_holds_for_all_rows_is_not_repeated_for_segments():
    assert "Not judged" not in said(NOW.drop("label"))
