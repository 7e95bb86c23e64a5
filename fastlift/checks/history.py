"""Saved runs over time, as one table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import polars as pl

from fastlift.checks.conclusion import group_outcomes
from fastlift.errors import FastliftError
from fastlift.tables.record import Record
from fastlift.tables.run import Run
from fastlift.text import free_name, listed, quoted

_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_/.]?(?:month=)?(\d\d)[-_/.]?(?:day=)?(\d\d)(?!\d)")


@dataclass(frozen=True, eq=False, repr=False)
class History:
    table: pl.DataFrame  # the summaries, led by `as_of`
    baselines: pl.DataFrame  # from the checks: `as_of`, the keys, `test`, `baseline`, `limit` and `outcome`
    record: Record  # the latest run's
    key_names: list[str]


def history_of(runs: Mapping[str, Run]) -> History:
    """`runs` are by their locations."""
    days: dict[date, str] = {}
    for name, run in runs.items():
        day = _day_of(name, run.record)
        if day in days:
            raise FastliftError(
                f"{quoted(days[day])} and {quoted(name)} both describe {day}. Leave one out, "
                "or run each with its own --as-of"
            )
        days[day] = name
    ordered = {day: runs[days[day]] for day in sorted(days)}
    latest = max(days)
    for day, run in ordered.items():
        for what, theirs in _identity(ordered[latest].record).items():
            if (own := _identity(run.record)[what]) != theirs:
                raise FastliftError(
                    f"{quoted(days[day])} and {quoted(days[latest])} do not belong together: they differ in {what} "
                    f"({own or 'none'}, against {theirs or 'none'}). Give only results of one job"
                )
    record = ordered[latest].record
    names = [
        free_name(column.name, ["as_of", "outcome", "test", "baseline", "limit"]) for column in record.segment_columns
    ]
    summaries, checks = zip(*(_dated(day, run, names) for day, run in ordered.items()), strict=True)
    table = pl.concat(summaries, how="diagonal_relaxed")
    return History(table, pl.concat(checks, how="diagonal_relaxed"), record, names)


def _day_of(name: str, record: Record) -> date:
    if record.as_of:
        return date.fromisoformat(record.as_of)
    for year, month, day in reversed(_DAY.findall(name)):
        try:
            return date(int(year), int(month), int(day))
        except ValueError:
            continue
    raise FastliftError(
        f"{quoted(name)} was saved without a date, and its folder's name holds none. "
        "Put one in that name, like 2025-01-31, or run it again with --as-of"
    )


def _identity(record: Record) -> dict[str, str]:
    """What must agree for two runs' figures to be points of one line."""
    options = record.options
    models = sorted({own.name.casefold() + ":low" * own.low for own in record.series})
    return {
        "their models": listed(models, 20),
        "--at": str(options.at_depth),
        "--by": ", ".join(options.by).casefold(),
        "--classes": ", ".join(record.outcome.classes),
        "what they measure": record.outcome.description + (" per exposure" if options.exposure else ""),
        "--rank": options.rank if options.by else "",
        "--base-rate": str(options.base_rate or ""),
    }


def _dated(day: date, run: Run, names: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A run's summary and its checks."""

    def renamed(table: pl.DataFrame, own: list[str]) -> pl.DataFrame:
        table = table.rename(dict(zip(own, names, strict=True))).cast({pl.Categorical: pl.String, pl.Enum: pl.String})
        return table.insert_column(0, pl.repeat(day, table.height, eager=True).alias("as_of"))

    summary = renamed(run.summary, run.key_names("summary"))
    if run.checks is None:
        return summary, pl.DataFrame()
    outcomes = run.numbers("summary").join(
        group_outcomes(run), on=["series", "group"], how="left", maintain_order="left"
    )
    checks = renamed(run.checks, run.key_names("checks")).drop("current_low", "current_high", "p_value")
    return summary.with_columns(outcomes["outcome"]), checks
