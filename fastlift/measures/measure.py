"""What every measure has in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from fastlift.arrays import Array
from fastlift.factors import Factor
from fastlift.measures.binned import Binned
from fastlift.observations import Observation
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.marks import Objective, Statistic
from fastlift.ranking.sums import Derived, Product, Sums
from fastlift.rows.plan import Kind

Columns = dict[str, Array]  # each with a row per group; in the gains table, with a column per bin
Format = Literal["whole", "count", "share", "rate", "lift", "fine", "money", "score", "p", "text"]


@dataclass(frozen=True)
class Column:
    name: str
    header: str  # `$rows` and `$positives` stand for what they are called
    format: Format
    needs_outcomes: bool = True  # otherwise it has values in a check without labels too


def with_interval(name: str, header: str, format: Format) -> tuple[Column, ...]:
    ends = (Column(f"{name}_{end}", f"{header}, {end}", format) for end in ("low", "high"))
    return Column(name, header, format), *ends


@dataclass(frozen=True)
class Compared:
    """Two models of the same rows."""

    against: Binned
    model: Binned
    overlap: Sums  # of the rows above or at both headline cuts: sides x groups x 2 x 2


@dataclass(frozen=True)
class Difference:
    """`model` less `against`."""

    value: Array
    variance: Array


class Measure:
    columns: ClassVar[tuple[Column, ...]] = ()
    listed_as: ClassVar[str | None] = None  # in the `measures` of the outcomes that it suits. None suits them all
    inputs: ClassVar[tuple[Factor, ...]] = ()  # the columns that it reads, besides the score and the outcome
    kinds: ClassVar[tuple[Kind, ...]] = ("score",)  # of the models that it is for
    compares: ClassVar[str] = ""  # the name of what `difference` tests
    # Besides the rows, their size and their outcome:
    sums: Sequence[Product] = ()
    derived: Sequence[Derived] = ()
    overlap_sums: Sequence[Product] = ()
    # The tally is exact at every bin edge. These ask for more:
    objectives: Sequence[Objective] = ()
    statistics: Sequence[Statistic] = ()

    def __init__(self, options: Options) -> None:
        self.options = options
        self.outcome = outcome_of(options)

    @staticmethod
    def applies(options: Options) -> bool:
        """Whether the user asked for it."""
        return True

    def gains(self, model: Binned) -> Columns:
        return {}

    def summary(self, model: Binned) -> Columns:
        return {}

    def difference(self, pair: Compared) -> Difference:
        raise NotImplementedError

    def observations(self, model: Binned, gains: Columns, summary: Columns) -> Iterator[Observation]:
        """On the pooled rows, which are the model's first group here. The columns are every measure's."""
        return iter(())
