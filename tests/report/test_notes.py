"""Each note: where it must be made, and where it must not."""

import io
from datetime import datetime

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, NOW, THEN
from tests.helpers import cli, pooled, scored_rows
from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, in_west

MAILED = {"treatment": "mailed"}
BY_REGION = {"by": "region"}
CLASSES = {"score": "p_{class}", "classes": "0,1"}
PER_YEAR = {"target": "paid", "exposure": "years"}
POLICIES = ROWS.with_columns(years=COIN / 2, paid=LABEL * COIN / 2)
WITH_CLASSES = ROWS.with_columns(p_1=SCORE, p_0=1 - SCORE)
LATE_EVENING = ROWS.with_columns(at=pl.lit(datetime(2025, 1, 1, 23)).dt.replace_time_zone("Europe/Berlin"))


def notes(rows, **options):
    return " ".join(fastlift.run(rows, **options).notes)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, BY_REGION),
        (ROWS, {"score": "weak", "weight": "coin", "amount": "id", "cutoffs": 0.5}),
        (POLICIES, PER_YEAR | BY_REGION),
        (WITH_CLASSES, CLASSES | BY_REGION),
        (CAMPAIGN, MAILED | BY_REGION),
        (CAMPAIGN.with_columns(score=0.5 + SCORE / 2, paid=LABEL - 0.5), MAILED | {"target": "paid"}),
        (ROWS.with_columns(score=0.5 + SCORE / 2), {"target": "label"}),
    ],
)
def test_sound_rows_get_no_note(rows, options):
    assert notes(rows, **options) == ""


@pytest.mark.parametrize(
    ("score", "note"),
    [
        (-SCORE, 'use score="score:low". Otherwise check which class is the event.'),
        (SCORE > 0.3, "only two values"),
        (0.5 + SCORE / 2, "PyCaret"),
        (SCORE / 2 + LABEL, "separates the classes perfectly"),
        (SCORE.clip(0, 0.3), 'They are shared pro rata. ties="keep" takes them whole.'),
        (pl.lit(1), "same in every row"),
        (pl.when(ID > 5).then(SCORE).otherwise(-1), '"score" has -1, far from its other scores.'),
    ],
)
def test_usual_mistakes(rows, score, note):
    assert note in notes(rows.with_columns(score=score))


@pytest.mark.parametrize(
    ("rows", "options", "note"),
    [
        (ROWS, {"score": "score:low"}, 'If a high score means more of it, use score="score".'),
        (ROWS.with_columns(-SCORE), {"target": "label"}, "the target gathers at the bottom of the ranking. If a low"),
        (CAMPAIGN.with_columns(-SCORE), MAILED, "the effect is largest at the bottom of the ranking."),
        (CAMPAIGN.with_columns(-SCORE), MAILED, "Otherwise check which arm is the treated one."),
        (WITH_CLASSES.with_columns(p_0=SCORE), CLASSES, '"p_{class}" for "0" looks inverted: positives gather'),
        (ROWS.with_columns(SCORE.clip(0, 0.3)), {"ties": "keep"}, "All of them are taken."),
        (ROWS.head(30), {}, "There are too few positives to judge a model by (under 20)."),
        (WITH_CLASSES.head(40), CLASSES, 'There are too few positives of "1" to judge a model by (under 20).'),
        (ROWS.head(30), {"target": "label"}, "The total rests on a few rows (under 20 effective ones), so even"),
        (ROWS.with_columns(mailed=COIN < SCORE), MAILED, "The campaign does not look randomized"),
        (POLICIES.with_columns(SCORE * COIN / 2), PER_YEAR, '"score" looks like a predicted total, not a rate'),
        (ROWS, {"cutoffs": [0.5, 7]}, "so a cut-off at 7 selects all of the rows or none."),
        (ROWS.with_columns(paid=LABEL - 0.1), {"target": "paid"}, '"paid" is below 0 in 15,'),
        (ROWS, {"base_rate": 0.01}, "times, to reach the given base rate."),
        (ROWS.with_columns(m=pl.when(LABEL == 0).then(1)), {"amount": "m"}, "positives, taken as 0."),
        (ROWS, {"label": "region", "positive": "west"}, 'Several values of "region" were taken as negative: "'),
        (LATE_EVENING, {"by": "at:day"}, 'The days of "at" are those of UTC. For another zone, use time_zone=.'),
        (LATE_EVENING, {"by": "at:day", "time_zone": "Asia/Tokyo"}, 'The days of "at" are those of Asia/Tokyo.'),
    ],
)
def test_notes_on_all_rows(rows, options, note):
    assert note in notes(rows, **options)


@pytest.mark.parametrize(
    ("rows", "options", "problem"),
    [
        (ROWS.with_columns(label=in_west(0, LABEL)), {}, "No positives, so no gain or lift,"),
        (ROWS.with_columns(label=in_west(1, LABEL)), {}, "Only positives, so nothing to rank,"),
        (CAMPAIGN.with_columns(mailed=in_west(False, "mailed")), MAILED, "No treated rows, so no uplift,"),
        (CAMPAIGN.with_columns(mailed=in_west(True, "mailed")), MAILED, "No control rows, so no uplift,"),
        (ROWS.filter(in_west(ID < 90, True)), {}, "Too few positives to judge (under 20)"),
        (ROWS.filter(in_west(ID < 90, True)), {"target": "label"}, "on a few rows (under 20 effective ones)"),
        (ROWS.with_columns(score=in_west(0.2, SCORE)), {}, '"score" is constant'),
        (ROWS.with_columns(score=in_west(0.3 - SCORE / 3, SCORE)), {}, '"score" ranks positives last'),
        (ROWS.with_columns(score=in_west(SCORE.clip(0, 0.3), SCORE)), {}, 'inside a large tie of "score"'),
    ],
)
def test_notes_on_segments(rows, options, problem):
    assert f'{problem} in 1 segment: "west".' in notes(rows, by="region", **options)


def test_what_holds_for_all_rows_is_not_repeated_for_segments():
    assert "segment" not in notes(ROWS.with_columns(-SCORE), by="region")


def test_many_segments_share_one_note():
    (note,) = fastlift.run(scored_rows(1500, regions=range(50)), by="region").notes
    assert note.endswith('in 50 segments: "0", "1", "2", "3", "4" and 45 more.')


def test_a_bin_out_of_order_is_noted():
    (note,) = fastlift.run(ROWS.with_columns(label=pl.when(SCORE < 0.03).then(ID % 4 == 0).otherwise(LABEL == 1))).notes
    assert "bin 10 has a higher rate than bin 9" in note


@pytest.mark.parametrize(
    ("outcome", "unmatched", "fate"),
    [
        ("label", "missing", "are left out"),
        ("label", "negative", "count as negative"),
        ("target", "negative", "count as 0"),
    ],
)
def test_rows_without_an_outcome(rows, outcome, unmatched, fate):
    joining = {"outcomes": rows.select("id", "label").head(500), "id": "id", "unmatched": unmatched, outcome: "label"}
    assert f"Rows with no outcome {fate}: 100 of 600." in notes(rows.drop("label"), **joining)


@pytest.mark.parametrize(
    ("rows", "options", "note"),
    [
        (NOW.drop("label"), {}, 'There is no column "label". If no labels are expected yet, use drift_only=.'),
        (
            NOW.with_columns(label=None),
            {},
            'There are no rows to evaluate: "label" is missing in 20,000 rows of 20,000. If no labels are expected',
        ),
        (
            NOW.drop("label"),
            {"outcomes": NOW.select(ID + 10**6, LABEL), "id": "id"},
            "No scored row has an outcome. If no labels are expected",
        ),
        (NOW.with_columns(label=pl.when(ID % 2 == 0).then(LABEL)), {}, "50.0% of the scored rows have a label."),
        (NOW, {"weight": "id"}, "This run and its baseline are weighted differently"),
    ],
)
def test_notes_of_a_check(rows, options, note):
    assert note in " ".join(fastlift.check(rows, baseline=BASELINE, **options).notes)


@pytest.mark.parametrize(
    ("rows", "options", "note"),
    [
        (THEN, {"base_rate": 0.1}, "The baseline is reweighted to a base rate, so even drift cannot be judged."),
        (THEN, {"base_rate": 0.1}, "The baseline is reweighted to a base rate, so the overall rate was not judged."),
        (
            THEN.with_columns(label=pl.when(ID % 2 == 0).then(LABEL)),
            {},
            "The baseline had labels for only 50.0% of its rows, so even drift cannot be judged.",
        ),
        (THEN, {"where": "id > 5"}, 'The baseline kept only rows where "id > 5"; this check keeps all.'),
    ],
)
def test_notes_on_a_baseline(rows, options, note):
    assert note in " ".join(fastlift.check(NOW.drop("label"), baseline=fastlift.run(rows, **options)).notes)


def test_a_sound_check_gets_no_note():
    assert fastlift.check(NOW, baseline=BASELINE).notes == []


def test_notes_name_keywords_in_python_and_flags_in_the_shell(in_tmp):
    ROWS.with_columns(-SCORE).write_parquet("rows.parquet")
    assert 'score="score:low"' in fastlift.run("rows.parquet").notes[0]
    done = cli("run", "rows.parquet", "--report", "md", "--format", "csv")
    assert "--score score:low" in done.stderr
    page = (in_tmp / "fastlift-out/report.md").read_text()
    assert page.index("looks inverted") < page.index("|")
    assert pl.read_csv(io.StringIO(done.stdout))["rows"].sum() == pooled(fastlift.run(ROWS))["rows"]
