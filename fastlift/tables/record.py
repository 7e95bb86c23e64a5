"""What a run evaluated and what it noticed."""

import shlex
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastlift.notes import Note
from fastlift.observations import ScoreName
from fastlift.options import CheckLimits, Options, flag_of
from fastlift.outcomes import Outcome, outcome_of
from fastlift.text import exact


@dataclass(frozen=True)
class Series:
    """A model or, with `--classes`, one class of it."""

    name: str
    low: bool
    float32: bool
    class_name: str | None = None

    @property
    def full_name(self) -> ScoreName:
        return ScoreName(self.name, self.class_name)

    def show(self, score: float) -> str:
        """The shortest text that selects the same rows when it is typed as a cut-off."""
        return exact(float(str(np.float32(score))) if self.float32 else score)

    def rule(self, score: float) -> str:
        return f"{self.name} {'<=' if self.low else '>='} {self.show(score)}"


@dataclass(frozen=True)
class SegmentColumn:
    name: str  # in the tables
    period: str | None


@dataclass(frozen=True)
class Classes:
    """How a column's values were taken, as the data spells them. Rare ones may be free text, so they go unnamed."""

    wanted: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    rare_others: int = 0


@dataclass(frozen=True)
class Check:
    baseline: str
    limits: CheckLimits


@dataclass(frozen=True)
class Record:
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
    rows: dict[str, int]  # lines read and left_out; rows counted, without_score and without_label
    notes: tuple[Note, ...]
    as_of: str | None
    ran_at: str | None = field(compare=False)
    check: Check | None = None

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.options)

    @property
    def labelled_share(self) -> float:
        scored = self.rows["counted"] - self.rows["without_score"]
        return 0.0 if not self.has_outcomes else max(1 - self.rows["without_label"] / max(scored, 1), 0.0)

    def renamed(self, names: Any) -> "Record":
        """With other words for the rows and the positives."""
        return replace(self, options=replace(self.options, names=Options.parse({"names": names}).names))

    def command(self) -> str:
        """The command, or the library call, that makes these results."""
        verb = "check" if self.check else "run"
        if not self.from_files:
            single = {name: v[0] if isinstance(v, tuple) and len(v) == 1 else v for name, v in self.arguments.items()}
            return f"fastlift.{verb}(frame, {', '.join(f'{name}={value!r}' for name, value in single.items())})"
        words = ["fastlift", verb, *self.sources]
        for name, value in self.arguments.items():
            for item in value if isinstance(value, tuple) else [value]:
                words += [flag_of(name)] + (
                    [] if item is True else [exact(item) if isinstance(item, float) else str(item)]
                )
        return shlex.join(words)
