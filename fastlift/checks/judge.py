"""The tests of a check, as the rows of `checks.parquet`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.checks.significance import drift_z, lift_drop_z, p_values, share_rise_z
from fastlift.errors import FastliftError
from fastlift.options import finite_number
from fastlift.ranking.census import Census
from fastlift.ranking.tally import POOLED
from fastlift.results.baseline import Baseline, match_segments
from fastlift.results.result import Result
from fastlift.tables.frames import free_name

FALSE_ALARM_RATE = 0.05  # over all the tests of one check
LEAST_POSITIVES = 50
LEAST_ROWS, LEAST_ROWS_PER_BAND = 50, 5
MISSING_SCORES_JUMP = 0.05
_VALUES = ("baseline", "current", "limit", "current_low", "current_high", "p_value")


@dataclass(frozen=True)
class Limits:
    max_drop: float
    max_psi: float
    min_lift: float | None

    @classmethod
    def parse(cls, max_drop: object, max_psi: object, min_lift: object) -> Self:
        floor = None if min_lift is None else finite_number(min_lift, "--min-lift")
        limits = cls(finite_number(max_drop, "--max-drop"), finite_number(max_psi, "--max-psi"), floor)
        if not 0 <= limits.max_drop <= 1:
            raise FastliftError(f"--max-drop takes a share of the lift, such as 10% or 0.1, not {max_drop}")
        if min(limits.max_psi, floor or 0) < 0:
            raise FastliftError("--max-psi and --min-lift cannot be negative")
        return limits


def judge(today: Result, drift: Result, census: Census, baseline: Baseline, limits: Limits) -> pl.DataFrame:
    groups = baseline.match_groups(census)
    vanished = np.setdiff1d(np.arange(baseline.result.groups), groups)
    tests = []
    for model, place in enumerate(baseline.match_models(census)):
        now, then = (_Run(today, model, np.arange(today.groups)), _Run(baseline.result, place, np.maximum(groups, 0)))
        scored = _Run(
            drift, model, match_segments(today.segments, drift.segments) if drift is not today else now.groups
        )
        own = [*_lift_tests(now, then, groups < 0, limits), _drift_test(scored, then, groups < 0, limits)]
        own += _pooled_tests(now, then)
        gone = _Run(baseline.result, place, vanished)
        own.append(_test("lift", np.arange(len(vanished)) + today.groups, "vanished", baseline=gone["lift_at"]))
        tests.append(pl.concat(own).sort("group", maintain_order=True).with_columns(model=pl.lit(now.name)))
    return _with_segments(_decide(pl.concat(tests)), today, baseline.result.segments[vanished - 1])


@dataclass
class _Run:
    """One model of one run, with its groups in the order of today's."""

    result: Result
    model: int
    groups: Array

    @property
    def name(self) -> str:
        return self.result.record.models[self.model].name

    def __getitem__(self, column: str) -> Array:
        return np.asarray(self.result.by_group(self.result.summary, column, self.model)[self.groups, 0])

    def bins(self, column: str) -> Array:
        return np.asarray(self.result.by_group(self.result.gains, column, self.model)[self.groups])

    def effective(self, column: str) -> Array:
        is_weighted = self.result.has_column(f"effective_{column}")
        return np.asarray(self[f"effective_{column}" if is_weighted else column] * (1 + 1e-9))

    @property
    def is_broken(self) -> bool:
        highest, lowest = np.nanmax(self.bins("score_max")[POOLED]), np.nanmin(self.bins("score_min")[POOLED])
        return bool(highest == lowest or self["status"][POOLED] == "inverted")


def _lift_tests(now: _Run, then: _Run, is_new: Array, limits: Limits) -> Iterator[pl.DataFrame]:
    lift, earlier = now["lift_at"], np.where(is_new, np.nan, then["lift_at"])
    shown = {"current": lift, "current_low": now["lift_at_low"], "current_high": now["lift_at_high"]}
    is_small = ~(now.effective("positives") >= LEAST_POSITIVES) | np.isnan(lift)
    skipped = np.select([now["status"] == "no_labels", is_small], ["no_labels", "too_small"], "")
    was_small = (skipped == "") & ((then.effective("positives") < LEAST_POSITIVES) | np.isnan(earlier))
    limit = earlier * (1 - limits.max_drop)
    yield _test(
        "lift",
        now.groups,
        np.select([is_new, was_small], ["new_segment", "too_small"], skipped),
        is_past=lift < limit - 1e-9,
        p_value=p_values(lift_drop_z(earlier, then["lift_at_low"], lift, now["lift_at_high"])),
        baseline=earlier,
        limit=limit,
        **shown,
    )
    if (floor := limits.min_lift) is not None:
        p_value = p_values(lift_drop_z(floor, floor, lift, now["lift_at_high"]))
        p_value[POOLED] = np.nan  # the pooled floor is absolute
        is_past = lift < floor - 1e-9
        yield _test("min_lift", now.groups, skipped, is_past, p_value=p_value, baseline=earlier, limit=floor, **shown)


def _drift_test(now: _Run, then: _Run, is_new: Array, limits: Limits) -> pl.DataFrame:
    expected, shares = now.bins("baseline_share"), np.diff(now.bins("depth"), prepend=0)
    rows = then.effective("rows"), now.effective("rows")
    is_small = np.minimum(*rows) < np.maximum(LEAST_ROWS, LEAST_ROWS_PER_BAND * (expected > 0).sum(axis=1))
    return _test(
        "psi",
        np.arange(len(is_new)),
        np.select([is_new, is_small], ["new_segment", "too_small"], ""),
        is_past=now["psi"] > limits.max_psi,
        p_value=p_values(drift_z(expected, rows[0], shares, rows[1])),
        baseline=np.where(is_new, np.nan, 0),
        current=now["psi"],
        limit=limits.max_psi,
    )


def _pooled_tests(now: _Run, then: _Run) -> Iterator[pl.DataFrame]:
    pooled = np.array([POOLED])
    yield _test("ranking", pooled, "", is_past=now.is_broken and not then.is_broken)
    if now.model == 0:  # a row without one score is left out of every model
        before, after = then.result.record.rows, now.result.record.rows
        earlier, share = (rows["without_score"] / rows["counted"] for rows in (before, after))
        limit = earlier + MISSING_SCORES_JUMP
        p_value = p_values(share_rise_z(earlier, before["counted"], share, after["counted"]))
        yield _test(
            "missing_scores", pooled, "", share > limit, p_value=p_value, baseline=earlier, current=share, limit=limit
        )


def _test(name: str, groups: Array, skipped: Any, is_past: Any = False, **values: Any) -> pl.DataFrame:
    """`skipped` says why a group cannot be judged, or is empty."""
    columns = {"group": groups, "skipped": skipped, "is_past": is_past}
    columns |= {column: np.asarray(values.get(column, np.nan), dtype=float) for column in _VALUES}
    series = {column: np.broadcast_to(value, groups.shape) for column, value in columns.items()}
    return pl.DataFrame(series, schema_overrides={"skipped": pl.String}, nan_to_null=True).with_columns(
        test=pl.lit(name)
    )


def _decide(tests: pl.DataFrame) -> pl.DataFrame:
    """Bonferroni's correction: the tests share the false-alarm rate equally."""
    is_judged, p_value = pl.col("skipped") == "", pl.col("p_value")
    tests = tests.with_columns(p_value=pl.when(is_judged).then(p_value))
    is_real = (p_value * p_value.count() < FALSE_ALARM_RATE).fill_null(True)
    verdict = pl.when(pl.col("is_past") & is_real).then(pl.lit("failed")).otherwise(pl.lit("passed"))
    return tests.with_columns(outcome=pl.when(is_judged).then(verdict).otherwise("skipped"))


def _with_segments(tests: pl.DataFrame, today: Result, vanished: pl.DataFrame) -> pl.DataFrame:
    own = ["test", *_VALUES, "outcome"]
    table = tests.select(
        "model", scope=pl.when(pl.col("group") == POOLED).then(pl.lit("overall")).otherwise(pl.lit("segment"))
    )
    for keys, gone in zip(today.segments, vanished, strict=False):
        if len(gone) and gone.dtype != keys.dtype:
            keys, gone = keys.cast(pl.String), gone.cast(pl.String)
        keys = pl.concat([keys.clear(1), keys, *([gone] if len(gone) else [])])
        table = table.hstack([keys.gather(tests["group"]).alias(free_name(keys.name, [*table.columns, *own]))])
    return table.hstack(tests.select(own))
