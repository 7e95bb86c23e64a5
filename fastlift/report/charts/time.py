"""Lines over time, with gaps where there is no data."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import pairwise

from fastlift.report.charts.style import AXIS
from fastlift.report.document import Spec

GAP_IN_STEPS = 1.5  # a line breaks between days that are further apart than this many usual steps

_SECONDS_PER_DAY = 86400
_DAYS_PER_PERIOD = {"day": 1, "week": 7, "month": 30.4, "quarter": 91.3, "year": 365.3}
_PERIOD_FORMATS = {"year": "%Y", "quarter": "%Y Q%q", "month": "%b %Y"}
_DAY_FORMAT = "%-d %b %Y"
_MOST_TICKS = 6


def stamp(day: date) -> str:
    """Write a date or time for a spec. It is read as UTC and drawn in UTC, so it is the same in every time zone."""
    if isinstance(day, datetime):
        return day.strftime("%Y-%m-%dT%H:%M:%SZ")
    return day.isoformat()


def usual_step(days: Iterable[date], period: str | None = None) -> float:
    """Return how many days usually lie between two dates: their period's length, or else the median step."""
    if period:
        return _DAYS_PER_PERIOD[period]
    distinct_days = sorted(set(days))
    steps = sorted(_days_between(earlier, later) for earlier, later in pairwise(distinct_days))
    if not steps:
        return 1
    return steps[len(steps) // 2]


def stretches(ascending_days: Sequence[date], step: float) -> list[int]:
    """Return the number of each day's *stretch*: a run of days without a gap, which is drawn as a line of its own."""
    if not ascending_days:
        return []
    stretch = 0
    numbers = [stretch]
    for earlier, later in pairwise(ascending_days):
        if _days_between(earlier, later) > GAP_IN_STEPS * step:
            stretch += 1
        numbers.append(stretch)
    return numbers


def time_channel(days: Iterable[date], period: str | None = None) -> Spec:
    """Make the x channel of the field `date`, with ticks on a few of the given days."""
    distinct_days = sorted(set(days))
    days_per_tick = max(math.ceil(len(distinct_days) / _MOST_TICKS), 1)
    axis = AXIS | {
        "format": _PERIOD_FORMATS.get(period or "day", _DAY_FORMAT),
        "grid": False,
        "labelOverlap": True,
        "labelSeparation": 8,
        "values": [stamp(day) for day in distinct_days[::days_per_tick]],
    }
    return {"field": "date", "type": "temporal", "title": None, "scale": {"type": "utc", "padding": 12}, "axis": axis}


def _days_between(earlier: date, later: date) -> float:
    return (later - earlier).total_seconds() / _SECONDS_PER_DAY
