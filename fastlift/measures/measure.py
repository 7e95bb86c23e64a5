"""What every measure has in common."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from fastlift.factors import Factor
from fastlift.measures.binned import Binned
from fastlift.measures.formulas import Formulas
from fastlift.measures.pairs import Difference
from fastlift.measures.sums import EDGE, Cut
from fastlift.observations import Observation
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.marks import Objective, Statistic
from fastlift.ranking.sums import Derived, Product
from fastlift.rows.plan import ModelKind

# How a report prints a column.
Format = Literal[
    "whole",  # an integer
    "count",  # of rows, which weights and ties can make fractional
    "share",  # a percentage
    "rate",  # of the outcome: a percentage for a label, and a number for a target
    "lift",  # two decimals
    "fine",  # three decimals, as for AUC
    "money",  # an amount, without decimals once it is large
    "score",  # as many digits as tell the column's values apart
    "p",  # a p-value
    "text",
]
Figures = Mapping[str, Any]  # one group's values, by the names of their formulas


class Column(NamedTuple):
    """A column of a table, as a report shows it."""

    name: str
    header: str  # `$rows` and `$positives` stand for what the user calls them
    format: Format
    needs_outcomes: bool = True  # otherwise it has values in a check without labels too
    is_effect: bool = False  # it rests on a campaign's effect, so it is null unless that was randomized


def as_effects(*columns: Column) -> tuple[Column, ...]:
    """The same columns, marked as resting on a campaign's effect."""
    return tuple(column._replace(is_effect=True) for column in columns)


def with_interval(name: str, header: str, format: Format) -> tuple[Column, ...]:
    """A column, and the two that hold the ends of its 95% interval."""
    return (
        Column(name, header, format),
        Column(f"{name}_low", f"{header}, low", format),
        Column(f"{name}_high", f"{header}, high", format),
    )


class Measure:
    """Some columns of the tables: what the scan must sum for them, and their formulas over those sums.

    A subclass sets the attributes and overrides the methods that it needs. `amount.py` is a small example.

    Attributes:
        columns: Every column that its formulas give. The tables and reports look them up by name.
        listed_as: Its name in the `measures` of the outcomes that it suits. None suits them all.
        inputs: The columns of the source that it reads, besides the score and the outcome.
        kinds: The kinds of model that it is for. Nearly all are for the user's scores.
        compares: The name of the figure that `difference` tests, if it compares models.
        sums: The products that the scan must sum. `ROWS`, `SIZE` and `OUTCOME` are always summed.
        derived: Factors of those products that are worked out from a row's other factors.
        overlap_sums: The products that `difference` needs summed over the rows that two models both select.
        compared_at: The cut whose overlap that is.
        fold_sums: The products that it needs per fold, if the run has a cluster. The `RUNNING` ones always are.
        fold_cuts: Where it needs them, besides the edges.
        depths: Further depths at which the ranking must be exact, as shares.
        forecasts: It needs the ranking exact at the depths of `forecast.py`.
        objectives: What it needs the exact optimum of, over all thresholds, as in `ks.py`.
        statistics: What it needs every row's rank for, as in `auc.py`.
    """

    columns: ClassVar[tuple[Column, ...]] = ()
    listed_as: ClassVar[str | None] = None
    inputs: ClassVar[tuple[Factor, ...]] = ()
    kinds: ClassVar[tuple[ModelKind, ...]] = ("score",)
    compares: ClassVar[str] = ""
    forecasts: ClassVar[bool] = False
    sums: Sequence[Product] = ()
    derived: Sequence[Derived] = ()
    overlap_sums: Sequence[Product] = ()
    compared_at: Cut = EDGE
    fold_sums: Sequence[Product] = ()
    fold_cuts: Sequence[Cut] = ()
    depths: Sequence[float] = ()
    objectives: Sequence[Objective] = ()
    statistics: Sequence[Statistic] = ()

    def __init__(self, options: Options) -> None:
        self.options = options
        self.outcome = outcome_of(options)

    @staticmethod
    def applies(options: Options) -> bool:
        """Whether the user asked for it."""
        return True

    def gains(self) -> Formulas:
        """Its columns of the gains table. They are evaluated at the end of each bin."""
        return {}

    def summary(self) -> Formulas:
        """Its columns of the summary. They are evaluated once per group, at the headline cut."""
        return {}

    def diagnostics(self) -> Formulas:
        """Figures that `observations` needs and no table shows. They are evaluated as the summary's are."""
        return {}

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        """What a reader should know about a model. `pooled` has the summary and diagnostics of all rows together."""
        return iter(())

    def difference(self) -> Difference:
        """The later model's figure less the earlier one's, as formulas over the frame of pairs."""
        raise NotImplementedError
