"""Keep the rows down to each group's cut, in rank order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, changes
from fastlift.engines.spill import Spill, sort_frames
from fastlift.errors import source_changed
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import PLACE, BatchReader
from fastlift.sources.source import column

_ORDER = ["group", "minus_score", "lot", "row_hash"]


@dataclass(frozen=True)
class Picker:
    """The arrays have an entry per group. Ties are ordered by lot: a hash of the id, or of the whole row."""

    plan: RowPlan
    keys: pl.DataFrame
    is_pooled: bool
    cutoffs: Array
    wanted: Array  # rows
    splits_tie: Array  # only some of the rows at the cut-off are wanted
    sizes: Array
    id_columns: list[str]

    def candidates(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The rows at or above their group's cut-off, from cleaned batches that carry `row`."""
        reader = BatchReader(self.plan, self.keys)
        for rows in batches:
            batch = reader.read(rows.drop("row").with_row_index(PLACE))
            group = np.zeros_like(batch.segment) if self.is_pooled else batch.segment + 1
            picked = np.flatnonzero(batch.scores[0] >= self.cutoffs.take(group))
            if len(picked):
                assert batch.places is not None
                row = rows["row"].gather(batch.places[picked])
                row_hash = _hash_rows(row.struct.unnest())
                ids = row.struct.unnest().select(column(name).cast(pl.String) for name in self.id_columns)
                lot = ids.to_series().hash() if ids.width == 1 else _hash_rows(ids) if ids.width else row_hash
                order = group[picked], 0.0 - batch.scores[0][picked], lot, row_hash
                yield pl.DataFrame({**dict(zip(_ORDER, order, strict=True)), "row": row})

    def ranked(self, candidates: Iterable[pl.DataFrame], is_due: Array | bool = True) -> Iterator[pl.DataFrame]:
        """The wanted candidates as `group`, `row`, `rank` and `bin`. Needs all of a group's candidates.

        `is_due` says which groups those are. It is read once the candidates have been.
        """
        missing = self.wanted.copy()
        bins, in_group, in_tie = self.plan.options.bin_count, _Numbering(), _Numbering()
        for rows in sort_frames(self._with_fair_lots(candidates), _ORDER, limits.SELECT_BYTES):
            group = rows["group"].to_numpy()
            rank = in_group.number(group) + 1
            if self.plan.options.ties == "keep":
                bin_ = (rank - 1 - in_tie.number(group, rows["minus_score"].to_numpy())) * bins // self.sizes[group] + 1
            else:
                bin_ = -(-rank * bins // self.sizes[group])
            is_wanted = rank <= self.wanted[group]
            missing -= np.bincount(group[is_wanted], minlength=len(missing))
            yield rows.select("group", "row", rank=rank, bin=bin_).filter(is_wanted)
        if (missing * is_due).any():
            raise source_changed()

    def _with_fair_lots(self, candidates: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Identical rows draw the same lot, and would be taken or left together. At the cut, each draws its own."""
        with Spill() as spill:
            tickets = []
            for rows in candidates:
                group = rows["group"].to_numpy()
                is_contested = self.splits_tie[group] & (rows["minus_score"].to_numpy() == -self.cutoffs[group])
                if is_contested.any():
                    tickets.append(spill.put(rows.filter(is_contested)))
                    rows = rows.filter(~is_contested)
                yield rows
            copies = _Numbering()
            for rows in sort_frames(map(spill.get, tickets), _ORDER, limits.SELECT_BYTES):
                copy = copies.number(rows["group"].to_numpy(), rows["lot"].to_numpy())
                yield rows.with_columns(lot=_hash_rows(rows.select("lot", copy=copy)))


def with_rank_and_bin(ranked: pl.DataFrame, names: list[str], added: dict[str, str]) -> pl.DataFrame:
    """The chosen columns of `ranked` rows, then the `added` ones under their final names."""
    numbers = [ranked[name].alias(alias) for name, alias in added.items()]
    return ranked["row"].struct.unnest().select(map(column, names)).hstack(numbers)


class _Numbering:
    """Numbers the rows of each run of equal values from 0, across consecutive batches."""

    def __init__(self) -> None:
        self._last: list[object] = []
        self._next = 0

    def number(self, *columns: Array) -> Array:
        starts = np.logical_or.reduce([changes(values) for values in columns])
        places = np.arange(len(starts))
        first = np.where(starts, places, -self._next)
        first[0] = -self._next if [values[0] for values in columns] == self._last else 0
        numbers: Array = places - np.maximum.accumulate(first)
        self._last, self._next = [values[-1] for values in columns], int(numbers[-1]) + 1
        return numbers


def _hash_rows(rows: pl.DataFrame) -> pl.Series:
    types = sorted(rows.schema.items())
    plain = [column(name) if (own := _spelled_out(dtype)) == dtype else column(name).cast(own) for name, dtype in types]
    return rows.select(plain).hash_rows()


def _spelled_out(dtype: Any) -> Any:
    """With text for categories, whose numbers depend on the order in which the rows were met."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _spelled_out(field.dtype) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(_spelled_out(dtype.inner))
    if isinstance(dtype, pl.Array):
        return pl.Array(_spelled_out(dtype.inner), dtype.size)
    return pl.String if isinstance(dtype, pl.Categorical | pl.Enum) else dtype
