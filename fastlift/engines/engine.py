"""All that ranking asks of the machinery that scans rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, Self, TypeVar

import polars as pl

from fastlift.arrays import Array
from fastlift.rows.plan import RowPlan

T = TypeVar("T")


class Accumulator(Protocol):
    def add(self, rows: pl.DataFrame) -> None: ...

    def merge(self, other: Self) -> None: ...


A = TypeVar("A", bound=Accumulator)
Route = Callable[[Iterator[pl.DataFrame]], Iterator[tuple[int, Array]]]


class Engine(Protocol):
    """Runs a `RowPlan`'s cleaned batches through per-batch code, in any order and any split."""

    def survey(self) -> tuple[int, pl.DataFrame]:
        """A rough row count, and the score columns of some rows. They tune speed, never results."""

    def fold(self, step: str, start: Callable[[], A]) -> A:
        """Add every batch to some accumulator, and merge them."""

    def shuffle(self, step: str, route: Route, reduce: Callable[[int, Iterator[Array]], T]) -> Iterable[T]:
        """Let `route` address arrays to numbered parts, then `reduce` the arrays of each part."""


EngineMaker = Callable[[RowPlan, list[str]], Engine]  # given a plan, and the columns to carry along
