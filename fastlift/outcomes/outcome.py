"""The facts that describe a kind of outcome. Other code asks for these, and never which kind it is.

A column's *role* is the name of the option that gives it, such as "label", "target" or "treatment".
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from fastlift.factors import Factor

# `best_model` and `calibration` are not among these, since they suit every outcome.
FindingKind = Literal[
    "capture",
    "class_means",
    "class_ranking",
    "effect",
    "targeting",
    "profit",
    "bin_order",
    "segment_ranking",
    "segment_rate",
]


class Response(NamedTuple):
    """The column that says what happened to each row."""

    role: str
    column: str | None  # None if it is to be found by its usual name
    is_yes_or_no: bool  # otherwise it is a number


class ClassColumn(NamedTuple):
    """An input column of classes, some of which the user singles out.

    Attributes:
        role: The option that names the column.
        column: The name that was given, or None if the column is to be found by its usual name.
        flag: The flag that singles classes out, such as "--positive".
        given: The classes that it named.
        meaning: What an error calls those classes, such as "event".
        ranks_each: Each of them is the event in its turn. Otherwise they are taken together.
        others_flag: The flag that names the other side, such as "--control". Without one, all other classes are.
        others_given: The classes that it named. Rows of any further class are left out.
    """

    role: str
    column: str | None
    flag: str
    given: tuple[str, ...]
    meaning: str
    ranks_each: bool = False
    others_flag: str | None = None
    others_given: tuple[str, ...] = ()


class Sides(NamedTuple):
    """The column that splits the rows into two sides, such as negatives and positives. Every sum is kept for each."""

    role: str
    column: str | None  # None if it is to be found by its usual name
    noun: str  # what an error calls a side, such as "class" or "arm"
    names: tuple[str, str]  # what an error calls side 0, and side 1


class Headline(NamedTuple):
    """The figure that a result leads with. It is read at the headline depth, which `--at` sets."""

    name: str
    no_effect: int  # its value if the ranking, or the treatment, does nothing

    @property
    def column(self) -> str:
        """The summary's column that holds the figure."""
        return f"{self.name}_at"

    @property
    def upper_bound(self) -> str:
        """The summary's column that holds the upper end of the figure's confidence interval."""
        return f"{self.column}_high"

    @property
    def cumulative(self) -> str:
        """The gains table's column that holds the figure at the end of each bin."""
        return f"cum_{self.name}"


LIFT = Headline("lift", no_effect=1)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What a run's rankings are judged against: which columns are read, what is measured, and what is said.

    Attributes:
        name: The key by which `report/vocabulary.py` finds the outcome's words.
        description: What an error calls it, such as "a label".
        response: The column that says what happened to each row.
        class_columns: The columns of classes to read.
        inputs: The columns of numbers to read.
        sides: The column that splits the rows in two.
        classes: The classes, if each model has a score, and so a series, per class.
        measures: The measures that apply, by their `listed_as`. A measure without that name suits every outcome.
        captured: The column of which gain is a share, or None if there is no gain.
        headline: The figure that a result leads with.
        areas: The figures that describe the whole ranking. Models are compared by the first that a run has.
        has_normalised_gini: Gini is also given as a share of the best possible, for which the rows are ranked once
            more, by their actual rate.
        findings: The kinds of finding that apply.
        judges_only_ok_groups: Findings pass over a group whose status is neither "ok" nor "inverted". Otherwise a
            group needs just enough positives, whatever its status.
        can_be_checked: A run may serve as the baseline of a check.
    """

    name: str
    description: str

    # What is read.
    response: Response
    class_columns: tuple[ClassColumn, ...] = ()
    inputs: tuple[Factor, ...] = ()
    sides: Sides
    classes: tuple[str, ...] = ()

    # What is measured.
    measures: frozenset[str]
    captured: Literal["positives", "total"] | None
    headline: Headline
    areas: tuple[str, ...]
    has_normalised_gini: bool = False

    # What is said.
    findings: frozenset[FindingKind]
    judges_only_ok_groups: bool = False
    can_be_checked: bool = True

    @property
    def sides_are_events(self) -> bool:
        """Whether side 1 holds the rows where something happened."""
        return self.sides.role == self.response.role

    @property
    def has_negatives(self) -> bool:
        """Whether a model ranks positives against negatives, as KS and AUC need."""
        return self.response.is_yes_or_no and self.sides_are_events

    @property
    def has_one_base_rate(self) -> bool:
        """Whether all series are of the same event."""
        return not self.classes

    @property
    def series_keys(self) -> tuple[str, ...]:
        """The columns that tell a table's series apart."""
        return ("model", "class") if self.classes else ("model",)

    @property
    def series_per_model(self) -> int:
        return len(self.classes) or 1
