"""A result's tables, looked up by model and group, with names for the segments."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.ranking.tally import POOLED
from fastlift.results.result import Result
from fastlift.tables.model import FEW_POSITIVES
from fastlift.text import printable, segment_name

Row = dict[str, Any]


class View:
    def __init__(self, result: Result) -> None:
        self.result, self.record, self.options = result, result.record, result.record.options
        self.models = [printable(model.name) for model in self.record.models]
        self.segment_count = result.groups - 1
        self.bin_count = result.gains.height // result.summary.height
        self.has_labels = self.options.label is not None
        self.segments = result.segments
        keys = zip(self.options.by, self.record.segment_columns, strict=True)
        names = [f"{spec.rpartition(':')[0]} ({key.period})" if key.period else spec for spec, key in keys]
        self.segment_title = printable(" / ".join(names))
        self.unit = "exposure" if self.options.exposure else "rows"
        first = 2 + self.segments.width  # after model, scope and the segment columns
        self._gains, self._summary = (pl.DataFrame(t.get_columns()[first:]) for t in (result.gains, result.summary))

    def summary(self, model: int = 0, group: int = POOLED) -> Row:
        return self._summary.row(model * self.result.groups + group, named=True)

    def bins(self, model: int = 0, group: int = POOLED, most: int | None = None) -> list[Row]:
        """A group's bins. Past `most`, evenly spaced ones, with the first and the last."""
        bins = self._gains.slice((model * self.result.groups + group) * self.bin_count, self.bin_count)
        return (bins[evenly(self.bin_count, most)] if most and most < self.bin_count else bins).to_dicts()

    def column(self, name: str, model: int = 0) -> Array:
        """A summary column, for the segments."""
        return self.result.by_group(self._summary, name, model)[1:, 0]

    def bin_column(self, name: str) -> Array:
        """The first model's gains column, with a row per group."""
        return self.result.by_group(self._gains, name, 0)

    def name(self, group: int) -> str:
        if group == POOLED:
            return "All rows"
        return self.name_of(self.segments.row(group - 1))

    def name_of(self, keys: tuple[Any, ...]) -> str:
        return segment_name(keys, [column.period for column in self.record.segment_columns])

    def featured(self, most: int) -> list[int]:
        """The groups of all segments; past `most`, of the largest and of those most surely weak."""
        if self.segment_count <= most:
            return list(range(1, self.segment_count + 1))
        weakness = (
            np.where(self.is_thin, np.inf, self.column("lift_at_high")) if self.has_labels else self.column("psi")
        )
        worst = np.lexsort((self.column("lift_at_high"), weakness if self.has_labels else -weakness))[: most // 2]
        largest = np.argsort(-self.column("rows"), kind="stable")[:most]
        chosen = list(dict.fromkeys([*worst.tolist(), *largest.tolist()]))[:most]
        return sorted(segment + 1 for segment in chosen)

    def shown_note(self, shown: int) -> str:
        if shown == self.segment_count:
            return ""
        return f"Showing {shown} of {self.segment_count:,} segments: the largest and the worst."

    @cached_property
    def is_thin(self) -> Array:
        """Per segment, whether it has too little to judge by."""
        is_weighted = "effective_positives" in self._summary.columns
        positives = self.column("effective_positives" if is_weighted else "positives")
        return np.asarray(~(positives >= FEW_POSITIVES * (1 - 1e-9)) | np.isnan(self.column("lift_at")))

    @property
    def headline(self) -> str:
        depth = str(self.options.at_depth).replace("rows", " rows")
        return f"the top {depth}" + (" of all rows" if self.options.rank == "overall" and self.segment_count else "")

    @property
    def is_over_time(self) -> bool:
        return self.segments.width == 1 and self.segments.dtypes[0] in (pl.Date, pl.Datetime)


def evenly(count: int, most: int) -> list[int]:
    return [round(place * (count - 1) / (most - 1)) for place in range(most)] if count > most else list(range(count))
