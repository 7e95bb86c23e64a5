"""Keep the rows down to each group's cut, in rank order.

Rows with the same score are ordered by *lot*: a hash of their id, or else of the whole row. So the choice among them
favours no kind of row, and does not depend on the order in which they were read.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, changes
from fastlift.engines.spill import Spill, sort_frames
from fastlift.errors import source_changed
from fastlift.ranking.tally import POOLED
from fastlift.rows.batch import PLACE
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import BatchReader
from fastlift.sources.source import column

# Sorting candidates by these columns, all ascending, puts them in rank order.
_RANK_ORDER = ["group", "minus_score", "lot", "row_hash"]


@dataclass(frozen=True)
class Picker:
    """Takes the selected rows in two steps: `candidates` filters each batch, and `ranked` sorts and trims the rest.

    Each array has the shape (groups,).

    Attributes:
        plan: How the rows are read.
        keys: The values of the `by` columns, with a row per segment.
        is_pooled: Whether the rows are taken from the pooled group, rather than from each segment.
        cutoffs: The worst score that is selected, signed so that higher is better. It is NaN where none is.
        wanted: How many rows are selected.
        splits_tie: Whether only some of the rows at the cut-off are selected.
        sizes: How many scored rows there are in all.
        id_columns: The columns whose hash is a row's lot. Without any, the whole row is hashed.
    """

    plan: RowPlan
    keys: pl.DataFrame
    is_pooled: bool
    cutoffs: Array
    wanted: Array
    splits_tie: Array
    sizes: Array
    id_columns: list[str]

    def candidates(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Yield the rows that reach their group's cut-off, with the columns to sort them by.

        `batches` are cleaned, and carry the source's columns in the struct `row`. So do the candidates.
        """
        reader = BatchReader(self.plan, self.keys)
        for rows in batches:
            batch = reader.read(rows.drop("row").with_row_index(PLACE))
            (score,) = batch.scores
            group = np.full_like(batch.segment, POOLED) if self.is_pooled else batch.segment + 1
            picked = np.flatnonzero(score >= self.cutoffs.take(group))
            if len(picked):
                assert batch.places is not None
                yield self._with_sort_keys(rows["row"].gather(batch.places[picked]), group[picked], score[picked])

    def ranked(self, candidates: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Sort the candidates, and yield the selected ones with the columns `group`, `row`, `rank` and `bin`.

        If a group has fewer candidates than it wants, the source has changed since the cut-offs were found.
        """
        missing = self.wanted.copy()
        place_in_group = _RunNumbering()
        place_in_tie = _RunNumbering()
        for rows in sort_frames(self._with_fair_lots(candidates), _RANK_ORDER, limits.SELECT_BYTES):
            group = rows["group"].to_numpy()
            rank = place_in_group.number(group) + 1
            bin_number = self._bin_numbers(rows, group, rank, place_in_tie)
            is_wanted = rank <= self.wanted[group]
            missing -= np.bincount(group[is_wanted], minlength=len(missing))
            yield rows.select("group", "row", rank=rank, bin=bin_number).filter(is_wanted)
        if missing.any():
            raise source_changed()

    def of_groups(self, groups: slice) -> "Picker":
        """The same picker, wanting no row of any other group. A Spark task ranks only some of them."""
        wanted = np.zeros_like(self.wanted)
        wanted[groups] = self.wanted[groups]
        return replace(self, wanted=wanted)

    def _with_sort_keys(self, source_rows: pl.Series, group: Array, score: Array) -> pl.DataFrame:
        columns = source_rows.struct.unnest()
        row_hash = _hash_rows(columns)
        return pl.DataFrame(
            {
                "group": group,
                "minus_score": 0.0 - score,  # unlike -score, this gives both zeros the same sign
                "lot": self._hash_ids(columns) if self.id_columns else row_hash,
                "row_hash": row_hash,
                "row": source_rows,
            }
        )

    def _hash_ids(self, columns: pl.DataFrame) -> pl.Series:
        ids = columns.select(column(name).cast(pl.String) for name in self.id_columns)
        if ids.width == 1:
            return ids.to_series().hash()
        return _hash_rows(ids)

    def _bin_numbers(self, rows: pl.DataFrame, group: Array, rank: Array, place_in_tie: "_RunNumbering") -> Array:
        """Return the bin of each sorted row, counted from 1."""
        bins = self.plan.options.bin_count
        if self.plan.options.ties == "keep":  # a whole tie goes to the bin that it starts in
            rows_above_tie = rank - 1 - place_in_tie.number(group, rows["minus_score"].to_numpy())
            return np.asarray(rows_above_tie * bins // self.sizes[group] + 1)
        return np.asarray(-(-rank * bins // self.sizes[group]))  # rank * bins / size, rounded up

    def _with_fair_lots(self, candidates: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Yield the candidates, with new lots for those in a tie that the cut splits.

        Identical rows draw the same lot, and would be taken or left together. So the copies are numbered, and each
        draws again from its old lot and its number.
        """
        with Spill() as spill:
            contested = []
            for rows in candidates:
                group = rows["group"].to_numpy()
                is_contested = self.splits_tie[group] & (rows["minus_score"].to_numpy() == -self.cutoffs[group])
                if is_contested.any():
                    contested.append(spill.put(rows.filter(is_contested)))
                    rows = rows.filter(~is_contested)
                yield rows

            place_among_copies = _RunNumbering()
            for rows in sort_frames(map(spill.get, contested), _RANK_ORDER, limits.SELECT_BYTES):
                copy_number = place_among_copies.number(rows["group"].to_numpy(), rows["lot"].to_numpy())
                yield rows.with_columns(lot=_hash_rows(rows.select("lot", copy=copy_number)))


def with_rank_and_bin(ranked: pl.DataFrame, names: list[str], added: dict[str, str]) -> pl.DataFrame:
    """Turn a frame from `Picker.ranked` into the rows that the user gets.

    They have the source's columns in `names`, and then the `added` ones, such as `rank`. That maps each one's name in
    `ranked` to its final name.
    """
    added_columns = [ranked[name].alias(final_name) for name, final_name in added.items()]
    return ranked["row"].struct.unnest().select(map(column, names)).hstack(added_columns)


class _RunNumbering:
    """Numbers the rows of each run of equal values from 0, even where a run goes on into the next batch.

    The batches [a, a, b] and [b, b, c] get the numbers [0, 1, 0] and [1, 2, 0].
    """

    def __init__(self) -> None:
        self._last_row: list[object] = []
        self._last_run_length = 0

    def number(self, *columns: Array) -> Array:
        """Number the rows of the next batch. A run ends where any of its columns changes."""
        starts_run = np.logical_or.reduce([changes(values) for values in columns])
        places = np.arange(len(starts_run))
        # A run that began in an earlier batch has its start at a negative place. That place also serves as the filler
        # for rows that start no run, since the running maximum passes over it.
        earlier_start = -self._last_run_length
        run_start = np.where(starts_run, places, earlier_start)
        first_row = [values[0] for values in columns]
        if first_row == self._last_row:
            run_start[0] = earlier_start
        numbers: Array = places - np.maximum.accumulate(run_start)

        self._last_row = [values[-1] for values in columns]
        self._last_run_length = int(numbers[-1]) + 1
        return numbers


def _hash_rows(rows: pl.DataFrame) -> pl.Series:
    """Hash each row's values, whatever the order of the columns and the numbering of any categories."""
    columns = []
    for name, dtype in sorted(rows.schema.items()):
        plain_dtype = _without_categories(dtype)
        columns.append(column(name) if plain_dtype == dtype else column(name).cast(plain_dtype))
    return rows.select(columns).hash_rows()


def _without_categories(dtype: Any) -> Any:
    """Return a type with text in place of categories, whose numbers depend on the order in which rows were met."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _without_categories(field.dtype) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(_without_categories(dtype.inner))
    if isinstance(dtype, pl.Array):
        return pl.Array(_without_categories(dtype.inner), dtype.size)
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return pl.String
    return dtype
