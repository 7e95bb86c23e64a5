"""A further scan for comparing models: which rows two headline cuts have in common."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.engines.engine import Engine
from fastlift.errors import source_changed
from fastlift.ranking.groups import Groups
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import Layout, Product, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.reader import Batch, BatchReader

_BELOW = 2  # the place of a row that a cut leaves


def count_overlap(
    engine: Engine, groups: Groups, cutoffs: Mapping[int, Array], pairs: Sequence[Pair], products: Sequence[Product]
) -> list[Sums]:
    """For each pair, sums of shape (side, group, the earlier model's place, the later one's).

    A place is 0 above the group's cut-off, and 1 at it. Rows below either follow from the models' own tallies.
    """
    layout = groups.totals[0].layout
    counter = engine.fold("Comparing models", partial(_Overlap, groups, layout, cutoffs, pairs, products))
    if counter.rows_read != groups.census.counts["read"]:
        raise source_changed()
    found = (
        Sums(layout, tables).map(lambda flat: flat.reshape(2, -1, 3, 3)[..., :_BELOW, :_BELOW])
        for tables in counter.tables
    )
    return [sums.reweighted(groups.negative_weight) for sums in found]


class _Overlap:
    def __init__(
        self,
        groups: Groups,
        layout: Layout,
        cutoffs: Mapping[int, Array],
        pairs: Sequence[Pair],
        products: Sequence[Product],
    ) -> None:
        self._reader, self._layout, self._groups = BatchReader(groups.plan, groups.keys), layout, groups.count
        self._cutoffs, self._pairs = cutoffs, pairs
        self.tables = [{layout.reduced(product): np.zeros(18 * groups.count) for product in products} for _ in pairs]
        self.rows_read = 0

    def add(self, rows: pl.DataFrame) -> None:
        batch = self._reader.read(rows)
        self.rows_read = self._reader.census.counts["read"]
        # Only rows that two models select in some group can be common to two cuts.
        selected = np.zeros(len(batch.segment), dtype=np.uint16)
        for model, cutoffs in self._cutoffs.items():
            selected += batch.scores[model] >= np.fmin.reduce(cutoffs)
        batch = batch.take(np.flatnonzero(selected > 1))
        self._add(batch, np.full(1, POOLED, dtype=np.uint32))
        if self._reader.plan.keys:
            self._add(batch, batch.segment + 1)

    def merge(self, other: Self) -> None:
        for own, theirs in zip(self.tables, other.tables, strict=True):
            for product, values in own.items():
                values += theirs[product]
        self.rows_read += other.rows_read

    def _add(self, batch: Batch, group: Array) -> None:
        places = {}
        for model, cutoffs in self._cutoffs.items():
            score, cutoff = batch.scores[model], cutoffs.take(group)
            places[model] = np.uint8(_BELOW) - (score >= cutoff) - (score > cutoff)
        for (first, second), tables in zip(self._pairs, self.tables, strict=True):
            side = batch.sides[first]
            slots = side * np.uint32(9 * self._groups) + (3 * places[first] + places[second])
            slots += 9 * group
            self._layout.add_up(tables, slots.astype(np.intp), batch.factors | {"side": side})
