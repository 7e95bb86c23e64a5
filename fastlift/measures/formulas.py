"""Formulas are Polars expressions over the frame of sums. This module works out which columns they need.

The frame has no fixed set of columns. Each is defined where it is used, in one of two ways:

- A *reading* is read off the ranked rows, as an array. `sums.py` defines the usual ones.
- A *step* is an expression that is worth a name, because several formulas use it or it looks along a group's bins.

Both give back a `pl.col`. `prerequisites` follows such columns from some formulas to their definitions, so a run
computes only what its measures mention, and computes it once.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import Array

Formulas = dict[str, pl.Expr]  # by the name of the column that each gives
Reader = Callable[[Any], Array]  # from a `Binned` model or, for the frame of pairs, from a `Compared` pair

NULL = pl.lit(None, pl.Float64)
ROUNDING = 1e-12  # a difference of sums that is this small a share of them is taken for 0

_NO_OPTIMISATIONS = pl.QueryOptFlags.none()

_readers: dict[str, Reader] = {}
_steps: dict[str, pl.Expr] = {}
_steps_called: dict[str, list[str]] = defaultdict(list)
_serial_numbers = count()  # they keep columns apart that were given the same name


def reading(name: str, read: Reader) -> pl.Expr:
    """Define a column that `read` takes from each model. Do so once, at the top of a module.

    The array has a row per group. It has a column per edge, a column per bin, or one column for the whole group.
    NaN becomes null.
    """
    column = f"{name} #{next(_serial_numbers)}"
    _readers[column] = read
    return pl.col(column)


def step(name: str, formula: pl.Expr) -> pl.Expr:
    """Define a column that holds an intermediate result. An equal step of the same name is reused."""
    for column in _steps_called[name]:
        if _steps[column].meta.eq(formula):
            return pl.col(column)
    column = f"{name} #{next(_serial_numbers)}"
    _steps[column] = formula
    _steps_called[name].append(column)
    return pl.col(column)


class Prerequisites(NamedTuple):
    """The columns that some formulas need: the readings, and then the steps, in stages that build on one another."""

    readers: dict[str, Reader]
    stages: list[list[pl.Expr]]

    def frame(self, models: Sequence[object], groups: int, edges: int) -> pl.DataFrame:
        """A frame of these columns, with a row per model, group and edge, in that order."""
        frame = pl.DataFrame([_read(name, read, models, groups, edges) for name, read in self.readers.items()]).lazy()
        for stage in self.stages:
            frame = frame.with_columns_seq(stage)
        return as_written(frame)


def prerequisites(columns: Iterable[str]) -> Prerequisites:
    """Everything that must be read and worked out for a frame to have the named columns."""
    readers: dict[str, Reader] = {}
    stage_of: dict[str, int] = {}
    stages: dict[int, list[pl.Expr]] = defaultdict(list)

    def require(column: str) -> int:
        """Returns how many stages must run before the column exists."""
        if column in _readers:
            readers[column] = _readers[column]
            return 0
        if column not in _steps:
            raise LookupError(f"The frame of sums has no column {column!r}. Build formulas from measures/sums.py")
        if column not in stage_of:
            formula = _steps[column]
            stage_of[column] = 1 + max(map(require, formula.meta.root_names()), default=0)
            stages[stage_of[column]].append(formula.alias(column))
        return stage_of[column]

    for column in columns:
        require(column)
    return Prerequisites(readers, [stages[number] for number in sorted(stages)])


def columns_in(formulas: Iterable[pl.Expr]) -> list[str]:
    """The names of the columns that the formulas mention."""
    return [column for formula in formulas for column in formula.meta.root_names()]


def as_columns(formulas: Mapping[str, pl.Expr]) -> list[pl.Expr]:
    """The formulas under their names, ready for `select`."""
    return [formula.alias(name) for name, formula in formulas.items()]


def as_written(query: pl.LazyFrame) -> pl.DataFrame:
    """Run a query over a frame of sums. It is so small that optimising the query would take longer than running it."""
    return query.collect(engine="in-memory", optimizations=_NO_OPTIMISATIONS)


def evaluated(frame: pl.DataFrame, columns: Sequence[pl.Expr]) -> pl.DataFrame:
    """The given columns of a frame, with null for whatever is undefined. An overflow can give NaN even so."""
    result = as_written(frame.lazy().select_seq(columns))
    may_have_nan = any(column.dtype.is_float() and math.isnan(column.sum()) for column in result)
    return result.fill_nan(None) if may_have_nan else result


def _read(name: str, read: Reader, models: Sequence[object], groups: int, edges: int) -> pl.Series:
    of_models = [_per_edge(read(model), groups, edges) for model in models]
    column = of_models[0] if len(models) == 1 else np.stack(of_models)
    return pl.Series(name, column.ravel(), nan_to_null=column.dtype.kind == "f")


def _per_edge(values: Array, groups: int, edges: int) -> Array:
    """Spread a reading over the shape (groups, edges)."""
    if values.shape == (groups, edges):
        return values
    spread = np.zeros((groups, edges), dtype=values.dtype)
    _, width = values.shape
    if width == 1:
        spread[:] = values
    else:  # the last edge is the headline cut, which ends no bin, so a value per bin leaves 0 there
        spread[:, :width] = values
    return spread


def ratio(numerator: pl.Expr | float, denominator: pl.Expr) -> pl.Expr:
    """Division that gives null where the denominator is 0."""
    return numerator / pl.when(denominator != 0).then(denominator)


def ratio_if_positive(numerator: pl.Expr | float, denominator: pl.Expr) -> pl.Expr:
    """Division that gives null unless the denominator is above 0."""
    return numerator / pl.when(denominator > 0).then(denominator)


def added(terms: Iterable[pl.Expr]) -> pl.Expr:
    """The sum of some expressions, row by row. Unlike `pl.sum_horizontal`, it is null if any of them is."""
    result, *others = terms
    for term in others:
        result = result + term
    return result


def unless_rounding(difference: pl.Expr, scale: pl.Expr) -> pl.Expr:
    """A difference that cannot be negative, or 0 where it is only the rounding error of sums of size `scale`."""
    return pl.when(difference <= ROUNDING * scale).then(0.0).otherwise(difference)


def remainder(whole: pl.Expr, part: pl.Expr) -> pl.Expr:
    """`whole` less `part`, which is exactly 0 where only rounding tells them apart."""
    rest = whole - part
    return pl.when(rest.abs() > ROUNDING * whole.abs()).then(rest).otherwise(0.0)


def first_that_holds(conditions: Mapping[str, pl.Expr]) -> pl.Expr:
    """The name of the first condition that is true, or null if none is."""
    name_so_far = pl.lit(None, pl.String)
    for name, holds in reversed(list(conditions.items())):
        name_so_far = pl.when(holds).then(pl.lit(name)).otherwise(name_so_far)
    return name_so_far


def computed_by(function: Callable[..., Array], *arguments: pl.Expr) -> pl.Expr:
    """Apply a function of NumPy arrays that Polars lacks, such as a distribution. It sees null as NaN."""

    def apply(columns: Sequence[pl.Series]) -> pl.Series:
        return pl.Series(function(*(column.to_numpy() for column in columns)), dtype=pl.Float64, nan_to_null=True)

    return pl.map_batches(list(arguments), apply, return_dtype=pl.Float64)
