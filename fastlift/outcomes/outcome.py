"""The facts that describe a kind of outcome. Other code asks for these, and never which kind it is."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from fastlift.factors import Factor

# `best_model` and `calibration` are not among these, since they suit every outcome.
FindingKind = Literal[
    "capture", "class_means", "effect", "targeting", "profit", "bin_order", "segment_ranking", "segment_rate"
]


class Response(NamedTuple):
    """The column that says what happened to each row."""

    role: str  # the option that names it
    column: str | None  # None if it is to be found by its usual name
    is_yes_or_no: bool  # otherwise it is a number


class ClassColumn(NamedTuple):
    """An input column of classes, some of which the user singles out."""

    role: str  # the option that names the column
    column: str | None  # None if it is to be found by its usual name
    flag: str  # the option that names the classes
    given: tuple[str, ...]  # the classes that it named
    meaning: str  # what they are, in an error
    ranks_each: bool = False  # each is the event in its turn; otherwise they are taken together


class Sides(NamedTuple):
    """Every sum is kept for two sides of the rows. These are their names in an error."""

    role: str  # the option that names the column which splits the rows
    column: str | None
    noun: str
    names: tuple[str, str]  # side 0, then side 1


class Headline(NamedTuple):
    """The figure that is read at the headline cut."""

    name: str
    no_effect: int  # its value if the ranking, or the treatment, does nothing

    @property
    def column(self) -> str:
        """In the summary."""
        return f"{self.name}_at"

    @property
    def upper_bound(self) -> str:
        return f"{self.column}_high"

    @property
    def cumulative(self) -> str:
        """In the gains table."""
        return f"cum_{self.name}"


LIFT = Headline("lift", no_effect=1)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    name: str  # `report/vocabulary.py` finds its words by this
    description: str  # in an error

    # What is read.
    response: Response
    class_columns: tuple[ClassColumn, ...] = ()
    inputs: tuple[Factor, ...] = ()
    sides: Sides
    classes: tuple[str, ...] = ()  # if each model has a score, and so a series, per class

    # What is measured.
    measures: frozenset[str]  # by their `listed_as`. A measure without that name suits every outcome
    captured: Literal["positives", "total"] | None  # the column of which gain is a share, if there is a gain
    headline: Headline
    areas: tuple[str, ...]  # over the whole ranking. Models are compared by the first that a run has
    has_normalised_gini: bool = False  # for which the rows are also ranked by their actual rate

    # What is said.
    findings: frozenset[FindingKind]
    judges_only_ok_groups: bool = False  # otherwise a group needs just enough positives, whatever its status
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
