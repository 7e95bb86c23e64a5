"""Count what a scan met, and refuse what only the whole scan can show to be wrong."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Self

from fastlift.errors import FastliftError
from fastlift.observations import WhyNoLabels
from fastlift.rows.labels import ClassCounts
from fastlift.rows.plan import RowPlan
from fastlift.rows.scores import needs_position
from fastlift.text import counted, quoted

_NUMBERED_CLASSES = {"0", "1", "-1"}  # with other labels, nothing says which element of a vector is the positive's


class NoOutcomesError(FastliftError):
    """No row has a label or a target yet. A check carries on without them, and notes `why`."""

    def __init__(self, message: str, why: WhyNoLabels) -> None:
        super().__init__(message)
        self.why = why

    def __reduce__(self) -> tuple[type[Self], tuple[str, WhyNoLabels]]:
        """Pickle both arguments, so that the error can leave a worker process."""
        return type(self), (str(self), self.why)


@dataclass
class Counts:
    """How many lines and rows a scan met.

    A *line* is one record of the source. With `--count` it stands for that many rows, and otherwise for one.
    """

    # Lines:
    read: int = 0  # that met `--where`, apart from any with a weight or a count of 0
    left_out: int = 0  # of those, because they lack a value which they need
    unmatched: int = 0  # that the joined outcomes do not list
    negative_target: int = 0
    gaps: Counter[str] = field(default_factory=Counter)  # that lack a value, by its role, such as "score0" or "weight"

    # The rows that the lines stand for:
    counted: int = 0  # all that were read
    without_score: int = 0  # that lack any of the scores
    without_label: int = 0  # that have the scores, but no label or target

    def add(self, other: Self) -> None:
        """Add what another thread or task counted."""
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)


class Census:
    """What a scan learnt about the rows, besides their sums.

    Attributes:
        classes: What each column of classes held, by role.
    """

    def __init__(self) -> None:
        self.counts = Counts()
        self.classes: dict[str, ClassCounts] = defaultdict(ClassCounts)

    def merge(self, other: Self) -> None:
        """Add what another thread or task counted."""
        self.counts.add(other.counts)
        for role, seen in other.classes.items():
            self.classes[role].merge(seen)

    def check(self, plan: RowPlan) -> None:
        """After the whole scan, refuse an input that has no usable row, or whose classes are unclear."""
        lines_read = self.counts.read
        if not lines_read:
            raise _no_rows(plan)
        if self.counts.unmatched == lines_read:
            message = "No scored row has an outcome. Check that both tables write --id the same way"
            raise NoOutcomesError(message, WhyNoLabels("no_match"))
        if self.counts.left_out == lines_read:
            raise self._all_left_out(plan)
        for role, label in plan.labels.items():
            label.check(self.classes[role])
        for score in plan.scores:
            if score.assumes_numbered_classes and self.classes["label"].rows.keys() - _NUMBERED_CLASSES:
                raise needs_position(score.name, length=2)

    def _all_left_out(self, plan: RowPlan) -> FastliftError:
        """Make the error for rows that all lack a value. It names the column that is missing most often."""
        emptiest_role = max([*plan.numbers, *plan.labels], key=lambda role: self.counts.gaps[role])
        name = plan.name_of(emptiest_role)
        missing = self.counts.gaps[emptiest_role]
        lines_read = self.counts.read
        message = (
            f"There are no rows to evaluate: {quoted(name)} is missing in "
            f"{counted(missing, 'row')} of {lines_read:,}. Check the source, or name another column"
        )
        if emptiest_role == plan.outcome.response.role:
            return NoOutcomesError(message, WhyNoLabels("no_values", name, missing, lines_read))
        return FastliftError(message)


def _no_rows(plan: RowPlan) -> FastliftError:
    causes = ["the source is empty"]
    if plan.where:
        causes.insert(0, "--where matches none")
    if any(factor.zero_is_no_row for factor in plan.factors.values()):
        causes.append("every weight is 0")
    return FastliftError(f"There are no rows: {', or '.join(causes)}. Check the source")
