"""What a report says of results over time."""

import re

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, NOW, SCORE, THEN
from tests.helpers import scored_rows
from tests.report.story.saying import CAMPAIGN, in_west, on_one_line

USELESS = NOW.with_columns(SCORE.reverse())
WEST_DRIFTED = NOW.with_columns(score=in_west(SCORE / 2, SCORE))


def said(make, *days, **options):
    results = [make(rows, as_of=f"2025-03-0{day}", **options) for day, rows in enumerate(days, 1)]
    return on_one_line(fastlift.trend(results))


@pytest.mark.parametrize(
    ("first", "last", "verdict"),
    [
        (USELESS, THEN, "a rise beyond noise"),
        (THEN, USELESS, "a fall beyond noise"),
        (THEN, NOW, "which is within noise"),
    ],
)
def test_lift_moves_each_way_or_not_at_all(first, last, verdict):
    text = said(fastlift.run, first, last)
    assert re.match(rf"Lift went from \S+ on 2025-03-01 to \S+ on 2025-03-02, {verdict}\.", text)


@pytest.mark.parametrize(
    ("days", "sentence"),
    [
        ((NOW, THEN, scored_rows(20_000, 2)), "Over all 3 days, it has no clear trend."),
        ((THEN, USELESS, THEN.with_columns(SCORE.reverse())), "Over all 3 days it fell by about 1."),
        ((USELESS, THEN, NOW), "Over all 3 days it rose by about 1."),
    ],
)
def test_more_days_are_judged_by_their_line(days, sentence):
    assert sentence in said(fastlift.run, *days)


def test_a_campaign_is_followed_by_its_uplift():
    text = said(fastlift.run, CAMPAIGN, CAMPAIGN.with_columns(SCORE.reverse()), treatment="mailed")
    assert re.match(r"Uplift went from \S+% on 2025-03-01 to \S+% on 2025-03-02, a fall beyond noise", text)


def test_each_model_has_its_own_sentence():
    days = THEN.with_columns(steady=SCORE), NOW.with_columns(SCORE.reverse(), steady=SCORE)
    text = said(fastlift.run, *days, score=["score", "steady"])
    assert re.match(r'Lift of "score" went .*a fall beyond noise\. Lift of "steady" went .*within noise', text)


def test_one_day_shows_no_change():
    assert said(fastlift.run, THEN).startswith("1 result, which is too few to show a change.")


@pytest.mark.parametrize(
    ("days", "start"),
    [
        ((NOW, THEN), "None of 2 checks failed. The latest, of 2025-03-02, passed. Lift went"),
        ((NOW, NOW.head(30)), "None of 2 checks failed; 1 could not be judged. The latest, of 2025-03-02, was inconc"),
        (
            (WEST_DRIFTED, NOW, WEST_DRIFTED),
            "2 of 3 checks failed, first on 2025-03-01 and last on 2025-03-03. The latest, of 2025-03-03, failed. "
            'Tests that failed: drift (2 days). Segments that failed: "west" (2 days).',
        ),
        (
            (NOW.with_columns(score=pl.when(pl.col("id") % 5 > 0).then(SCORE)), NOW),
            "1 of 2 checks failed, on 2025-03-01. The latest, of 2025-03-02, passed. "
            "Tests that failed: missing scores (1 day). Lift went",
        ),
    ],
)
def test_the_checks_are_counted(days, start):
    assert said(fastlift.check, *days, baseline=BASELINE, max_drop="50%").startswith(start)
