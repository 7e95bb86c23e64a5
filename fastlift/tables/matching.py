"""Find today's models and segments among those of an earlier run."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.ranking.tally import POOLED
from fastlift.rows.labels import canonical
from fastlift.rows.scores import Score
from fastlift.tables.record import Record
from fastlift.text import as_argument, one_of

UNMATCHED = -1


def match_series(scores: Sequence[Score], baseline: Record) -> list[int]:
    """The index of the baseline's series for each of today's scores. It refuses a score that has none."""
    saved = baseline.series
    if {series.class_name for series in saved} != {score.class_name for score in scores}:
        raise FastliftError("This run and its baseline differ in --classes, so their cut-offs do not match")

    saved_names = [series.name for series in saved]
    names = [score.name for score in scores]
    # Case matters only where it tells two models apart.
    does_case_matter = _has_names_alike(saved_names) or _has_names_alike(names)
    spelled: Callable[[str], str] = str if does_case_matter else str.casefold
    saved_name_of = _match_names(list(map(spelled, names)), list(map(spelled, saved_names)))
    index_of = {(spelled(series.name), series.class_name): index for index, series in enumerate(saved)}

    indices = []
    for score in scores:
        saved_name = saved_name_of.get(spelled(score.name))
        if saved_name is None:
            remedy = one_of("--score", baseline.options.score)
            raise FastliftError(f"The baseline has no model {as_argument(score.name)}. Use {remedy}")
        index = index_of[saved_name, score.class_name]
        if saved[index].low != score.low:
            spec = f"{score.name}:low" if saved[index].low else score.name
            raise FastliftError(f"The baseline ranks in the other direction. Use --score {as_argument(spec)}")
        indices.append(index)
    return indices


def match_segments(segments: pl.DataFrame, saved_segments: pl.DataFrame) -> Array:
    """The earlier run's group for each of today's, pooled first, or `UNMATCHED`. Columns pair up in order."""
    is_typed = [
        _is_typed(dtype) or _is_typed(saved_dtype)
        for dtype, saved_dtype in zip(segments.dtypes, saved_segments.dtypes, strict=True)
    ]
    keys = _as_text(segments, is_typed)
    saved_keys = _as_text(saved_segments, is_typed).with_row_index("group", offset=1)
    saved_keys = saved_keys.unique(keys.columns, keep="first")
    matched = keys.join(saved_keys, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")
    return np.append(POOLED, matched["group"].cast(pl.Int64).fill_null(UNMATCHED).to_numpy())


def _has_names_alike(names: list[str]) -> bool:
    return len(set(names)) > len({name.casefold() for name in names})


def _match_names(names: list[str], saved_names: list[str]) -> dict[str, str]:
    """Each name matches itself. If both runs have as many models, renamed ones take the places left, in order."""
    names = list(dict.fromkeys(names))
    saved_names = list(dict.fromkeys(saved_names))
    matched = {name: name for name in names if name in saved_names}
    if len(names) == len(saved_names):
        new_names = [name for name in names if name not in saved_names]
        old_names = [name for name in saved_names if name not in names]
        matched.update(zip(new_names, old_names, strict=True))
    return matched


def _is_typed(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean


def _as_text(segments: pl.DataFrame, is_typed: list[bool]) -> pl.DataFrame:
    """Segments as any format holds them. Where either run has a typed column, 7 is "7.0" and true is "True"."""
    columns = {}
    for position, keys in enumerate(segments):
        texts = keys.cast(pl.String).to_list()
        if is_typed[position]:
            texts = [canonical(text) if text else text for text in texts]
        columns[f"key{position}"] = texts
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
