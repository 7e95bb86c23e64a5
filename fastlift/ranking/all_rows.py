"""Read a small input whole, for `plain` to rank."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.engines.engine import Engine
from fastlift.ranking.block_frames import sum_column
from fastlift.ranking.groups import RowCounter
from fastlift.ranking.sums import NEGATIVES, POSITIVES, Factors, Layout, row_factors
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import CODE_SUFFIX, RowPlan


class ModelRows(NamedTuple):
    """The rows as one model sees them. Each array has an entry per row."""

    group: Array
    score: Array
    factors: Factors
    layout: Layout

    def scores(self) -> pl.LazyFrame:
        """The columns `group` and `score`."""
        return pl.LazyFrame(self._keys())

    def frame(self) -> pl.LazyFrame:
        """The columns `group` and `score`, and what each row adds to each of the layout's sums."""
        is_on_side = {NEGATIVES: ~self.factors["side"], POSITIVES: self.factors["side"]}
        columns = self._keys()
        for product, term in zip(self.layout.products, self.layout.terms(self.factors), strict=True):
            for side, is_counted in is_on_side.items():
                columns[sum_column(product, side)] = np.where(is_counted, 1.0 if term is None else term, 0.0)
        return pl.LazyFrame(columns)

    def _keys(self) -> dict[str, Array]:
        return {"group": self.group, "score": self.score + 0.0}  # adding zero turns -0.0 into 0.0


class AllRows:
    """Every row, in memory. With segments each is held twice: once in the pooled group, and once in its segment."""

    def __init__(self, engine: Engine, plan: RowPlan, layouts: Sequence[Layout], bins: int) -> None:
        self.counter = RowCounter(plan, bins)
        frames = engine.fold("Counting", _FrameCollector).frames
        batch = self.counter.read(pl.concat(frames, rechunk=True)) if frames else None
        self.segment_order = self.counter.order()
        assert batch  # `order` refuses an input without rows

        row_count = len(batch.segment)
        group = np.full(row_count, POOLED)
        if plan.keys:
            group_of_segment = 1 + self.segment_order.argsort()
            group = np.concatenate([group, group_of_segment[batch.segment]])
            batch = batch.take(np.tile(np.arange(row_count), 2))
        self.models = [
            ModelRows(group, score, row_factors(score, side, batch.factors), layout)
            for score, side, layout in zip(batch.scores, batch.sides, layouts, strict=True)
        ]


class _FrameCollector:
    """The accumulator that simply keeps its batches."""

    def __init__(self) -> None:
        self.frames: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        # The codes hold only within one batch.
        self.frames.append(rows[[name for name in rows.columns if not name.endswith(CODE_SUFFIX)]])

    def merge(self, other: Self) -> None:
        self.frames += other.frames
