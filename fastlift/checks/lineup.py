"""Today's figures beside the baseline's, as one frame that every test of a check reads.

It has a row per `series` and `group` of today's run. After those groups come the baseline's segments that today
lacks, which have only the baseline's figures. `now`, `then` and `scored` pick a figure from `figures.py`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.checks.figures import figures_of
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.tables.baseline import Baseline
from fastlift.tables.matching import UNMATCHED
from fastlift.tables.run import NUMBERS, Run

FigureOf = Callable[[str], pl.Expr]

IS_POOLED = pl.col("group") == POOLED
IS_NEW = pl.col("is_new")  # the baseline lacks this segment, so `then` has its pooled rows
IS_ABSENT = pl.col("is_absent")  # today lacks this segment


def now(figure: str) -> pl.Expr:
    """Of today's rows that have their label."""
    return pl.col(f"now {figure}")


def then(figure: str) -> pl.Expr:
    """Of the baseline."""
    return pl.col(f"then {figure}")


def scored(figure: str) -> pl.Expr:
    """Of all of today's scored rows, with a label or without."""
    return pl.col(f"scored {figure}")


def of_pooled(figure: pl.Expr) -> pl.Expr:
    """The pooled rows' value, on every row of the series."""
    return pl.when(IS_POOLED).then(figure).max().over("series")


class Runs(NamedTuple):
    """The runs that a check compares."""

    today: Run
    scored: Run  # of every scored row. It is `today` itself, unless rows without a label were scanned again
    baseline: Run

    @property
    def has_unlabelled_rows(self) -> bool:
        return self.scored is not self.today


class Lineup(NamedTuple):
    """The frame, and the keys of the absent segments in the order of their groups."""

    frame: pl.DataFrame
    absent_segments: pl.DataFrame | None


def line_up(runs: Runs, groups: Groups, baseline: Baseline) -> Lineup:
    """Join the three runs' figures by series and group."""
    matched = baseline.match_groups(groups)
    absent = np.setdiff1d(np.arange(baseline.run.groups), matched)
    group_keys = (
        pl.DataFrame({"then group": np.concatenate([matched, absent])})
        .with_row_index("group")
        .with_columns(is_new=then("group") == UNMATCHED, is_absent=pl.col("group") >= groups.count)
        .with_columns(then("group").replace(UNMATCHED, POOLED).cast(pl.UInt32))
    )
    saved_series = pl.Series("then series", baseline.match_series(groups.plan.scores), pl.UInt32)
    keys = saved_series.to_frame().with_row_index("series").join(group_keys, how="cross")

    today = figures_of(runs.today)
    every_row = today
    if runs.has_unlabelled_rows:
        every_row = numbered_as_today(figures_of(runs.scored), runs)
    frame = (
        keys.join(_prefixed("then ", figures_of(runs.baseline), keep=[]), on=["then series", "then group"])
        .join(_prefixed("now ", today, keep=NUMBERS), on=NUMBERS, how="left")
        .join(_prefixed("scored ", every_row, keep=NUMBERS), on=NUMBERS, how="left")
    )
    absent_segments = runs.baseline.segments[absent - 1] if len(absent) else None
    return Lineup(frame, absent_segments)


def scored_bins(runs: Runs) -> pl.DataFrame:
    """The gains table of every scored row, by today's `series` and `group`, with each group's bins in order."""
    bins = runs.scored.numbered("gains")
    return numbered_as_today(bins, runs) if runs.has_unlabelled_rows else bins


def numbered_as_today(of_scored: pl.DataFrame, runs: Runs) -> pl.DataFrame:
    """A frame of the `scored` run, with the `group` that each segment has in today's."""
    groups = pl.DataFrame(
        {
            "group": runs.scored.numbers("summary")["group"],
            "today's group": runs.scored.numbers("summary", as_in=runs.today)["group"],
        }
    )
    renumbered = of_scored.join(groups.unique(), on="group", maintain_order="left")
    return renumbered.with_columns(group="today's group").drop("today's group")


def _prefixed(prefix: str, figures: pl.DataFrame, keep: list[str]) -> pl.DataFrame:
    return figures.rename({name: prefix + name for name in figures.columns if name not in keep})
