"""Saved results over time: their order, their outcomes, and which of them belong together."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.helpers import cli, scored_rows

BASELINE = fastlift.run(scored_rows(6000), by="region")
FORMAT_1 = Path(__file__).parents[1] / "formats/1"


def night(day, rows=None):
    rows = scored_rows(6000, seed=day) if rows is None else rows
    return fastlift.check(rows, baseline=BASELINE, as_of=f"2025-03-{day:02}")


def test_nights_in_order_with_their_outcomes(in_tmp):
    drifted = scored_rows(6000).with_columns(score=pl.when(region="west").then(pl.col("score") / 2).otherwise("score"))
    nights = {"c": night(1), "a": night(2, drifted), "b": night(4, scored_rows(30))}
    for name, result in nights.items():
        result.save(f"nights/{name}")
    printed = cli("trend", "nights/a", "nights/b", "nights/c", "--report", "html,xlsx,md").stdout
    assert printed.startswith("1 of 3 checks failed, on 2025-03-02; 1 could not be judged.")
    table = pl.read_parquet("fastlift-trend/trend.parquet")
    assert table.equals(fastlift.trend("nights").table)
    assert table.drop("as_of", "outcome").equals(pl.concat(result.summary for result in nights.values()))
    assert table.columns[0] == "as_of"
    assert table.filter(scope="overall")["outcome"].to_list() == ["passed", "failed", "inconclusive"]
    assert table.filter(scope="segment", outcome="failed")["region"].to_list() == ["west"]
    assert len(json.loads(Path("fastlift-trend/trend.vl.json").read_text())["vconcat"]) == 5
    assert len(fastlift.trend("nights/*").chart().to_dict()["vconcat"]) == 5
    assert "a trend would replace" in cli("trend", "nights", "--out", "nights/a", code=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"score": "id"}, "their models"), ({"at": "20%"}, "--at"), ({"as_of": "2025-01-01"}, "both describe")],
)
def test_results_that_do_not_belong_together(in_tmp, rows, options, cause):
    fastlift.run(rows, as_of="2025-01-01").save("first")
    fastlift.run(rows, **options).save("second")
    with pytest.raises(FastliftError, match=f'"first" and "second".*{cause}'):
        fastlift.trend(["first", "second"])


def test_the_first_folder_without_results_is_named(in_tmp):
    with pytest.raises(FastliftError, match="absent_00"):
        fastlift.trend([f"absent_{number:02}" for number in range(40)])


def test_a_result_without_a_date_takes_its_folders(in_tmp):
    for name in ("2024-05-06", "undated"):
        shutil.copytree(FORMAT_1 / "check", name)
    assert str(fastlift.trend("2024-05-06").table["as_of"][0]) == "2024-05-06"
    with pytest.raises(FastliftError, match="saved without a date"):
        fastlift.trend("undated")
