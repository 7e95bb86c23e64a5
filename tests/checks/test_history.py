"""Which results are points of one line, and which day each describes."""

import re
from dataclasses import replace

import pytest

import fastlift
from fastlift import FastliftError
from fastlift.checks.history import history_of
from tests.findings.tables import result_of


@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        ({}, {"score": "score:low"}, "their models (score, against score:low)"),
        ({}, {"by": "region"}, "--by (none, against region)"),
        ({"by": "region"}, {}, "--by (region, against none)"),
        ({}, {"exposure": "coin"}, "what they measure (a label, against a label per exposure)"),
        ({"target": "label"}, {"treatment": "mailed"}, "what they measure (a target, against uplift)"),
        (
            {"score": "p_{class}", "classes": "0,1"},
            {"score": "p_{class}", "classes": "1,0"},
            "--classes (0, 1, against",
        ),
        ({"by": "region"}, {"by": "region", "rank": "overall"}, "--rank (within, against overall)"),
        ({}, {"base_rate": 0.1}, "--base-rate (none, against 0.1)"),
    ],
)
def test_what_must_agree(first, second, difference):
    with pytest.raises(FastliftError, match=re.escape(f"they differ in {difference}")):
        fastlift.trend([result_of(**first, as_of="2025-01-01"), result_of(**second, as_of="2025-01-02")])


def test_the_way_of_ranking_is_of_no_account_without_segments():
    assert (
        fastlift.trend([result_of(as_of="2025-01-01"), result_of(rank="overall", as_of="2025-01-02")]).table.height == 2
    )


@pytest.mark.parametrize(
    "folder", ["20240506", "2023-01-01/2024_05_06", "year=2024/month=05/day=06", "2024-05-06/2024-13-40"]
)
def test_an_undated_result_takes_the_last_real_date_in_its_folders_name(folder):
    undated = replace(result_of(), record=replace(result_of().record, as_of=None))
    assert str(history_of({folder: undated}).table["as_of"][0]) == "2024-05-06"
