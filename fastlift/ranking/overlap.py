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
from fastlift.ranking.sums import SIDES, Layout, Product, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.batch import Batch
from fastlift.rows.reader import BatchReader

# A row's *place* under a model is 0 if its score is above its group's cut-off, 1 if it is at it, and else this.
_BELOW = 2
_PLACES = 3
_PLACE_PAIRS = _PLACES * _PLACES


def count_overlap(
    engine: Engine, groups: Groups, cutoffs: Mapping[int, Array], pairs: Sequence[Pair], products: Sequence[Product]
) -> list[Sums]:
    """Sum the rows that both models of each pair select. `cutoffs` has a score per group, by the model's index.

    Each pair's sums have the shape (side, group, the earlier model's place, the later one's). A place is 0 above the
    group's cut-off, and 1 at it. The rows below either cut-off follow from the models' own tallies.
    """
    layout = groups.totals[0].layout
    counter = engine.fold("Comparing models", partial(_OverlapCounter, groups, layout, cutoffs, pairs, products))
    if counter.rows_read != groups.census.counts.read:
        raise source_changed()
    return [Sums(layout, tables).map(_selected_by_both).reweighted(groups.negative_weight) for tables in counter.tables]


def _selected_by_both(flat_table: Array) -> Array:
    table = flat_table.reshape(len(SIDES), -1, _PLACES, _PLACES)
    return table[..., :_BELOW, :_BELOW]


class _OverlapCounter:
    """For each pair and product, it fills a table of (side, group, place, place), which it holds flat."""

    def __init__(
        self,
        groups: Groups,
        layout: Layout,
        cutoffs: Mapping[int, Array],
        pairs: Sequence[Pair],
        products: Sequence[Product],
    ) -> None:
        self._reader = BatchReader(groups.plan, groups.keys)
        self._layout = layout
        self._cutoffs = cutoffs
        self._pairs = pairs
        self._slots_per_side = groups.count * _PLACE_PAIRS
        slot_count = len(SIDES) * self._slots_per_side
        self.tables = [{layout.reduced(product): np.zeros(slot_count) for product in products} for _ in pairs]
        self.rows_read = 0

    def add(self, rows: pl.DataFrame) -> None:
        batch = self._reader.read(rows)
        self.rows_read = self._reader.census.counts.read
        # Only rows that two models select in some group can be common to two cuts.
        models_selecting = np.zeros(len(batch.segment), dtype=np.uint16)
        for model_index, cutoffs in self._cutoffs.items():
            models_selecting += batch.scores[model_index] >= np.fmin.reduce(cutoffs)
        batch = batch.take(np.flatnonzero(models_selecting > 1))
        self._add_to_groups(batch, np.full(1, POOLED, dtype=np.uint32))
        if self._reader.plan.keys:
            self._add_to_groups(batch, batch.segment + 1)

    def merge(self, other: Self) -> None:
        for tables, other_tables in zip(self.tables, other.tables, strict=True):
            for product, table in tables.items():
                table += other_tables[product]
        self.rows_read += other.rows_read

    def _add_to_groups(self, batch: Batch, group: Array) -> None:
        """`group` has an entry per row, or one for all."""
        places = {}
        for model_index, cutoffs in self._cutoffs.items():
            score = batch.scores[model_index]
            cutoff = cutoffs.take(group)
            places[model_index] = np.uint8(_BELOW) - (score >= cutoff) - (score > cutoff)
        for (earlier, later), tables in zip(self._pairs, self.tables, strict=True):
            side = batch.sides[earlier]
            slots = side * np.uint32(self._slots_per_side) + (_PLACES * places[earlier] + places[later])
            slots += _PLACE_PAIRS * group
            self._layout.add_up(tables, slots.astype(np.intp), batch.factors | {"side": side})
