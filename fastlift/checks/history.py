"""Saved runs over time, as one table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import polars as pl

from fastlift.checks.conclusion import group_outcomes
from fastlift.errors import FastliftError
from fastlift.tables.record import Record
from fastlift.tables.run import NUMBERS, Run, TableName
from fastlift.text import free_name, listed, quoted

# Such as 2025-01-31, 20250131, 2025/01/31 or year=2025/month=01/day=31.
_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_/.]?(?:month=)?(\d\d)[-_/.]?(?:day=)?(\d\d)(?!\d)")
_TAKEN_NAMES = ["as_of", "outcome", "test", "baseline", "limit"]
_MOST_LISTED_MODELS = 20


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """The runs of one job, a day each."""

    table: pl.DataFrame  # the summaries, led by `as_of`
    baselines: pl.DataFrame  # from the checks: `as_of`, the keys, `test`, `baseline`, `limit` and `outcome`
    days: pl.DataFrame  # a row per run: `as_of`, `scored_rows`, and the `labelled_share` of those
    record: Record  # the latest run's
    key_names: list[str]  # what both tables call the `--by` columns


def history_of(runs: Mapping[str, Run]) -> History:
    """Put runs, given by their locations, in the order of their days. It refuses those of different jobs."""
    location_on = _locations_by_day(runs)
    latest_location = location_on[max(location_on)]
    record = runs[latest_location].record
    for location in location_on.values():
        _require_same_job(location, runs[location].record, latest_location, record)

    key_names = [free_name(column.name, _TAKEN_NAMES) for column in record.segment_columns]
    summaries = [_dated_summary(day, runs[location], key_names) for day, location in location_on.items()]
    checks = [_dated_checks(day, runs[location], key_names) for day, location in location_on.items()]
    records = [runs[location].record for location in location_on.values()]
    days = {
        "as_of": list(location_on),
        "scored_rows": [each.scored_rows for each in records],
        "labelled_share": [each.labelled_share for each in records],
    }
    return History(
        days=pl.DataFrame(days),
        table=pl.concat(summaries, how="diagonal_relaxed"),
        baselines=pl.concat(checks, how="diagonal_relaxed"),
        record=record,
        key_names=key_names,
    )


def _locations_by_day(runs: Mapping[str, Run]) -> dict[date, str]:
    """The earliest day comes first."""
    location_on: dict[date, str] = {}
    for location, run in runs.items():
        day = _day_of(location, run.record)
        if day in location_on:
            raise FastliftError(
                f"{quoted(location_on[day])} and {quoted(location)} both describe {day}. Leave one out, "
                "or run each with its own --as-of"
            )
        location_on[day] = location
    return dict(sorted(location_on.items()))


def _day_of(location: str, record: Record) -> date:
    if record.as_of:
        return date.fromisoformat(record.as_of)
    for year, month, day in reversed(_DAY.findall(location)):
        try:
            return date(int(year), int(month), int(day))
        except ValueError:
            continue
    raise FastliftError(
        f"{quoted(location)} was saved without a date, and its folder's name holds none. "
        "Put one in that name, like 2025-01-31, or run it again with --as-of"
    )


def _require_same_job(location: str, record: Record, latest_location: str, latest: Record) -> None:
    settings = _job_settings(record)
    for setting, in_latest in _job_settings(latest).items():
        if settings[setting] != in_latest:
            raise FastliftError(
                f"{quoted(location)} and {quoted(latest_location)} do not belong together: they differ in {setting} "
                f"({settings[setting] or 'none'}, against {in_latest or 'none'}). Give only results of one job"
            )


def _job_settings(record: Record) -> dict[str, str]:
    """What must agree for two runs' figures to be points of one line, by what an error calls it."""
    options = record.options
    models = set()
    for series in record.series:
        name = series.name.casefold()
        models.add(f"{name}:low" if series.low else name)
    measured = record.outcome.description
    if options.exposure:
        measured += " per exposure"
    return {
        "their models": listed(sorted(models), _MOST_LISTED_MODELS),
        "--at": str(options.at_depth),
        "--by": ", ".join(options.by).casefold(),
        "--classes": ", ".join(record.outcome.classes),
        "what they measure": measured,
        "--rank": options.rank if options.by else "",
        "--base-rate": str(options.base_rate or ""),
    }


def _dated_summary(day: date, run: Run, key_names: list[str]) -> pl.DataFrame:
    summary = _dated(day, run, "summary", key_names)
    if run.checks is None:
        return summary
    outcomes = run.numbers("summary").join(group_outcomes(run), on=NUMBERS, how="left", maintain_order="left")
    return summary.with_columns(outcomes["outcome"])


def _dated_checks(day: date, run: Run, key_names: list[str]) -> pl.DataFrame:
    if run.checks is None:
        return pl.DataFrame()
    return _dated(day, run, "checks", key_names).drop("current_low", "current_high", "p_value")


def _dated(day: date, run: Run, table: TableName, key_names: list[str]) -> pl.DataFrame:
    """A table led by its day, with names and types that agree between days."""
    rows: pl.DataFrame = getattr(run, table)
    rows = rows.rename(dict(zip(run.key_names(table), key_names, strict=True)))
    rows = rows.cast({pl.Categorical: pl.String, pl.Enum: pl.String})
    return rows.insert_column(0, pl.repeat(day, rows.height, eager=True).alias("as_of"))
