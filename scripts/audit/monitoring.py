"""Trials of checks and trends. Each function is one trial, and yields its scores."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

import fastlift
from scripts.audit.cells import Score, found, wrong
from scripts.audit.designs import SEGMENTS, World, draw

_DAYS = 10
_RARE_SEGMENTS = 20
_UNSCORED_SHARE = 0.2
_QUIET_CUSTOMERS = 80
_WINDOW = 5  # days
_FIRST_DAY = date(2025, 1, 1)
_SCORES = pl.selectors.starts_with("m")
_WITH_INCOMPLETE_DAYS = ("plain rows", "heavy ties", "repeated customers")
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
    can_fail = set(healthy.checks["test"]) - {"missing_scores"}  # no score is missing here, as some are in `small_gaps`
    yield from _failed(healthy, can_fail, "wrong")

    # Each fault comes alone, so that no test is credited with what another fault set off.
    weaker = fastlift.check(draw(random, design, World(skill=0.25)), baseline=baseline)
    yield Score("check", "found", float(weaker.outcome == "failed"))
    yield from _failed(weaker, ["lift", "ks", "gini"], "found")

    if design.outcome != "classes":
        busier = fastlift.check(draw(random, design, World(rate=2.2)), baseline=baseline)
        yield from _failed(busier, ["base_rate", "calibration"], "found")

    rows = draw(random, design, rows=design.rows // 2)
    is_scored = pl.Series(random.random(rows.height) < 0.5) if not design.is_counted else pl.col("segment") < 2
    inverted = rows.with_columns(pl.when(is_scored).then(_SCORES.min() * _SCORES.min() / _SCORES))
    result = fastlift.check(inverted, baseline=baseline, **limits)
    yield from _failed(result, ["ranking", "missing_scores", "min_rows", "min_lift", "psi"], "found")

    if design.outcome != "target":
        leaked = fastlift.check(draw(random, design, World(skill=2.5)), baseline=baseline)
        yield from _failed(leaked, ["too_good"], "found")


def small_gaps(random, design):
    """Rare segments come and go, and on a quiet day the share of missing scores varies by chance."""
    if design.name not in _WITH_INCOMPLETE_DAYS:
        return
    baseline = fastlift.run(_with_gaps(random, design), score=design.scores(), **design.options)
    today = _with_gaps(random, design)
    yield from _failed(fastlift.check(today, baseline=baseline), ["vanished"], "wrong", "rare segments")
    yield from _failed(fastlift.check(today.filter(pl.col("segment") != 3), baseline=baseline), ["vanished"], "found")
    quiet_day = fastlift.check(today.head(_QUIET_CUSTOMERS * design.repeats), baseline=baseline)
    yield Score("check", "wrong", float(quiet_day.outcome == "failed"), "a quiet day")
    yield from _failed(quiet_day, ["missing_scores", "psi"], "wrong", "a quiet day")


def _with_gaps(random, design):
    """Some customers have no score, and each rare segment has two customers on average."""
    customers = design.rows // design.repeats
    customer = np.arange(customers).repeat(design.repeats)
    is_scored = pl.Series(random.random(customers)[customer] >= _UNSCORED_SHARE)
    household = pl.Series(random.integers(customers // 2, size=customers)[customer])  # the first few are segments
    segment = pl.when(household < _RARE_SEGMENTS).then(SEGMENTS + household).otherwise("segment")
    return draw(random, design).with_columns(pl.when(is_scored).then(_SCORES), segment=segment)


def late_labels(random, design):
    if design.name not in _WITH_INCOMPLETE_DAYS:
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
    effect = _effect(design)
    days = [draw(random, design, World(effect=effect)) for _ in range(_DAYS)]
    results = [_run_day(design, rows, number) for number, rows in enumerate(days)]
    findings = fastlift.trend(results).findings
    yield from wrong(findings, "trend")
    yield Score("repeated_day", "wrong", float("repeated_day" in findings["kind"]))

    delivered = [
        *results,
        _run_day(design, days[-1], _DAYS),
        _run_day(design, days[0].head(design.rows // 10), _DAYS + 1),
    ]
    findings = fastlift.trend(delivered).findings
    for kind in ("repeated_day", "volume"):
        yield Score(kind, "found", float(kind in findings["kind"]))

    skills = np.linspace(1, _poor_skill(design), _DAYS)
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


def uneven_days(random, design):
    """The days differ in size, as real ones do. Then a better model takes over, and one day is far too large."""
    if design.name not in _WITH_TRENDS:
        return
    effect = _effect(design)

    def run_day(number, size=1.0, skill=1.0):
        customers = int(design.rows / design.repeats / 2 * size * random.lognormal(0, 0.15))
        rows = draw(random, design, World(skill=skill, effect=effect), rows=customers * design.repeats)
        return _run_day(design, rows, number)

    results = [run_day(number, skill=_poor_skill(design)) for number in range(_DAYS)]
    findings = fastlift.trend(results).findings
    yield from wrong(findings, "trend", "uneven days")
    yield Score("volume", "wrong", float("volume" in findings["kind"]), "uneven days")

    findings = fastlift.trend([*results, run_day(_DAYS), run_day(_DAYS + 1, size=4)]).findings
    yield from found(findings, "trend", "higher", "a step up")
    yield Score("volume", "found", float(findings.filter(kind="volume", verdict="higher").height > 0), "a large day")


def _effect(design):
    return 1.0 if design.outcome == "campaign" else 0.0


def _poor_skill(design):
    """It is plainly worse than a good model's. Uplift is noisier than lift, so a campaign's model is reversed."""
    return -1 if design.outcome == "campaign" else 0.4


def _run_day(design, rows, number):
    options = design.options | {"by": None, "score": design.scores()}
    return fastlift.run(rows, as_of=_FIRST_DAY + timedelta(number), **options)


def _failed(result, tests, question, case=""):
    failed = result.checks.filter(outcome="failed")["test"]
    for test in tests:
        yield Score(f"check: {test}", question, float(test in failed), case)


TRIALS = (checks, small_gaps, late_labels, trends, uneven_days)
