"""The counts and standard errors that a check reads off a run's tables."""

import math

import polars as pl
import pytest
from pytest import approx

import fastlift
from fastlift.checks.figures import figures_of, has_ks
from fastlift.checks.lineup import Runs, now, then
from fastlift.checks.tests import _has_each_class, _ks_error
from tests.findings.tables import Z, edited, interval, result_of

FOUR = {"score": [4, 3, 2, 1], "label": [1, 1, 0, 0]}


def pooled_figures(result, **summary):
    return figures_of(edited(result, **summary)).filter(group=0).row(0, named=True)


def in_lineup(formula, **figures_by_run):
    row = {f"{run} {name}": value for run, figures in figures_by_run.items() for name, value in figures.items()}
    return pl.DataFrame([row]).select(formula).item()


@pytest.mark.parametrize(
    ("columns", "negatives"),
    [
        ({}, 2),
        ({"exposure": [1, 1, 1, 9]}, 2),
        ({"weight": [1, 5, 2, 6]}, 8**2 / 40),
        ({"weight": [1, 1, 3, 3], "exposure": [1, 1, 1, 1]}, 8**2 / 20 * 6 / 8),
    ],
)
def test_effective_negatives(columns, negatives):
    assert pooled_figures(fastlift.run(**FOUR, **columns))["effective_negatives"] == approx(negatives)


@pytest.mark.parametrize(("positives", "rows", "enough"), [(50, 100, True), (49, 100, False), (50, 99, False)])
def test_each_class_must_reach_the_least(positives, rows, enough):
    assert in_lineup(_has_each_class(now), now=pooled_figures(result_of(), positives=positives, rows=rows)) == enough


def test_the_error_of_gini_is_twice_that_of_auc_on_the_side_asked():
    figures = pooled_figures(result_of(auc=True), **interval("auc", 0.9, 0.9 - 0.03 * Z, 0.9 + 0.02 * Z))
    assert [figures["gini_error_below"], figures["gini_error_above"]] == approx([0.06, 0.04])


def test_the_error_of_a_targets_gini_is_scaled_as_that_gini_is():
    lorenz = interval("lorenz_gini", 0.2, 0.2 - 0.03 * Z, 0.2 + 0.03 * Z)
    assert pooled_figures(result_of(target="label", auc=True), gini=0.5, **lorenz)["gini_error_below"] == approx(0.075)


def test_the_error_of_ks_is_at_the_noisier_cut():
    perfect = pooled_figures(result_of(), ks=1, ks_gain=1, positives=100, rows=500)
    usual = pooled_figures(result_of(), ks=0.5, ks_gain=0.7, positives=10, rows=20)
    runs = Runs(result_of(), result_of(), result_of())
    assert in_lineup(_ks_error(then, runs), then=perfect, now=usual) == approx(math.sqrt(0.21 / 100 + 0.16 / 400))
    assert in_lineup(_ks_error(now, runs), then=perfect, now=usual) == approx(math.sqrt(0.21 / 10 + 0.16 / 10))


def test_a_targets_ks_is_the_widest_gap_over_the_bins():
    gains = interval("cum_gain", [0.5, 0.85, 0.9, 1], [0.5 - 0.03 * Z, 0.84, 0.89, 1], [0.5 + 0.01 * Z, 0.86, 0.91, 1])
    figures = pooled_figures(edited(result_of(target="label", bins=4), "gains", **gains))
    assert (figures["ks"], figures["widest_gap_error"]) == approx((0.35, 0.02))
    assert [has_ks(result_of(target="label", bins=bins)) for bins in (1, 2)] == [False, True]
