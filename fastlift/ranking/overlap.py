"""A further pass for comparing models: which rows two headline cuts have in common."""

from functools import partial
from typing import Self

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.engines.engine import Engine
from fastlift.errors import source_changed
from fastlift.ranking.census import Census
from fastlift.ranking.sums import VARIANCE_MEASURES, Layout, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import BatchReader

ABOVE, AT = 0, 1


def count_overlap(engine: Engine, census: Census, cutoffs: list[Array]) -> list[Sums]:
    """For each later model, sums of shape (group, first model's side, this model's side).

    A side is ABOVE or AT the group's cut-off. Rows below either one follow from the models' own tallies.
    """
    counter = engine.fold("Comparing models", partial(_Overlap, census.plan, census.layout, census.keys, cutoffs))
    if counter.rows_read != census.findings.counts["read"]:
        raise source_changed()
    found = (dict(zip(counter.products, np.moveaxis(table, -1, 1), strict=True)) for table in counter.tables)
    return [Sums(census.layout, arrays).reweighted(census.negative_weight) for arrays in found]


class _Overlap:
    def __init__(self, plan: RowPlan, layout: Layout, keys: pl.DataFrame, cutoffs: list[Array]) -> None:
        self._reader, self._layout, self._cutoffs = BatchReader(plan, keys), layout, cutoffs
        self.products = list(dict.fromkeys(layout.measures[measure] for measure in VARIANCE_MEASURES))
        self.tables = np.zeros((len(cutoffs) - 1, len(self.products), keys.height + 1, 2, 2, 2))
        self.rows_read = 0

    def add(self, rows: pl.DataFrame) -> None:
        batch = self._reader.read(rows)
        self.rows_read = self._reader.findings.counts["read"]
        # Only rows that the first model selects in some group can be common to two cuts.
        batch = batch.take(np.flatnonzero(batch.scores[0] >= np.nanmin(self._cutoffs[0])))
        terms = dict(zip(self._layout.products, self._layout.terms(batch.factors, batch.scores[0]), strict=True))
        pooled = np.full(len(batch.segment), POOLED)
        for group in [pooled, batch.segment + 1] if self._reader.plan.keys else [pooled]:
            first, *others = [(s, cutoff.take(group)) for s, cutoff in zip(batch.scores, self._cutoffs, strict=True)]
            is_selected, first_slot = first[0] >= first[1], 4 * group + 2 * (first[0] == first[1])
            for table, (score, cutoff) in zip(self.tables, others, strict=True):
                both = np.flatnonzero(is_selected & (score >= cutoff))
                slot = 2 * (first_slot + (score == cutoff)).take(both) + batch.positive.take(both)
                for sums, term in zip(table, map(terms.get, self.products), strict=True):
                    np.add.at(sums.reshape(-1), slot, term.take(both) if isinstance(term, np.ndarray) else 1.0)

    def merge(self, other: Self) -> None:
        self.tables += other.tables
        self.rows_read += other.rows_read
