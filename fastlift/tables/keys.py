"""Replace the numbers of models and groups by what users see: names, the scope, and the `--by` columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import RowPlan
from fastlift.rows.segments import SegmentKey
from fastlift.tables.chunks import NumberedTables
from fastlift.tables.columns import COLUMNS
from fastlift.tables.run import names_frame
from fastlift.text import free_name

_NUMBERS = ("model", "against", "group")


class KeyedTables(NamedTuple):
    """The tables as they are saved."""

    gains: pl.DataFrame
    summary: pl.DataFrame
    comparisons: pl.DataFrame | None
    double_lift: pl.DataFrame | None
    key_names: list[str]  # what they call the `--by` columns


def with_keys(tables: NumberedTables, groups: Groups) -> KeyedTables:
    """The finished tables, each led by its keys."""
    plan = groups.plan
    summary = tables.summary
    if tables.comparisons is not None:
        summary = _with_difference_from_first(summary, tables.comparisons, plan.outcome.headline.name)

    taken = _names_in_use(plan, [tables.gains, summary, tables.comparisons, tables.double_lift])
    key_names = _key_names(plan.keys, taken)
    model_keys = names_frame([score.full_name for score in plan.scores], plan.outcome)
    group_keys = _group_keys(groups, key_names)

    def keyed(table: pl.DataFrame, *, names_model: bool = True) -> pl.DataFrame:
        keys = model_keys[table["model"]].get_columns() if names_model else []
        if "against" in table.columns:
            keys.append(model_keys["model"].gather(table["against"]).alias("against"))
        keys += group_keys[table["group"]].get_columns()
        values = [_as_known(column, plan) for column in table if column.name not in _NUMBERS]
        return pl.DataFrame([*keys, *values])

    comparisons = None if tables.comparisons is None else keyed(tables.comparisons)
    double_lift = None if tables.double_lift is None else keyed(tables.double_lift, names_model=False)
    return KeyedTables(keyed(tables.gains), keyed(summary), comparisons, double_lift, key_names)


def _with_difference_from_first(summary: pl.DataFrame, comparisons: pl.DataFrame, figure: str) -> pl.DataFrame:
    """The summary repeats each later model's comparison with the first of its class, on the headline figure."""
    with_first = comparisons.filter(pl.col("against") == pl.col("against").min().over("model")).select(
        "model", "group", f"{figure}_diff", f"{figure}_diff_low", f"{figure}_diff_high", verdict=f"{figure}_verdict"
    )
    return summary.join(with_first, on=["model", "group"], how="left", maintain_order="left")


def _names_in_use(plan: RowPlan, tables: Sequence[pl.DataFrame | None]) -> set[str]:
    names = {*plan.outcome.series_keys, "scope"}
    for table in tables:
        if table is not None:
            names |= set(table.columns).difference(_NUMBERS)
    if plan.options.cutoffs_from:
        names.add("scored_share")  # a check adds it
    if len(plan.scores) > 1:
        names.add("against")
    return names


def _key_names(keys: Sequence[SegmentKey], taken: Collection[str]) -> list[str]:
    """A name for each `--by` column that no other column has."""
    uses = Counter(key.column for key in keys)
    names: list[str] = []
    for key in keys:
        name = key.column
        if key.period and uses[key.column] > 1:
            name = f"{key.column}_{key.period}"
        names.append(free_name(name, {*taken, *names}))
    return names


def _group_keys(groups: Groups, key_names: Sequence[str]) -> pl.DataFrame:
    """A row per group. The pooled rows' `--by` columns are null."""
    scopes = ["segment"] * groups.count
    scopes[POOLED] = "overall"
    keys = [pl.Series("scope", scopes)]
    for name, of_segments in zip(key_names, groups.segments, strict=True):
        keys.append(pl.Series(name, [None], of_segments.dtype).append(of_segments))
    return pl.DataFrame(keys)


def _as_known(column: pl.Series, plan: RowPlan) -> pl.Series:
    """Without labels every row was counted as a negative, so whatever depends on them is null."""
    if plan.has_outcomes or not COLUMNS[column.name].needs_outcomes:
        return column
    return column.clear(len(column))
