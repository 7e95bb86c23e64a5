"""Trials of checks and trends. Each function is one trial, and yields its scores."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

import fastlift
from scripts.audit.cells import Score, found, wrong
from scripts.audit.designs import World, draw

_DAYS = 10
_WINDOW = 5  # days
_FIRST_DAY = date(2025, 1, 1)
_SCORES = pl.selectors.starts_with("m")
_WITH_LATE_LABELS = ("plain rows", "heavy ties", "repeated customers")
_WITH_TRENDS = ("plain rows", "repeated customers", "skewed target", "campaign")


def checks(random, design):
    if design.outcome == "campaign":
        return
    options = design.options | {"score": design.scores(), "auc": True, "calibration": True}
    baseline = fastlift.run(draw(random, design), **options)
    # A healthy day stays well clear of these, and a broken one does not.
    limits = {"min_lift": 1.2, "min_rows": design.rows // 2}

    healthy = fastlift.check(draw(random, design), baseline=baseline, **limits)
    yield Score("check", "wrong", float(healthy.outcome == "failed"))
    yield from _failed(healthy, {"vanished", *healthy.checks["test"]}, "wrong")

    worse = draw(random, design, World(skill=0.25, rate=1 if design.outcome == "classes" else 2.2))
    result = fastlift.check(worse.filter(pl.col("segment") != 3), baseline=baseline)
    yield Score("check", "found", float(result.outcome == "failed"))
    rate_tests = [] if design.outcome == "classes" else ["base_rate", "calibration"]
    yield from _failed(result, ["lift", "ks", "gini", "vanished", *rate_tests], "found")

    rows = draw(random, design, rows=design.rows // 2)
    is_scored = pl.Series(random.random(rows.height) < 0.5) if not design.is_counted else pl.col("segment") < 2
    inverted = rows.with_columns(pl.when(is_scored).then(_SCORES.min() * _SCORES.min() / _SCORES))
    result = fastlift.check(inverted, baseline=baseline, **limits)
    yield from _failed(result, ["ranking", "missing_scores", "min_rows", "min_lift", "psi"], "found")

    if design.outcome != "target":
        leaked = fastlift.check(draw(random, design, World(skill=2.5)), baseline=baseline)
        yield from _failed(leaked, ["too_good"], "found")


def late_labels(random, design):
    if design.name not in _WITH_LATE_LABELS:
        return
    baseline = fastlift.run(draw(random, design), score=design.scores(), **design.options)
    rows = draw(random, design)
    coin = pl.Series(random.random(rows.height))
    for case, has_label in {"half of the labels": coin < 0.5, "positives first": rows["y"] | (coin < 0.2)}.items():
        result = fastlift.check(rows.with_columns(y=pl.when(has_label).then("y")), baseline=baseline)
        yield Score("check", "wrong", float(result.outcome == "failed"), case)
    has_label = pl.when("y").then(coin < 0.2).otherwise(coin < 0.95)
    result = fastlift.check(rows.with_columns(y=pl.when(has_label).then("y")), baseline=baseline)
    yield Score("check", "found", float(not result.passed), "most positives missing")


def trends(random, design):
    if design.name not in _WITH_TRENDS:
        return
    design = replace(design, rows=design.rows // 2)
    effect = 1.0 if design.outcome == "campaign" else 0.0
    days = [draw(random, design, World(effect=effect)) for _ in range(_DAYS)]
    results = [_run_day(design, rows, number) for number, rows in enumerate(days)]
    findings = fastlift.trend(results).findings
    yield from wrong(findings, "trend")
    for kind in ("repeated_day", "volume"):
        yield Score(kind, "wrong", float(kind in findings["kind"]))

    delivered = [
        *results,
        _run_day(design, days[-1], _DAYS),
        _run_day(design, days[0].head(design.rows // 10), _DAYS + 1),
    ]
    findings = fastlift.trend(delivered).findings
    for kind in ("repeated_day", "volume"):
        yield Score(kind, "found", float(kind in findings["kind"]))

    skills = np.linspace(1, -1 if effect else 0.4, _DAYS)
    decaying = [
        _run_day(design, draw(random, design, World(skill=skill, effect=effect)), day)
        for day, skill in enumerate(skills)
    ]
    yield from found(fastlift.trend(decaying).findings, "trend", "lower")

    if design.outcome == "label":
        has_label = days[-1]["y"] | pl.Series(random.random(days[-1].height) < 0.1)
        last = _run_day(design, days[-1].with_columns(y=pl.when(has_label).then("y")), _DAYS - 1)
        yield from wrong(fastlift.trend([*results[:-1], last]).findings, "trend", "the last day's labels late")
    if design.name == "plain rows":
        days += [draw(random, design) for _ in range(2 * _WINDOW)]
        windows = [pl.concat(days[first : first + _WINDOW]) for first in range(len(days) - _WINDOW)]
        nights = [_run_day(design, rows, number) for number, rows in enumerate(windows)]
        yield from wrong(fastlift.trend(nights).findings, "trend", "a rolling window")


def _run_day(design, rows, number):
    options = design.options | {"by": None, "score": design.scores()}
    return fastlift.run(rows, as_of=_FIRST_DAY + timedelta(number), **options)


def _failed(result, tests, question):
    failed = result.checks.filter(outcome="failed")["test"]
    for test in tests:
        yield Score(f"check: {test}", question, float(test in failed))


TRIALS = (checks, late_labels, trends)
