"""Days in a history whose rows look wrongly delivered: the same as an earlier day's, or far more or fewer."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar

import numpy as np
import polars as pl

from fastlift.findings.finding import Estimate, Verdict
from fastlift.findings.timeline import Timeline
from fastlift.measures.distributions import critical_z

_UNUSUAL_FACTOR = 2
_LEAST_DAYS = 3  # to know what is usual
# Two different sets of rows will hardly agree in all of these, as long as several of them vary.
_FINGERPRINT = ("rows", "score_at", "base_rate", "lift_at", "ks", "ks_score", "psi", "uplift", "uplift_at")
_SAME_DIGITS = 9


@dataclass(frozen=True, kw_only=True)
class DayFinding:
    """A verdict on one day's rows, whatever the model. The estimate is how many have a score."""

    kind: ClassVar[str]

    day: date
    verdict: Verdict
    estimate: Estimate


@dataclass(frozen=True, kw_only=True)
class RepeatedDay(DayFinding):
    """A day that has the same rows as an earlier one."""

    kind = "repeated_day"

    original: date


@dataclass(frozen=True, kw_only=True)
class Volume(DayFinding):
    """A day with over twice the usual rows, or under half."""

    kind = "volume"

    usual: float


def repeated_days(timeline: Timeline) -> list[RepeatedDay]:
    """Find the days on which every model has an earlier day's figures, in every group."""
    figures = pl.selectors.by_name(_FINGERPRINT, require_all=False).round_sig_figs(_SAME_DIGITS)
    varying = timeline.rows.group_by("group", "series").agg(figures.n_unique() > 1).drop("group", "series")
    if sum(varying.sum().row(0)) == 1:  # as with a few grades and no labels, where that one count recurs by chance
        return []
    rows_on = dict(timeline.history.days.select("as_of", "scored_rows").rows())
    first_day_with: dict[object, date] = {}
    repeats = []
    for (day,), rows in timeline.rows.sort("as_of", "group", "series").group_by("as_of", maintain_order=True):
        original = first_day_with.setdefault(tuple(rows.select("group", figures).rows()), day)
        if original != day:
            repeats.append(
                RepeatedDay(day=day, verdict=Verdict.HIGHER, estimate=Estimate(rows_on[day]), original=original)
            )
    return repeats


def unusual_volumes(timeline: Timeline) -> list[Volume]:
    """Find the days that are far from the median day. In a tiny job, the gap must also be beyond a count's noise."""
    days = timeline.history.days
    if days.height < _LEAST_DAYS:
        return []
    usual = float(np.median(days["scored_rows"]))
    volumes = []
    for day, rows in days.select("as_of", "scored_rows").rows():
        is_beyond_noise = 2 * abs(np.sqrt(rows) - np.sqrt(usual)) > critical_z(2 * days.height)
        if is_beyond_noise and not usual / _UNUSUAL_FACTOR <= rows <= usual * _UNUSUAL_FACTOR:
            verdict = Verdict.HIGHER if rows > usual else Verdict.LOWER
            volumes.append(Volume(day=day, verdict=verdict, estimate=Estimate(rows), usual=usual))
    return volumes
