"""Trials of the verdicts on a label, a target or classes. Each function is one trial, and yields its scores."""

from dataclasses import replace

import polars as pl

import fastlift
from scripts.audit import intervals
from scripts.audit.cells import Score, found, wrong
from scripts.audit.designs import SEGMENTS, World, draw
from scripts.audit.intervals import truth_of

USELESS = World(skill=0)
WEAK = World(skill=0.15)
GOOD = World()
UNLIKE = World(rival_skill=0.3, weak_segment=0, weak_class=0.4, busy_segment=2)
_VALUE = 100.0


def _run(random, design, world, models=1, **options):
    options |= design.options | {"score": design.scores(models)}
    return fastlift.run(draw(random, design, world, models), **options), options


def _prices(design):
    """Acting on a row at random then earns nothing, so a useless model earns nothing at any cut."""
    if design.outcome == "classes":
        return {}
    mean_exposure = 0.75 * (SEGMENTS - 11 / 12) / SEGMENTS if design.has_exposure else 1
    return {"value": _VALUE, "cost": _VALUE * design.rate * mean_exposure}


def useless_model(random, design):
    result, options = _run(random, design, USELESS, **_prices(design))
    if _prices(design):
        yield from truth_of(design, USELESS, options).forecast_covered(result, "a useless model")
    yield from wrong(result.findings, "profit")
    yield from wrong(result.findings, "capture")
    yield from wrong(result.findings, "bin_order")


def useless_capacity(random, design):
    if design.has_exposure:
        return
    result, _ = _run(random, design, USELESS, models=2, at=f"{_capacity(design)}rows", **_prices(design))
    for kind in ("capture", "profit", "best_model"):
        yield from wrong(result.findings, kind, "capacity")


def good_capacity(random, design):
    if design.has_exposure or design.outcome == "classes":
        return
    result, options = _run(random, design, GOOD, at=f"{_capacity(design)}rows", **_prices(design))
    for kind in ("capture", "profit"):
        yield from found(result.findings, kind, "higher", "capacity")
    scaled_capacity = round(_capacity(design) * intervals.POPULATION_ROWS / design.rows)
    truth = truth_of(design, GOOD, options | {"at": f"{scaled_capacity}rows"})
    true_lift = truth.result.findings.filter(kind="capture", model="m0")["estimate"].item()
    capture = result.findings.filter(kind="capture", model="m0").row(0, named=True)
    yield Score("lift_at", "covers", float(capture["low"] <= true_lift <= capture["high"]), "capacity")


def weak_model(random, design):
    """Its best cut owes much to noise, so the forecast matters most here."""
    if _prices(design):
        result, options = _run(random, design, WEAK, **_prices(design))
        yield from truth_of(design, WEAK, options).forecast_covered(result, "a weak model")


def inverted_model(random, design):
    result, _ = _run(random, design, World(skill=-1), at="30%", **_prices(design))
    for kind in ("capture", "profit"):
        yield from found(result.findings, kind, "lower", "an inverted model")


def good_model(random, design):
    result, options = _run(random, design, GOOD, calibration=True, **_prices(design))
    findings = result.findings
    for kind in ("segment_ranking", "segment_rate", "class_ranking", "calibration", "calibration_range"):
        yield from wrong(findings, kind)
    yield from found(findings, "capture", "higher")
    yield from found(findings, "profit", "higher")
    yield from truth_of(design, GOOD, options).covered(result)


def equal_models(random, design):
    result, _ = _run(random, design, GOOD, models=2)
    yield from _best_model_claimed(result, "by lift")
    yield from wrong(result.findings, "segment_ranking", "two models")

    result, options = _run(random, design, GOOD, models=2, auc=True)
    yield from _best_model_claimed(result, "by area")
    yield from wrong(result.findings, "segment_ranking", "by area")
    yield from wrong(result.findings, "class_ranking", "by area")
    is_new = ("auc", "lorenz_gini", "auc_diff", "lorenz_gini_diff", "lift_diff")
    yield from (score for score in truth_of(design, GOOD, options).covered(result) if score.kind in is_new)

    if _prices(design):
        result, _ = _run(random, design, GOOD, models=2, **_prices(design))
        yield from _best_model_claimed(result, "by profit")
        difference = result.comparisons.row(0, named=True)
        yield Score(
            "profit_diff", "covers", float(difference["profit_diff_low"] <= 0 <= difference["profit_diff_high"])
        )


def noisy_copy(random, design):
    """Noise that only breaks the ties adds nothing."""
    if not design.has_grades or design.is_counted:
        return
    rows = draw(random, design)
    rows = rows.with_columns(copy=rows["m0"] + 1e-6 * random.random(rows.height))
    # The cut lies just short of the second grade's end, so that keeping the grade whole moves it a little.
    top_two = (rows["m0"] >= rows["m0"].unique().top_k(2).min()).mean()
    yield from _best_model_claimed(
        fastlift.run(rows, score=["m0", "copy"], at=0.93 * top_two, ties="keep", **design.options), "noisy copy"
    )


def real_differences(random, design):
    if design.name == "mostly-zero target":  # with fewer rows, a segment's lift is uncertain by a third
        design = replace(design, rows=6 * design.rows)
    result, _ = _run(random, design, UNLIKE, models=2, **_prices(design))
    findings = result.findings
    yield from found(findings, "best_model", "higher", model=design.scores()[0])
    yield from found(findings, "segment_ranking", "lower", model=design.scores()[0], segment="1")
    yield from found(findings, "segment_rate", "higher", segment="2")
    yield from found(findings, "class_ranking", "lower", model=design.scores()[0], **{"class": "1"})


def one_outlier(random, design):
    """It must not make outliers of the other segments."""
    result, _ = _run(random, design, World(weak_segment=0))
    yield from wrong(result.findings.filter(pl.col("segment") != "1"), "segment_ranking", "beside a weak segment")
    result, _ = _run(random, design, World(busy_segment=2))
    yield from wrong(result.findings.filter(pl.col("segment") != "2"), "segment_rate", "beside a busy segment")


def broken_model(random, design):
    """The best few scores have been turned into the worst, and all are too low."""
    rows = draw(random, design, World(prediction=0.6))
    scores = pl.selectors.starts_with("m0")
    is_top = scores >= scores.max() if design.has_grades else scores > scores.quantile(0.93)
    rows = rows.with_columns(pl.when(is_top).then(scores.min() * scores / scores.max() / 2).otherwise(scores))
    findings = fastlift.run(rows, score=design.scores(), calibration=True, **design.options).findings
    first = design.scores()[0]
    yield from found(findings, "calibration", "higher", model=first)
    yield from found(findings, "calibration", "higher", "in a segment", model=first, segment="3")
    yield from found(findings, "calibration_range", "higher", model=first)
    yield from found(findings, "bin_order", "higher", model=first)


def slightly_off(random, design):
    """With little noise, even a prediction that is 7% too high is plainly wrong."""
    if design.name == "precise target":
        result, _ = _run(random, design, World(prediction=1.07), calibration=True)
        yield from found(result.findings, "calibration", "lower", "7% too high")


def _capacity(design):
    weight_per_row = 0.83 * design.negative_weight if design.negative_weight > 1 else 1
    return round(design.rows * weight_per_row / SEGMENTS / 10)


def _best_model_claimed(result, case):
    """A model may be crowned, or be said to win at the cut or in a segment."""
    finding = result.findings.filter(kind="best_model").row(0, named=True)
    yield Score("best_model", "wrong", float(finding["verdict"] == "higher" or "But " in finding["text"]), case)


TRIALS = (
    useless_model,
    useless_capacity,
    good_capacity,
    weak_model,
    inverted_model,
    good_model,
    equal_models,
    noisy_copy,
    real_differences,
    one_outlier,
    broken_model,
    slightly_off,
)
