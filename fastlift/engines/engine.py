"""All that ranking asks of the machinery that scans rows."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import polars as pl

from fastlift.arrays import Array


class Accumulator(Protocol):
    """What one thread or task has learnt from the batches that it was given."""

    def add(self, rows: pl.DataFrame) -> None:
        """Take in one cleaned batch."""

    def merge(self, other: Self) -> None:
        """Take in all that another thread or task has learnt."""


class Message(NamedTuple):
    """Rows addressed to one part, or to several consecutive parts.

    The rows of all those parts lie in one array or frame, so that an engine can write them at once.
    """

    rows: Array | pl.DataFrame
    first_part: int
    ends: list[int]  # where each part's rows end

    @classmethod
    def to_part(cls, part: int, rows: Array | pl.DataFrame) -> Self:
        """Address all the rows to the same part."""
        return cls(rows, part, [len(rows)])

    def slice_by_part(self) -> dict[int, slice]:
        """Which of the rows each part gets. A part that gets none is left out."""
        slices = {}
        start = 0
        for part, end in enumerate(self.ends, self.first_part):
            if end > start:
                slices[part] = slice(start, end)
            start = end
        return slices


AnyAccumulator = TypeVar("AnyAccumulator", bound=Accumulator)
Result = TypeVar("Result")
RouteResult = TypeVar("RouteResult")
PartResult = TypeVar("PartResult")

# A generator that yields messages, and then returns a result. For Spark's sake the result must pickle.
Sending = Generator[Message, None, Result]
Route = Callable[[Iterator[pl.DataFrame]], Sending[RouteResult]]  # is given some of the cleaned batches
Reduce = Callable[[int, Iterator[Any]], Sending[PartResult]]  # is given a part's number, and its rows in chunks


class Engine(Protocol):
    """Runs a `RowPlan`'s cleaned batches through per-batch code, in any order and any split."""

    def survey(self) -> tuple[int, pl.DataFrame]:
        """Return a rough row count, and the plan's `ranked_roles` of some rows. They tune speed, never results."""

    def fold(self, step: str, start: Callable[[], AnyAccumulator]) -> AnyAccumulator:
        """Add every batch to one of the accumulators that `start` makes, and merge them.

        `step` is what the progress display calls this scan.
        """

    def shuffle(
        self, step: str, route: Route[RouteResult], reduce: Reduce[PartResult], rounds: int = 1
    ) -> tuple[list[RouteResult], list[PartResult]]:
        """Let `route` send rows to numbered parts, and then call `reduce` on each part that got any.

        With several rounds, `reduce` may send rows on to the parts of the next round.

        Returns what each call of `route` returned, and what each call of `reduce` returned, in any order.
        """


class MessagesThenResult(Generic[Result]):
    """Lets a `for` loop take a generator's messages without losing its result, which is `result` after the loop."""

    result: Result

    def __init__(self, sending: Sending[Result]) -> None:
        self._sending = sending

    def __iter__(self) -> Iterator[Message]:
        self.result = yield from self._sending
