"""Lay the models' columns out as the two tidy tables."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.ranking.census import Census
from fastlift.ranking.tally import POOLED
from fastlift.rows.segments import Key
from fastlift.tables.model import Columns, ModelTables

# Without labels, only these columns have values.
_LABEL_FREE = {
    *("bin", "depth", "score_max", "score_min", "score_mean", "cutoff_depth", "cutoff", "baseline_share", "psi"),
    *("rows", "cum_rows", "exposure", "cum_exposure", "effective_rows", "rows_missing", "at_depth", "score_at"),
}


def build_frames(census: Census, models: list[ModelTables]) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """The gains table, the summary, and what both call the `--by` columns."""
    bins = np.arange(1, models[0].gains["depth"].shape[1] + 1)
    gains = [{"bin": np.broadcast_to(bins, (census.groups, len(bins))), **model.gains} for model in models]
    summaries = [_with_missing(model.summary, census.left_out) for model in models]
    names = key_names(census.plan.keys, {"model", "scope", *gains[-1], *summaries[-1]})
    return _frame(census, names, gains), _frame(census, names, summaries), names


def key_names(keys: list[Key], taken: Collection[str]) -> list[str]:
    uses, names = Counter(key.column for key in keys), list[str]()
    for key in keys:
        name = f"{key.column}_{key.period}" if key.period and uses[key.column] > 1 else key.column
        names.append(free_name(name, {*taken, *names}))
    return names


def free_name(name: str, taken: Collection[str], prefix: str = "by_") -> str:
    while name in taken:
        name = prefix + name
    return name


def _with_missing(summary: Columns, left_out: Array) -> Columns:
    items = list(summary.items())
    place = list(summary).index("base_rate") + 1
    return dict([*items[:place], ("rows_missing", left_out.astype(np.int64)[:, None]), *items[place:]])


def _frame(census: Census, names: list[str], models: list[Columns]) -> pl.DataFrame:
    shape = next(iter(models[0].values())).shape
    model, group = np.divmod(np.repeat(np.arange(len(models) * shape[0], dtype=np.uint32), shape[1]), shape[0])
    columns = [
        pl.Series("model", [score.name for score in census.plan.scores]).gather(model),
        pl.Series("scope", ["overall", "segment"]).gather((group != POOLED).astype(np.uint32)),
    ]
    for name, keys in zip(names, census.segments, strict=True):
        columns.append(keys.clear(1).append(keys).gather(group).alias(name))
    for name, last in models[-1].items():
        # The first model has no comparison with itself.
        absent = np.full(shape, np.nan if last.dtype.kind == "f" else "") if name not in models[0] else last
        values = np.concatenate([own.get(name, absent) for own in models], axis=None)
        if values.dtype.kind == "U":
            columns.append(pl.Series(name, [text or None for text in values.tolist()], dtype=pl.String))
        else:
            columns.append(pl.Series(name, values, nan_to_null=values.dtype.kind == "f" and np.isnan(values).any()))
    if census.plan.label is None:
        columns[2 + len(names) :] = map(_without_labels, columns[2 + len(names) :])
    return pl.DataFrame(columns)


def _without_labels(values: pl.Series) -> pl.Series:
    if values.name == "status":
        return pl.Series("status", ["no_labels"] * len(values))
    return values if values.name in _LABEL_FREE else values.clear(len(values))
