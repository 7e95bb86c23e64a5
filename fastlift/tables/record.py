"""What a run evaluated and what it noticed."""

import shlex
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from fastlift.notes import Note
from fastlift.observations import ScoreName
from fastlift.options import CheckLimits, Options, flag_of
from fastlift.outcomes import Outcome, outcome_of
from fastlift.text import exact


@dataclass(frozen=True)
class Series:
    """A model or, with `--classes`, one class of it. `low` says that a low score ranks first."""

    name: str
    low: bool
    float32: bool
    class_name: str | None = None

    @property
    def full_name(self) -> ScoreName:
        return ScoreName(self.name, self.class_name)

    def show(self, score: float) -> str:
        """The shortest text that selects the same rows when it is typed as a cut-off."""
        if self.float32:
            score = float(str(np.float32(score)))
        return exact(score)

    def rule(self, score: float) -> str:
        """The condition that a cut-off stands for, such as `score >= 0.43`."""
        comparison = "<=" if self.low else ">="
        return f"{self.name} {comparison} {self.show(score)}"


@dataclass(frozen=True)
class SegmentColumn:
    """A `--by` column."""

    name: str  # in the tables
    period: str | None  # such as "month", if it holds dates that were grouped


@dataclass(frozen=True)
class Classes:
    """How a column's values were taken, as the data spells them. Rare ones may be free text, so they go unnamed."""

    wanted: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    rare_others: int = 0


@dataclass(frozen=True)
class Check:
    """What a check was made against."""

    baseline: str
    limits: CheckLimits


class RowCounts(TypedDict):
    """How many rows a run met. `--count` lets one line of the source stand for many rows."""

    read: int  # lines
    left_out: int  # lines
    counted: int  # rows, with or without a score and a label
    without_score: int  # rows
    without_label: int  # rows that have a score


@dataclass(frozen=True)
class Record:
    """Everything about a run but its tables. It is saved as `run.json`."""

    options: Options  # with the columns that were found by default
    arguments: dict[str, Any]  # the keywords that make these results again
    sources: tuple[str, ...]
    outcome_sources: tuple[str, ...]  # of --outcomes
    from_files: bool
    series: tuple[Series, ...]
    segment_columns: tuple[SegmentColumn, ...]
    has_outcomes: bool
    label: Classes
    treatment: Classes
    rows: RowCounts
    notes: tuple[Note, ...]
    as_of: str | None
    ran_at: str | None = field(compare=False)
    check: Check | None = None

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.options)

    @property
    def labelled_share(self) -> float:
        """The share of the scored rows that have a label."""
        if not self.has_outcomes:
            return 0.0
        return max(1 - self.rows["without_label"] / max(self.scored_rows, 1), 0.0)

    @property
    def scored_rows(self) -> int:
        return self.rows["counted"] - self.rows["without_score"]

    def renamed(self, names: Any) -> "Record":
        """With other words for the rows and the positives."""
        return replace(self, options=replace(self.options, names=Options.parse({"names": names}).names))

    def command(self) -> str:
        """The command, or the library call, that makes these results."""
        verb = "check" if self.check else "run"
        return self._shell_command(verb) if self.from_files else self._library_call(verb)

    def _library_call(self, verb: str) -> str:
        keywords = []
        for name, argument in self.arguments.items():
            if isinstance(argument, tuple) and len(argument) == 1:
                (argument,) = argument
            keywords.append(f"{name}={argument!r}")
        return f"fastlift.{verb}(frame, {', '.join(keywords)})"

    def _shell_command(self, verb: str) -> str:
        words = ["fastlift", verb, *self.sources]
        for name, argument in self.arguments.items():
            repeats = argument if isinstance(argument, tuple) else (argument,)
            for value in repeats:
                words.append(flag_of(name))
                if isinstance(value, float):
                    words.append(exact(value))
                elif value is not True:  # a switch takes no value
                    words.append(str(value))
        return shlex.join(words)
