"""A further scan for `--cluster`: the sums down to some cuts, kept apart for each of 64 *folds*.

A cluster's hash sends all its rows to one fold. So the folds are independent samples, however much the rows of a
cluster have in common, and the spread of a figure between the folds shows its noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.engines.clustering import ClusterScan
from fastlift.errors import source_changed
from fastlift.ranking.groups import Groups
from fastlift.ranking.sums import SIDES, Layout, Product, Sums, row_factors
from fastlift.ranking.tally import POOLED
from fastlift.ranking.zones import Zones
from fastlift.rows.batch import PLACE
from fastlift.rows.numbers import as_array
from fastlift.rows.reader import BatchReader

_FOLD_BITS = 6
FOLDS = 2**_FOLD_BITS
WITHOUT_ID = FOLDS  # one more fold holds the rows that lack an id
_SLOTS_PER_ZONE = len(SIDES) * (FOLDS + 1)
_PLACEHOLDER_SHARE = 0.2  # of the rows that have an id
_MANY_FOLDS = 24  # 50 ids nearly always fill more


@dataclass(frozen=True)
class Folds:
    """One model's sums per fold. They cover every group or, if the segments are too many, only the pooled rows.

    Attributes:
        running: Of shape (side, group, zone, fold): the sums from the top of the ranking to the end of each zone.
        groups: How many groups are covered.
        has_placeholder: One id held so many rows that its fold was added to that of the rows without an id.
    """

    zones: Zones
    running: Sums
    groups: int
    has_placeholder: bool

    def above(self, product: Product, among: int | None, groups: Array, scores: Array, tie_shares: Array) -> Array:
        """Sum each fold's rows down to some cuts, which take a share of the tie at a score.

        `groups` has the shape (groups, 1), `scores` and `tie_shares` (groups, cuts), and the result
        (groups, cuts, folds + 1). It is NaN for a score that the scan was not given.
        """
        selects_none = tie_shares == 0
        has_no_score = selects_none | np.isnan(scores)  # the cuts of a group without rows have none
        zone = self.zones.search(groups, np.where(has_no_score, np.inf, scores))
        through_tie = self._at(product, among, groups, zone)
        above_tie = self._at(product, among, groups, np.maximum(zone - 1, 0))
        selected = above_tie + tie_shares[..., None] * (through_tie - above_tie)
        selected[zone % 2 == 0] = np.nan
        selected[selects_none] = 0
        return np.asarray(selected)

    def total(self, product: Product, among: int | None, groups: Array) -> Array:
        """Sum all of each fold's rows, in the shape (groups, 1, folds + 1)."""
        return self._at(product, among, groups, np.full_like(groups, self.zones.count - 1))

    def _at(self, product: Product, among: int | None, groups: Array, zone: Array) -> Array:
        sums = self.running.only([product]).map(lambda running: running[:, groups, zone])
        return sums.total(product) if among is None else np.asarray(sums[product][among])


def groups_that_fit(groups: Groups, cuts: int, products: Sequence[Product]) -> int:
    """How many groups can be summed per fold within the memory budget: all of them, or only the pooled one."""
    kept_products = set(map(groups.totals[0].layout.reduced, products))
    sums_per_group = (2 * cuts + 1) * _SLOTS_PER_ZONE * len(kept_products) * len(groups.plan.scores)
    return groups.count if groups.count * sums_per_group <= limits.FOLD_SUMS else 1


def count_folds(scan: ClusterScan, groups: Groups, scores: Sequence[Array], products: Sequence[Product]) -> list[Folds]:
    """Sum the rows of each fold, for each of the user's models.

    Args:
        scores: For each model, the scores at its cuts, of shape (groups that fit, cuts).
    """
    layout = groups.totals[0].layout
    zones = [Zones(of_model) for of_model in scores]
    group_count = len(scores[0])
    start = partial(_FoldCounter, groups, layout, scan.role, zones, group_count, products)
    counter = scan.engine.fold("Allowing for clusters", start)
    if counter.rows_read != groups.census.counts.read:
        raise source_changed()

    def by_fold(flat_table: Array) -> Array:
        return np.moveaxis(flat_table.reshape(group_count, -1, FOLDS + 1, len(SIDES)), -1, 0)

    in_zones = [Sums(layout, tables).map(by_fold).reweighted(groups.negative_weight) for tables in counter.tables]
    placeholder = _fold_of_placeholder(in_zones[0].rows[POOLED].sum(axis=0))

    def running(sums: Array) -> Array:
        sums = sums.cumsum(axis=2)
        if placeholder is not None:
            sums[..., WITHOUT_ID] += sums[..., placeholder]
            sums[..., placeholder] = 0
        return sums

    return [
        Folds(of_model, sums.map(running), group_count, has_placeholder=placeholder is not None)
        for of_model, sums in zip(zones, in_zones, strict=True)
    ]


def _fold_of_placeholder(sizes: Array) -> int | None:
    """Find a fold that dwarfs many others. It holds an id such as 0 or "guest", which is no one customer."""
    largest = int(sizes[:FOLDS].argmax())
    has_many_ids = np.count_nonzero(sizes[:FOLDS]) >= _MANY_FOLDS
    return largest if has_many_ids and sizes[largest] > _PLACEHOLDER_SHARE * sizes[:FOLDS].sum() else None


class _FoldCounter:
    """For each model and product, it fills a table of (group, zone, fold, side), which it holds flat."""

    def __init__(
        self,
        groups: Groups,
        layout: Layout,
        role: str,
        zones: Sequence[Zones],
        group_count: int,
        products: Sequence[Product],
    ) -> None:
        self._reader = BatchReader(groups.plan, groups.keys)
        self._layout = layout
        self._role = role
        self._zones = zones
        self._has_segments = group_count > 1
        slot_count = group_count * zones[0].count * _SLOTS_PER_ZONE
        self.tables = [{layout.reduced(product): np.zeros(slot_count) for product in products} for _ in zones]
        self.rows_read = 0

    def add(self, rows: pl.DataFrame) -> None:
        batch = self._reader.read(rows.hstack([pl.Series(PLACE, _folds_of(rows[self._role]))]))
        self.rows_read = self._reader.census.counts.read
        assert batch.places is not None
        groups = [None, batch.segment + 1] if self._has_segments else [None]
        for zones, tables, score, side in zip(self._zones, self.tables, batch.scores, batch.sides, strict=False):
            factors = row_factors(score, side, batch.factors, is_finite=batch.is_finite)
            slot_in_zone = batch.places * np.uint8(len(SIDES)) + side
            buckets = zones.bucket_of(score)
            for group in groups:
                first_slot = zones.of_rows(group, score, buckets)
                first_slot *= _SLOTS_PER_ZONE
                self._layout.add_up(tables, np.add(first_slot, slot_in_zone, dtype=np.intp), factors)

    def merge(self, other: Self) -> None:
        for tables, other_tables in zip(self.tables, other.tables, strict=True):
            for product, table in tables.items():
                table += other_tables[product]
        self.rows_read += other.rows_read


def _folds_of(hashes: pl.Series) -> Array:
    """A hash's top bits are its fold."""
    if hashes.has_nulls():
        return np.where(hashes.is_null().to_numpy(), np.uint8(WITHOUT_ID), _folds_of(hashes.fill_null(0)))
    return (as_array(hashes) >> np.uint64(64 - _FOLD_BITS)).astype(np.uint8)
