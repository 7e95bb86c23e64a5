"""`Result.findings` and `Trend.findings`, as a user meets them."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, NOW, THEN
from tests.helpers import cli
from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, in_west, on_one_line
from tests.results import SHAPES, result_of

COLUMNS = ["kind", "model", "class", "segment", "verdict", "estimate", "low", "high", "text"]
UNEVEN = ROWS.with_columns(
    score=in_west(SCORE.reverse(), SCORE), label=pl.when(region="north").then(LABEL * (ID % 2)).otherwise(LABEL)
)
TAKES_A_SIDE = (
    r", beyond noise|best model|causes about|predicts too|"
    r"ranking is (?:better|worse)|beats a random pick by|earns the most"
)


def verdicts(result, *columns):
    return result.findings.select("kind", *columns, "verdict").rows()


def test_a_row_per_verdict():
    result = fastlift.run(UNEVEN, score=["coin", "score"], by="region", cost=1, value=4, calibration=True)
    assert result.findings.columns == COLUMNS
    assert verdicts(result, "model", "segment") == [
        ("best_model", "score", None, "higher"),
        ("profit", "score", None, "higher"),
        ("capture", "score", None, "higher"),
        ("capture", "coin", None, "unclear"),
        ("calibration", "score", None, "lower"),
        ("calibration_range", "score", None, "higher"),
        ("calibration_range", "score", None, "lower"),
        ("calibration", "coin", None, "lower"),
        ("calibration_range", "coin", None, "higher"),
        ("calibration_range", "coin", None, "lower"),
        ("bin_order", "score", None, "unclear"),
        ("bin_order", "coin", None, "unclear"),
        ("segment_ranking", "score", "north", "unclear"),
        ("segment_ranking", "score", "south", "higher"),
        ("segment_ranking", "score", "west", "lower"),
        *(("segment_ranking", "coin", name, "unclear") for name in ("north", "south", "west")),
        ("segment_rate", "score", "north", "lower"),
        ("segment_rate", "score", "south", "unclear"),
        ("segment_rate", "score", "west", "unclear"),
        ("calibration", "score", "north", "lower"),
        *(("calibration", "score", name, "unclear") for name in ("south", "west")),
        *(("calibration", "coin", name, "lower") for name in ("north", "south", "west")),
    ]
    lift = result.findings.filter(kind="capture", model="score").select("estimate", "low", "high")
    assert lift.rows() == result.summary.filter(model="score", scope="overall").select("^lift_at.*$").rows()


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (UNEVEN, {"score": ["coin", "score"], "by": "region", "calibration": True, "auc": True}),
        (UNEVEN, {"target": "label", "by": "region", "names": "people,sales"}),
        (ROWS.with_columns(label=(LABEL == 1) | ((SCORE < 0.03) & (ID % 4 == 0))), {}),
        (CAMPAIGN, {"treatment": "mailed", "auc": True}),
    ],
)
def test_every_sentence_that_takes_a_side_is_a_row_that_does(rows, options):
    result = fastlift.run(rows, **options)
    texts = result.findings.filter(pl.col("verdict").is_in(["higher", "lower"]))["text"]
    lines = [line.removeprefix("Note: ") for line in repr(result).splitlines() if re.search(TAKES_A_SIDE, line)]
    assert lines
    assert [line for line in lines if not texts.str.contains(line, literal=True).any()] == []


def test_classes_are_named_except_for_the_best_model():
    rows = ROWS.with_columns(p_1=SCORE, p_0=1 - SCORE, q_1=COIN, q_0=COIN)
    result = fastlift.run(rows, score=["q_{class}", "p_{class}"], classes="0,1")
    assert verdicts(result, "model", "class")[:3] == [
        ("best_model", "p_{class}", None, "higher"),
        ("capture", "p_{class}", "0", "higher"),
        ("capture", "p_{class}", "1", "higher"),
    ]


def test_a_campaign_that_is_not_randomized_has_nothing_judged_and_no_estimate():
    options = {"score": ["score", "weak"], "treatment": "mailed", "auc": True, "cost": 1, "value": 4}
    kinds = ["best_model", "profit", "effect", "targeting"]
    assert sorted(verdicts(fastlift.run(CAMPAIGN, **options))) == [(kind, "higher") for kind in sorted(kinds)]
    result = fastlift.run(ROWS.with_columns(mailed=COIN < SCORE, label=LABEL * (COIN < SCORE + 0.1)), **options)
    assert verdicts(result, "estimate") == [(kind, None, "not_judged") for kind in kinds]
    assert set(result.findings["text"]) == {repr(result).splitlines()[0]}


def test_each_segment_is_named_in_its_own_text():
    rows = ROWS.with_columns(part=ID % 20, score=pl.when(ID % 20 < 7).then(-SCORE).otherwise(SCORE))
    lower = fastlift.run(rows, by="part").findings.filter(verdict="lower", kind="segment_ranking")
    assert lower["segment"].to_list() == list("0123456")
    assert all(f'"{segment}" (' in text for segment, text in lower.select("segment", "text").rows())


@pytest.mark.parametrize("shape", SHAPES)
def test_every_kind_of_result_has_findings(shape):
    findings = result_of(shape).findings
    assert findings.schema == BASELINE.findings.schema
    assert findings["text"].str.contains(r"\.$").all(ignore_nulls=False)
    assert set(findings["verdict"]) <= {"higher", "lower", "unclear", "not_judged"}
    assert not findings.select(pl.any_horizontal(pl.col("estimate", "low", "high").is_nan()).any()).item()


def test_a_check_without_labels_has_none():
    assert fastlift.check(NOW, baseline=BASELINE, drift_only=True).findings.equals(BASELINE.findings.clear())


@pytest.mark.parametrize("saved", ["1/run", "1/check", "2/run", "2/check"])
def test_older_results_have_them_too(saved):
    result = fastlift.load(Path(__file__).parents[1] / "formats" / saved)
    assert set(result.findings.filter(kind="capture")["verdict"]) == {"higher"}
    assert set(result.findings.filter(kind="segment_ranking")["segment"]) == set(result.segments["region"])


def test_a_trend_has_a_row_per_model():
    days = THEN.with_columns(steady=SCORE), NOW.with_columns(SCORE.reverse(), steady=SCORE)
    trend = fastlift.trend(
        [fastlift.run(rows, score=["score", "steady"], as_of=f"2025-03-0{day}") for day, rows in enumerate(days, 1)]
    )
    assert trend.findings.columns == COLUMNS
    assert verdicts(trend, "model") == [("trend", "score", "lower"), ("trend", "steady", "unclear")]
    assert on_one_line(trend).startswith(" ".join(trend.findings["text"]))


def test_the_json_has_them(in_tmp):
    UNEVEN.write_parquet("rows.parquet")
    commands = {
        "run": ["rows.parquet", "--by", "region", "--as-of", "2025-01-01", "--out", "days/1"],
        "check": ["rows.parquet", "--baseline", "days/1", "--out", "days/2"],
        "trend": ["days"],
    }
    printed = [json.loads(cli(name, *words, "--format", "json").stdout)["findings"] for name, words in commands.items()]
    results = fastlift.load("days/1"), fastlift.load("days/2"), fastlift.trend("days")
    assert printed == [result.findings.to_dicts() for result in results]


def test_a_check_that_waits_for_labels_does_not_word_its_lift():
    late = NOW.with_columns(label=pl.when((LABEL == 1) | (ID % 2 == 0)).then(LABEL))
    capture = fastlift.check(late, baseline=BASELINE).findings.filter(kind="capture")
    assert capture.select("verdict", "text").rows() == [("not_judged", "The check could not judge lift.")]
