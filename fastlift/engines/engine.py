"""All that ranking asks of the machinery that scans rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, Self, TypeVar

import polars as pl

from fastlift.arrays import Array


class Accumulator(Protocol):
    def add(self, rows: pl.DataFrame) -> None: ...

    def merge(self, other: Self) -> None: ...


A = TypeVar("A", bound=Accumulator)


@dataclass(frozen=True)
class Parcels:
    """Rows for consecutive parts, in one array. They can be written at once, however many parts there are."""

    rows: Array
    first_part: int
    ends: list[int]

    def __iter__(self) -> Iterator[tuple[int, slice]]:
        """Each part that gets any rows, and which."""
        bounds = enumerate(pairwise([0, *self.ends]), self.first_part)
        return ((part, slice(start, end)) for part, (start, end) in bounds if end > start)


RESULT = -1  # the address of the caller
Message = tuple[int, Any]  # a part's number and an array or frame for it; or RESULT, and anything that pickles
Route = Callable[[Iterator[pl.DataFrame]], Iterable[Message | Parcels]]
Reduce = Callable[[int, Iterator[Any]], Iterable[Message | Parcels]]


class Engine(Protocol):
    """Runs a `RowPlan`'s cleaned batches through per-batch code, in any order and any split."""

    def survey(self) -> tuple[int, pl.DataFrame]:
        """A rough row count, and the `ranked_roles` of some rows. They tune speed, never results."""

    def fold(self, step: str, start: Callable[[], A]) -> A:
        """Add every batch to some accumulator, and merge them."""

    def shuffle(self, step: str, route: Route, reduce: Reduce, rounds: int = 1) -> list[Any]:
        """Let `route` address rows to numbered parts, and `reduce` each part. Returns what was sent to RESULT.

        With several rounds, `reduce` may address rows to the parts of the next one.
        """
