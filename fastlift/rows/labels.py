"""Decide which labels are positive, by looking at each distinct value once."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.rows.numbers import MISSING_WORDS
from fastlift.text import counted, listed, quoted

USUAL_POSITIVES = {"1", "yes", "y"}
_USUAL_NEGATIVES = {"0", "-1", "no", "n"}
MAX_CLASSES = 1000


class UnclearLabelsError(Exception):
    """Raised mid-scan. The caller counts the labels to write the message."""


@lru_cache(maxsize=4096)
def canonical(value: object) -> str:
    """One spelling for True, 1, 1.0, "1,00" and " TRUE "."""
    text = str(value).strip().casefold()
    if re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d{1,2})?", text):
        return f"{Decimal(text.replace(',', '.')).normalize() + 0:f}"
    return {"true": "1", "false": "0"}.get(text, text)


@dataclass(frozen=True)
class Label:
    column: str
    positive: tuple[str, ...]
    is_proven: bool = False  # the positive values occurred in a baseline, so a day without one is no typo

    def read(self, labels: pl.Series, seen: dict[str, Any]) -> tuple[Array, Array | None]:
        """Which rows are positive, and which (if any) have no label. Adds the classes met to `seen`."""
        wanted = self.wanted
        values: dict[str, list[Any]] = {"positive": [], "negative": [], "missing": []}
        for value in _distinct(labels):
            name = canonical(value)
            if name in MISSING_WORDS and name not in wanted:
                values["missing"].append(value)
                continue
            seen.setdefault(name, value)
            values["positive" if name in wanted else "negative"].append(value)
            if len(seen) > MAX_CLASSES or not (self.positive or name in wanted or name in _USUAL_NEGATIVES):
                raise UnclearLabelsError
        is_missing = None
        if labels.has_nulls() or values["missing"]:
            is_missing = labels.is_null().to_numpy() | _is_any(labels, values["missing"])
        return _is_any(labels, values["positive"]), is_missing

    @property
    def wanted(self) -> set[str]:
        return {canonical(value) for value in self.positive} or USUAL_POSITIVES

    def are_clear(self, seen: dict[str, Any]) -> bool:
        if self.positive:
            return self.is_proven or self.wanted <= seen.keys()
        return not {"0", "-1"} <= seen.keys()

    def error(self, counts: Counter[str]) -> FastliftError:
        classes = counts.most_common()
        held = listed([f"{quoted(value)} ({counted(rows, 'row')})" for value, rows in classes], most=8)
        found = {canonical(value) for value in counts}
        if len(classes) > MAX_CLASSES:
            return FastliftError(
                f"{quoted(self.column)} holds over {MAX_CLASSES:,} different values. Give --label a column of classes"
            )
        if absent := [value for value in self.positive if canonical(value) not in found]:
            return FastliftError(
                f"--positive {quoted(absent[0])} never occurs. {quoted(self.column)} holds {held}. "
                "Give --positive one of these"
            )
        rarest, rows = classes[-1]
        if rows == 1 and found - {canonical(rarest)} == {"0", "1"}:
            return FastliftError(
                f"{quoted(self.column)} holds {held}. If that one row is a total or a typo, remove it. "
                "Otherwise say which is the event: --positive 1"
            )
        example = rarest if re.fullmatch(r"[\w.-]+", rarest) else quoted(rarest)
        return FastliftError(f"{quoted(self.column)} holds {held}. Say which is the event: --positive {example}")


def looks_like_labels(values: pl.Series) -> bool:
    if values.dtype.is_nested() or values.dtype == pl.Object:
        return False
    classes = set(map(canonical, _distinct(values))) - set(MISSING_WORDS)
    return bool(classes) and classes <= USUAL_POSITIVES | _USUAL_NEGATIVES


def count_labels(labels: pl.Series) -> Counter[str]:
    counts = labels.drop_nulls().cast(pl.String).str.strip_chars().alias("value").value_counts()
    rows = counts.head(MAX_CLASSES + len(MISSING_WORDS) + 1).iter_rows()
    return Counter({value: count for value, count in rows if canonical(value) not in MISSING_WORDS})


def _distinct(labels: pl.Series) -> list[Any]:
    if labels.dtype == pl.Boolean or labels.dtype.is_integer():
        # The two ends are all the values of a 0/1 column, and far cheaper than hashing.
        low: Any = labels.min()
        high: Any = labels.max()
        if low is None or high - low <= 1:
            return [] if low is None else list({low, high})
    return labels.unique().drop_nulls().head(2 * MAX_CLASSES).to_list()


def _is_any(labels: pl.Series, values: list[Any]) -> Array:
    if not values:
        return np.zeros(len(labels), dtype=bool)
    if len(values) == 1 and labels.dtype.is_integer() and not labels.has_nulls():
        return np.asarray(labels.to_numpy() == values[0])
    found = labels.eq_missing(values[0])
    for value in values[1:]:
        found |= labels.eq_missing(value)
    return np.asarray(found)
