"""A new measure declares the column that it reads, and the scan does the rest."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import fastlift
from fastlift import FastliftError, measures
from fastlift.api import running
from fastlift.factors import Factor
from fastlift.measures.sums import in_bin
from fastlift.options import Options
from fastlift.ranking.sums import POSITIVES, ROWS
from fastlift.tables.worksheet import worksheet_for
from tests.properties.cases import tiny_limits


def measure_of_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    first_block = page.split("```py\n")[1].split("```")[0]
    names = {}
    exec(first_block, names)
    return names["MeanAge"]


MeanAge = measure_of_the_manual()


@dataclass(frozen=True)
class OptionsWithAge(Options):
    age: str = "years_old"

    @classmethod
    def flags(cls):
        return Options.flags()


@pytest.fixture(params=["plain", "cells"])
def run_with(request, monkeypatch, set_limits):
    if request.param == "cells":
        set_limits(**tiny_limits(0))
    monkeypatch.setattr(measures, "MEASURES", (*measures.MEASURES, MeanAge))
    monkeypatch.setattr(running, "Options", OptionsWithAge)

    def run(ages, *inputs):
        worksheet_for.cache_clear()  # the tests change the measure, which a program never does
        monkeypatch.setattr(MeanAge, "inputs", inputs)
        rows = {"score": [4, 3, 2, 1], "label": [1, 0, 1, 0], "years_old": pl.Series(ages, dtype=pl.Float64)}
        return fastlift.run(rows, bins=2)

    return run


def test_a_declared_column_is_summed_over_both_classes(run_with):
    result = run_with([20, 30, 50, 70], *MeanAge.inputs)
    assert result.gains["mean_age"].to_list() == [25, 60]
    assert result.summary["mean_age_at"].to_list() == [approx(20)]


def test_an_undeclared_factor_raises_instead_of_counting_as_1(run_with):
    with pytest.raises(LookupError, match="No row has the factor 'age'"):
        run_with([20, 30, 50, 70])


def test_a_factor_of_the_positives_cannot_be_summed_over_all_rows(run_with):
    with pytest.raises(ValueError, match="sum it among=POSITIVES"):
        run_with([20, 30, 50, 70], Factor("age", only_of_events=True))


def test_a_negative_value_is_refused_unless_it_is_allowed(run_with):
    with pytest.raises(FastliftError, match='"years_old" holds -20, but --age needs finite values of 0 or more'):
        run_with([-20, 30, 50, 70], Factor("age"))
    assert run_with([-20, 30, 50, 70], Factor("age", allows_negative=True)).gains["mean_age"][0] == 5


@pytest.mark.parametrize(
    ("factor", "rows", "note"),
    [
        (Factor("age"), 2, 'Left out 2 rows of 4 (50.0%): 2 without "years_old".'),
        (Factor("age", only_of_events=True), 3, 'Left out 1 row of 4 (25.0%): 1 without "years_old".'),
        (Factor("age", when_null="zero"), 4, '"years_old" is missing for 2 rows, taken as 0.'),
        (Factor("age", when_null="zero", only_of_events=True), 4, '"years_old" is missing for 1 positive, taken as 0.'),
    ],
)
def test_each_rule_for_nulls(run_with, factor, rows, note, monkeypatch):
    among = POSITIVES if factor.only_of_events else None
    monkeypatch.setattr(MeanAge, "gains", lambda _: {"mean_age": in_bin((*ROWS, "age"), among)})
    monkeypatch.setattr(MeanAge, "summary", lambda _: {})
    result = run_with([None, None, 50, 70], factor)
    assert (result.summary["rows"][0], result.notes[0]) == (rows, note)
    assert result.gains["mean_age"].null_count() == 0
