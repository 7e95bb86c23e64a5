"""Bad input names its cause and its remedy."""

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.helpers import scored_rows

SCORE, LABEL = pl.col("score"), pl.col("label")
WORDS = pl.when(LABEL == 1).then(pl.lit("bad")).otherwise(pl.lit("good"))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"score": "risk"}, 'no column "risk". Give --score one of: "id", "score", "label", "region"'),
        ({}, {"by": "place"}, "Give --by one of"),
        ({"prob": SCORE}, {}, "Several columns could be the score.*--score"),
        ({"Region": 1}, {"by": "REGION"}, "matches several columns"),
        ({}, {"score": "region"}, 'holds the text "(north|south|west)"'),
        ({}, {"score": ["score", "SCORE"]}, "same column twice"),
        ({"score": pl.date(2024, 1, 1)}, {}, "holds Date values"),
        ({"score": pl.col("id") + 2**60}, {}, "beyond 2"),
        ({"score": None}, {}, '"score" is missing in 600 rows'),
        ({"label": WORDS}, {}, r'"good" \(\d+ rows\), "bad" .*--positive good or --positive bad$'),
        ({"label": LABEL + 1}, {}, "--positive 2"),
        ({"label": pl.col("id") % 3 - 1}, {}, "Say which is the event"),
        ({"label": WORDS}, {"positive": "bda"}, '--positive "bda" never occurs'),
        ({"label": 0}, {}, "Only one class"),
        ({"label": 1}, {}, "Only one class"),
        ({}, {"where": "id < 0"}, "no rows: --where matches none"),
        ({}, {"where": "id >"}, "not a condition"),
        ({}, {"where": "rank() OVER (ORDER BY score) < 9"}, "not allowed"),
        ({}, {"where": "region"}, "not a condition"),
        ({}, {"where": "score > avg(score)"}, "not allowed"),
        ({"score": pl.when(pl.col("id") > 0).then(SCORE)}, {"missing": "error"}, "--missing error refuses"),
        ({"w": SCORE - 0.5}, {"weight": "w"}, "--weight needs finite values of 0 or more"),
        ({"w": float("inf")}, {"exposure": "w"}, "--exposure needs finite values"),
        ({"w": 0}, {"weight": "w"}, "every weight is 0"),
        ({"w": 0}, {"exposure": "w"}, "Every exposure is 0"),
        ({}, {"by": "score:month"}, "not dates"),
        ({"day": pl.lit("01/02/2024")}, {"by": "day:month"}, "not a year-first date"),
        ({}, {"depths": "10"}, "ambiguous. Write 10% or 10rows"),
        ({}, {"at": "0%"}, "above 0"),
        ({}, {"at": "101%"}, "at most 100%"),
        ({}, {"bins": 0}, "--bins takes a whole number"),
        ({}, {"bins": 10**9}, "from 1 to 100,000"),
        ({}, {"bins": 5, "cutoffs": 0.5}, "Give only one"),
        ({}, {"bins": 100_000, "by": "id"}, "past the limit"),
        ({}, {"cutoffs": "nan"}, "--cutoffs takes a number"),
        ({}, {"ties": "first"}, '"split" or "keep"'),
        ({}, {"base_rate": 7}, "between 0 and 1"),
        ({}, {"cost": 1}, "Add --value"),
        ({}, {"exposure": "score", "at": "5rows"}, "share of exposure"),
        ({}, {"id": "id"}, "Add --outcomes"),
    ],
)
def test_bad_rows_and_options(rows, columns, options, message):
    with pytest.raises(FastliftError, match=message):
        fastlift.run(rows.with_columns(**columns), **options)


@pytest.mark.parametrize("source", [None, 3, [], {"score": [1, 2], "label": [1]}])
def test_what_is_not_a_table(source):
    with pytest.raises(FastliftError, match="Cannot read"):
        fastlift.run(source)


def test_no_rows(rows):
    with pytest.raises(FastliftError, match="no rows"):
        fastlift.run(rows.clear())


def test_an_identifier_is_refused_before_the_scan_ends(set_limits):
    set_limits(MAX_SEGMENTS=2000, BATCH_ROWS=1000)
    with pytest.raises(FastliftError, match=r'"id" looks like an identifier: .* first [3-9],000 rows'):
        fastlift.run(scored_rows(100_000), by="id")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"score": [2, 1], "target": [-5, float("inf")]}, "holds inf, but --target needs finite values"),
        ({"score": [-1, 2**60], "label": [0, 1]}, r"holds 1\S{10,}, but integers beyond"),
    ],
)
def test_the_value_that_is_blamed_is_the_one_that_breaks_the_rule(columns, message):
    with pytest.raises(FastliftError, match=message):
        fastlift.run(**columns)


@pytest.mark.parametrize("encoding", ["base64", "rot13"])
def test_a_codec_that_is_not_for_text_is_refused(encoding, tmp_path):
    (tmp_path / "scores.csv").write_text("score,label\n2,1\n1,0\n")
    with pytest.raises(FastliftError, match="is unknown"):
        fastlift.run(tmp_path / "scores.csv", encoding=encoding)


def test_half_precision_ids_that_may_have_lost_digits_are_refused():
    ids = pl.Series([1, 4096], dtype=pl.Float16)
    outcomes = pl.DataFrame({"id": [1, 4096], "label": [1, 0]})
    with pytest.raises(FastliftError, match="holds ids as floats too large"):
        fastlift.run(pl.DataFrame({"id": ids, "score": [2, 1]}), outcomes=outcomes, id="id")


@pytest.mark.parametrize(("labels", "message"), [([], "one value per row"), (range(50), "and 45 more")])
def test_a_scorer_says_what_its_labels_hold(labels, message):
    with pytest.raises(FastliftError, match=message):
        fastlift.lift_score(list(labels), list(labels))
