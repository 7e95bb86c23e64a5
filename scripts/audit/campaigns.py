"""Trials of the verdicts on a campaign. Each function is one trial, and yields its scores."""

import polars as pl

import fastlift
from scripts.audit.cells import Score, found, wrong
from scripts.audit.designs import SEGMENTS, World, draw
from scripts.audit.intervals import truth_of

NO_EFFECT = World()
_VALUE = 100.0


def _run(random, design, world, models=1, **options):
    options |= design.options | {"score": design.scores(models)}
    return fastlift.run(draw(random, design, world, models), **options), options


def _effect(design):
    """An effect that is plain in this design, as a share of its rate."""
    return 6.0 if design.spread else 1.0


def _prices(design):
    """Treating a row at random then earns nothing."""
    return {"value": _VALUE, "cost": _VALUE * design.rate * _effect(design)}


def _is_confounded(design):
    return len(set(design.control_shares)) > 1 and not design.has_propensity


def no_effect(random, design):
    result, options = _run(random, design, NO_EFFECT, value=_VALUE, cost=0)
    for kind in ("effect", "targeting", "segment_ranking"):
        yield from wrong(result.findings, kind)
    yield from wrong(result.findings, "profit")
    is_refused = float(result.summary["status"][0] == "not_randomized")
    yield Score("not_randomized", "found" if _is_confounded(design) else "wrong", is_refused)
    for score in truth_of(design, NO_EFFECT, options).covered(result):
        yield score._replace(case="no effect")


def no_effect_in_queues(random, design):
    result, _ = _run(random, design, NO_EFFECT, at=f"{design.rows // SEGMENTS // 5}rows")
    yield from wrong(result.findings, "effect", "capacity")


def harm(random, design):
    """With the arms swapped, a treatment that helps becomes one that harms."""
    if _is_confounded(design):
        return
    rows = draw(random, design, World(effect=_effect(design)))
    rows = rows.with_columns(treated=~pl.col("treated"), propensity=1 - pl.col("propensity"))
    findings = fastlift.run(rows, score=design.scores(), at="30%", **design.options).findings
    yield from found(findings, "effect", "lower", "harm")


def even_effect(random, design):
    """The treatment works, but alike for everyone."""
    result, _ = _run(random, design, World(effect=_effect(design), skill=0), models=2, **_prices(design))
    for kind in ("targeting", "segment_ranking", "best_model"):
        yield from wrong(result.findings, kind, "an even effect")
    yield from wrong(result.findings, "profit", "an even effect")


def good_models(random, design):
    world = World(effect=_effect(design))
    result, options = _run(random, design, world, **_prices(design))
    yield from truth_of(design, world, options).covered(result)
    if not _is_confounded(design):
        for kind in ("effect", "targeting", "profit"):
            yield from found(result.findings, kind, "higher")

    result, options = _run(random, design, world, models=2, auc=True)
    yield from wrong(result.findings, "best_model", "by area")
    is_new = ("qini", "qini_diff", "uplift_diff")
    yield from (score for score in truth_of(design, world, options).covered(result) if score.kind in is_new)


def real_differences(random, design):
    world = World(effect=2 * _effect(design), rival_skill=0, weak_segment=-1)
    result, _ = _run(random, design, world, models=2, at="30%")
    yield from found(result.findings, "segment_ranking", "lower", model="m0", segment="1")
    if not _is_confounded(design):
        yield from found(result.findings, "best_model", "higher", model="m0")


TRIALS = (no_effect, no_effect_in_queues, harm, even_effect, good_models, real_differences)
