"""The tests of a check, as the rows of `checks.parquet`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array, ratio
from fastlift.checks.arrival import Arrival
from fastlift.checks.conclusion import LEAST_OF_A_CLASS
from fastlift.checks.sample import Sample, sample_of
from fastlift.checks.significance import drift_z, drop_z, rate_change_z, share_rise_z
from fastlift.measures.statistics import FALSE_ALARM_RATE, upper_tail
from fastlift.options import CheckLimits
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.tables.baseline import Baseline
from fastlift.tables.columns import CHECK_COLUMNS
from fastlift.tables.run import Run, check_key_names

_LEAST_ROWS, _LEAST_ROWS_PER_BAND = 50, 5
_LEAST_VANISHED_ROWS = 20
_MISSING_SCORES_JUMP = 0.05
_VALUES = [column.name for column in CHECK_COLUMNS if column.format != "text"]
_ONLY_POOLED = np.array([POOLED])


def judge(today: Run, scored: Run | None, groups: Groups, baseline: Baseline, limits: CheckLimits) -> pl.DataFrame:
    """`scored` has every scored row, labelled or not. Without it, drift cannot be judged."""
    matched, own = baseline.match_groups(groups), np.arange(today.groups)
    absent = np.setdiff1d(np.arange(baseline.run.groups), matched)
    where = groups.plan.where
    is_narrowed = bool(where and {key.column for key in groups.plan.keys} & set(where.columns))
    tests = []
    for series, place in enumerate(baseline.match_series(groups.plan.scores)):
        now, then = sample_of(today, series, own), sample_of(baseline.run, place, np.maximum(matched, POOLED))
        everyone = sample_of(scored or today, series, own)
        case = _Case(now, then, everyone, matched < 0, Arrival.of(now, everyone, then), limits)
        gone = sample_of(baseline.run, place, absent)
        found = [*case.ranking_tests(), *case.base_rate_test(), case.drift_test(is_possible=scored is not None)]
        found.append(case.broken_test())
        found.append(_test("lift", np.arange(len(absent)) + today.groups, "vanished", baseline=gone["lift_at"]))
        if series == 0:  # a row without one score is left out of every model
            found += [*case.volume_tests(), *([] if is_narrowed else [case.vanished_test(gone)])]
        names = today.record.series[series]
        labels = {"model": pl.lit(names.name), "class": pl.lit(names.class_name, pl.String)}
        tests.append(pl.concat(found).sort("group", maintain_order=True).with_columns(**labels))
    return _with_keys(_decide(pl.concat(tests)), today, baseline.run.segments[absent - 1] if len(absent) else None)


@dataclass(frozen=True)
class _Case:
    now: Sample
    then: Sample
    scored: Sample
    is_new: Array
    arrival: Arrival
    limits: CheckLimits

    def ranking_tests(self) -> Iterator[pl.DataFrame]:
        now, then = self.now, self.then
        interval = {"current_low": now["lift_at_low"], "current_high": now["lift_at_high"]}
        lift_error = now.error("lift_at", "high")
        yield self._drop_test("lift", "lift_at", then.error("lift_at", "low"), lift_error, **interval)
        if (floor := self.limits.min_lift) is not None:
            lift, p_value = now["lift_at"], upper_tail(drop_z(floor, 0, now["lift_at"], lift_error))
            p_value[POOLED] = np.nan  # the pooled floor is absolute
            skipped = _first(self.arrival.obstacle(needs_all=True), self._too_small(now, "lift_at"))
            values = {"baseline": self._earlier("lift_at"), "current": lift, "limit": floor, **interval}
            yield _test("min_lift", now.groups, skipped, lift < floor - 1e-9, p_value=p_value, **values)
        if then.has_ks:
            yield self._drop_test("ks", "ks", then.ks_error(now), now.ks_error(then))
        if then.run.has_column("gini"):
            error = now.gini_error("high") if self.arrival.has_labels else np.full(len(now.groups), np.nan)
            yield self._drop_test("gini", "gini", then.gini_error("low"), error)

    def broken_test(self) -> pl.DataFrame:
        """A constant or plainly inverted score shows even in few rows. That it is neither takes more."""
        is_broken, cause = self.now.is_broken and not self.then.is_broken, "no_labels"
        if self.arrival.has_labels:
            cause = "" if self.now.has_each_class(LEAST_OF_A_CLASS)[POOLED] else "too_small"
        return _test("ranking", _ONLY_POOLED, "" if is_broken else cause, is_broken)

    def base_rate_test(self) -> Iterator[pl.DataFrame]:
        now, then, factor = self.now, self.then, self.limits.rate_factor
        rate, earlier = now["base_rate"], self._earlier("base_rate")
        rows = then.effective("rows"), now.effective("rows")
        dispersions = [
            ratio(np.abs(own["base_rate"]) * n, own.effective("positives"))
            for own, n in zip((then, now), rows, strict=True)
        ]
        # Today may have no positives at all: what counts is how many the baseline predicts.
        predicted = then.effective("positives") * ratio(rows[1], rows[0])
        most = np.fmax(predicted, now.effective("positives"))
        is_small = (
            ~(np.minimum(then.effective("positives"), most) >= LEAST_OF_A_CLASS) | ~(earlier > 0) | np.isnan(rate)
        )
        obstacle = self.arrival.obstacle(needs_all=True)
        if self.scored.run is not now.run and now.has_classes and not now.run.record.options.exposure:
            # The positives so far may already be too many for all the scored rows. No late label can undo that.
            least = ratio(now["positives"], self.scored["rows"])
            is_settled = (obstacle == "labels_pending") & (least > earlier * factor)
            rate, obstacle = np.where(is_settled, least, rate), np.where(is_settled, "", obstacle)
        skipped = _first(
            self._unless_new(),
            obstacle,
            np.where(self.arrival.has_more, "labels_pending", ""),
            np.where(is_small, "too_small", ""),
        )
        limit = np.where(rate > earlier, earlier * factor, earlier / factor)
        p_value = 2 * upper_tail(rate_change_z(earlier, rows[0], rate, rows[1], np.fmax.reduce(dispersions)))
        is_past = (rate > earlier * factor * (1 + 1e-9)) | (rate < earlier / factor * (1 - 1e-9))
        test = _test(
            "base_rate", now.groups, skipped, is_past, p_value=p_value, baseline=earlier, current=rate, limit=limit
        )
        # --base-rate sets the pooled rate, so testing it would say nothing.
        is_set = now.run.record.options.base_rate and self.limits.max_rate_change is None
        yield test.filter(pl.col("group") != POOLED) if is_set else test

    def drift_test(self, *, is_possible: bool) -> pl.DataFrame:
        now = self.scored
        expected, shares = now.bins("baseline_share"), np.diff(now.bins("depth"), prepend=0)
        rows = self.then.effective("rows"), now.effective("rows")
        is_small = np.minimum(*rows) < np.maximum(_LEAST_ROWS, _LEAST_ROWS_PER_BAND * (expected > 0).sum(axis=1))
        return _test(
            "psi",
            now.groups,
            _first(self._unless_new(), np.where(is_possible, "", "no_labels"), np.where(is_small, "too_small", "")),
            now["psi"] > self.limits.max_psi,
            p_value=upper_tail(drift_z(expected, rows[0], shares, rows[1])),
            baseline=np.where(self.is_new, np.nan, 0),
            current=now["psi"],
            limit=self.limits.max_psi,
        )

    def volume_tests(self) -> Iterator[pl.DataFrame]:
        before, after = self.then.run.record.rows, self.now.run.record.rows
        earlier, share = (rows["without_score"] / rows["counted"] for rows in (before, after))
        values = {"baseline": earlier, "current": share, "limit": earlier + _MISSING_SCORES_JUMP}
        p_value = upper_tail(share_rise_z(earlier, before["counted"], share, after["counted"]))
        yield _test("missing_scores", _ONLY_POOLED, "", share > values["limit"], p_value=p_value, **values)
        if (least := self.limits.min_rows) is not None:
            had, has = (rows["counted"] - rows["without_score"] for rows in (before, after))
            yield _test("min_rows", _ONLY_POOLED, "", has < least, baseline=had, current=has, limit=least)

    def vanished_test(self, absent: Sample) -> pl.DataFrame:
        """Of the baseline's segments that today lacks, and of those whose rows all lack a score."""
        has_all_rows = self.scored.run is not self.now.run or not self.arrival.is_pending[POOLED]
        empty = np.flatnonzero((self.scored["rows"] == 0) & ~self.is_new & has_all_rows)
        groups = np.concatenate([empty, np.arange(len(absent.groups)) + len(self.is_new)])
        had = np.concatenate([self.then.effective("rows")[empty], absent.effective("rows")])
        growth = self.scored.effective("rows")[POOLED] / self.then.effective("rows")[POOLED]
        expected = had * growth
        skipped = np.where(expected >= _LEAST_VANISHED_ROWS, "", "too_small")
        p_value = (1 + growth) ** -had  # that every one of its rows fell in the baseline
        return _test("vanished", groups, skipped, True, p_value=p_value, baseline=expected, current=0).filter(had > 0)

    def _drop_test(self, name: str, column: str, then_error: Array, now_error: Array, **shown: Array) -> pl.DataFrame:
        earlier = self._earlier(column)
        current = self.now[column] if self.arrival.has_labels else np.full(len(earlier), np.nan)
        obstacle = self.arrival.obstacle(needs_all=name == "lift" or not self.now.has_classes)
        too_small = [self._too_small(own, column) for own in ((self.now, self.then) if self.arrival.has_labels else ())]
        limit = earlier - np.abs(earlier) * self.limits.max_drop
        return _test(
            name,
            self.now.groups,
            _first(self._unless_new(), obstacle, *too_small),
            current < limit - 1e-9,
            p_value=upper_tail(drop_z(earlier, then_error, current, now_error)),
            baseline=earlier,
            current=current,
            limit=limit,
            **shown,
        )

    def _earlier(self, column: str) -> Array:
        return np.where(self.is_new, np.nan, self.then[column])

    def _unless_new(self) -> Array:
        return np.where(self.is_new, "new_segment", "")

    @staticmethod
    def _too_small(sample: Sample, column: str) -> Array:
        return np.where(sample.has_each_class(LEAST_OF_A_CLASS) & ~np.isnan(sample[column]), "", "too_small")


def _first(*causes: Array) -> Array:
    own = np.broadcast_arrays(*causes)
    return np.select([cause != "" for cause in own], own, "")


def _test(name: str, groups: Array, skipped: Any, is_past: Any = False, **values: Any) -> pl.DataFrame:
    """`skipped` says why a group cannot be judged, or is empty."""
    columns = {column: np.asarray(values.get(column, np.nan), dtype=float) for column in _VALUES}
    columns |= {"group": groups, "is_past": is_past}
    series = {column: np.broadcast_to(value, groups.shape) for column, value in columns.items()}
    texts = {"skipped": np.broadcast_to(skipped, groups.shape).tolist(), "test": [name] * len(groups)}
    return pl.DataFrame(series | texts, schema_overrides=dict.fromkeys(texts, pl.String), nan_to_null=True)


def _decide(tests: pl.DataFrame) -> pl.DataFrame:
    """Bonferroni's correction. The pooled tests share half of the false-alarm rate, and the segments' the rest."""
    is_judged, p_value, is_pooled = pl.col("skipped") == "", pl.col("p_value"), pl.col("group") == POOLED
    tests = tests.with_columns(p_value=pl.when(is_judged).then(p_value))
    halves = is_pooled.filter(p_value.is_not_null()).n_unique()
    is_real = (p_value * p_value.count().over(is_pooled) * halves < FALSE_ALARM_RATE).fill_null(True)
    verdict = pl.when(pl.col("is_past") & is_real).then(pl.lit("failed")).otherwise(pl.lit("passed"))
    return tests.with_columns(outcome=pl.when(is_judged).then(verdict).otherwise("skipped"))


def _with_keys(tests: pl.DataFrame, today: Run, absent: pl.DataFrame | None) -> pl.DataFrame:
    scope = pl.when(pl.col("group") == POOLED).then(pl.lit("overall")).otherwise(pl.lit("segment"))
    table = tests.select(*today.record.outcome.series_keys, scope=scope)
    for place, (name, keys) in enumerate(zip(check_key_names(today.segments.columns), today.segments, strict=True)):
        gone = keys.clear() if absent is None else absent.get_column(keys.name, default=absent.to_series(place))
        if gone.dtype != keys.dtype:
            keys, gone = keys.cast(pl.String), gone.cast(pl.String)
        table = table.hstack([pl.concat([keys.clear(1), keys, gone]).gather(tests["group"]).alias(name)])
    return table.hstack(tests.select(column.name for column in CHECK_COLUMNS))
