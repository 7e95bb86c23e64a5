"""What a check's tests add up to."""

import pytest

import fastlift
from tests.checks.days import BASELINE, ID, LABEL, NOW, SCORE, THEN


def test_too_few_rows_are_inconclusive():
    assert "Check inconclusive" in repr(fastlift.check(NOW.head(20), baseline=BASELINE))


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (NOW.head(30), {}),
        (NOW.head(150).with_columns(SCORE.shuffle(0)), {"min_lift": 2}),
        (NOW.rename({"label": "churned_90d"}), {}),
        (NOW.drop("label"), {"outcomes": NOW.select(ID + 10**6, LABEL), "id": "id"}),
        (NOW.with_columns(region=ID % 3), {"where": "region >= 0"}),
    ],
)
def test_what_cannot_be_judged_does_not_pass(rows, options):
    assert fastlift.check(rows, baseline=BASELINE, **options).outcome == "inconclusive"


def test_a_loss_has_no_lift_to_judge():
    rows = THEN.with_columns(paid=-1.0 - LABEL)
    assert "no total above 0" in fastlift.check(rows, baseline=fastlift.run(rows, target="paid")).verdict


def test_other_segments_altogether_fail_for_those_that_vanished():
    assert fastlift.check(NOW.with_columns(other=ID % 3), baseline=BASELINE, by="other").outcome == "failed"
