"""Turn cleaned batches into checked arrays, counting the rows that are left out."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Self

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError, source_changed
from fastlift.observations import WhyNoLabels
from fastlift.rows.joining import KEY
from fastlift.rows.labels import LabelReader, Seen
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import CODE, RowPlan
from fastlift.rows.scores import needs_position
from fastlift.rows.value_index import ValueIndex
from fastlift.text import counted, exact, quoted

PLACE = "place"  # a row number, which tells afterwards which rows were kept


@dataclass(frozen=True)
class Batch:
    """A row's *side* is whether it is an event: a positive, or a target other than 0. In a campaign it is the arm."""

    segment: Array
    scores: list[Array]  # per model; higher is better
    sides: list[Array]  # per model
    factors: dict[str, Array]  # the plan's factors, and the outcome unless it is the side
    left_out: Array  # the segment of each row that lacks a value
    places: Array | None = None  # the column PLACE, if the rows had one
    is_finite: bool = True  # every score is

    def take(self, rows: Array) -> "Batch":
        return self._map(lambda values: values.take(rows))

    def without(self, rows: Array) -> "Batch":
        """The last rows move into the gaps, which spares moving all the others. `rows` ascend."""
        count = len(self.segment) - len(rows)
        gaps, last = np.split(rows, [rows.searchsorted(count)])
        fillers = np.delete(np.arange(count, len(self.segment)), last - count)

        def closed_up(values: Array) -> Array:
            kept = values[:count].copy()
            kept[gaps] = values.take(fillers)
            return kept

        return self._map(closed_up)

    def _map(self, change: Callable[[Array], Array]) -> "Batch":
        factors = {role: change(values) for role, values in self.factors.items()}
        scores, sides = (list(map(change, own)) for own in (self.scores, self.sides))
        places = None if self.places is None else change(self.places)
        return Batch(change(self.segment), scores, sides, factors, self.left_out, places, self.is_finite)


class NoOutcomesError(FastliftError):
    """No row has a label or a target yet. A check carries on without them, and notes `why`."""

    def __init__(self, message: str, why: WhyNoLabels) -> None:
        super().__init__(message)
        self.why = why

    def __reduce__(self) -> tuple[type[Self], tuple[str, WhyNoLabels]]:
        """So that it can leave a worker process."""
        return type(self), (str(self), self.why)


@dataclass
class Census:
    """What a scan learnt about the rows, besides their sums."""

    # In lines: "read", "left_out", "unmatched", "negative_target" and each role's gaps.
    # Times --count: "counted", "without_score" and "without_label".
    counts: Counter[str] = field(default_factory=Counter)
    classes: dict[str, Seen] = field(default_factory=lambda: defaultdict(Seen))  # by role

    def merge(self, other: Self) -> None:
        self.counts.update(other.counts)
        for role, seen in other.classes.items():
            self.classes[role].merge(seen)

    def check(self, plan: RowPlan) -> None:
        """Refuse what only the whole scan can show."""
        counts = self.counts
        if not counts["read"]:
            cause = "--where matches none, or the source is empty" if plan.where else "the source is empty"
            has_weights = any(factor.zero_is_no_row for factor in plan.factors.values())
            weightless = ", or every weight is 0" if has_weights else ""
            raise FastliftError(f"There are no rows: {cause}{weightless}. Check the source")
        if counts["unmatched"] == counts["read"]:
            message = "No scored row has an outcome. Check that both tables write --id the same way"
            raise NoOutcomesError(message, WhyNoLabels("no_match"))
        if counts["left_out"] == counts["read"]:
            role = max([*plan.numbers, *plan.labels], key=lambda role: counts[role])
            message = (
                f"There are no rows to evaluate: {quoted(plan.name_of(role))} is missing in "
                f"{counted(counts[role], 'row')} of {counts['read']:,}. Check the source, or name another column"
            )
            if role == plan.outcome.response.role:
                raise NoOutcomesError(
                    message, WhyNoLabels("no_values", plan.name_of(role), counts[role], counts["read"])
                )
            raise FastliftError(message)
        for role, label in plan.labels.items():
            label.check(self.classes[role])
        for score in plan.scores:
            if score.assumes_second and self.classes["label"].rows.keys() - {"0", "1", "-1"}:
                raise needs_position(score.name, 2)


class BatchReader:
    """One per thread or task. Given `known` segments, it takes any other for a changed source."""

    def __init__(self, plan: RowPlan, known: pl.DataFrame | None = None) -> None:
        self.plan = plan
        self.segments = ValueIndex(known)
        self.census = Census()
        self._labels = {role: LabelReader(label, self.census.classes[role]) for role, label in plan.labels.items()}
        self._segment_limit = None if known is None else known.height

    def read(self, rows: pl.DataFrame) -> Batch:
        plan, counts = self.plan, self.census.counts
        numbers, gaps, is_row, is_finite = self._read_numbers(rows)
        if is_row is not None:
            return self.read(rows.filter(is_row))
        factors = {role: numbers[role] for role in plan.factors if role != plan.outcome.response.role}
        sides = self._read_outcomes(rows, numbers, gaps, factors)
        if gaps:
            self._fill_gaps(factors, gaps, sides)
        segment, scores = self._read_segments(rows), plan.model_scores(numbers)
        if plan.options.double_lift:
            factors |= {"first": scores[0], "second": scores[1]}
        counts["read"] += rows.height
        counts["counted"] += _counted(numbers, np.s_[:], rows.height)
        lacking = self._count_left_out(numbers, gaps)
        left_out = segment.take(lacking)
        is_finite = is_finite and len(scores) == len(plan.scores)
        places = rows.get_column(PLACE).to_numpy() if PLACE in rows else None
        batch = Batch(
            segment, scores, [sides[model.class_index] for model in plan.models], factors, left_out, places, is_finite
        )
        return batch.without(lacking) if len(lacking) else batch

    def _read_numbers(self, rows: pl.DataFrame) -> tuple[dict[str, Array], dict[str, Array], Array | None, bool]:
        """The numbers, their gaps, which rows weigh anything (if some do not), and whether all are finite."""
        numbers, gaps, is_row, is_finite = {}, {}, None, True
        for role in self.plan.numbers:
            values = numbers[role] = as_floats(rows.get_column(role))
            lowest, highest = values.min(initial=np.inf), values.max(initial=-np.inf)
            if np.isnan(lowest):
                gaps[role] = np.isnan(values)
                lowest, highest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
            self._check_range(role, float(lowest), float(highest))
            is_finite &= bool(lowest > -np.inf and highest < np.inf)
            if lowest == 0 and role in self.plan.factors and self.plan.factors[role].zero_is_no_row:
                is_row = values != 0 if is_row is None else is_row & (values != 0)
        return numbers, gaps, is_row, is_finite

    def _check_range(self, role: str, lowest: float, highest: float) -> None:
        number, options = self.plan.numbers[role], self.plan.options
        is_infinite, remedy = (
            highest == np.inf or lowest == -np.inf,
            "Correct those rows, or leave them out with --where",
        )
        if factor := self.plan.factors.get(role):
            is_wrong = is_infinite or (lowest < 0 and not factor.allows_negative)
            needs = f"{number.flag} needs finite values{'' if factor.allows_negative else ' of 0 or more'}"
        elif number.dtype.is_integer() and max(-lowest, highest) >= 2**53:
            is_wrong, needs = True, "integers beyond 2^53 cannot all be told apart as scores"
            remedy = "Subtract a constant, or rank them first"
        elif options.calibration and self.plan.outcome.response.is_yes_or_no and (lowest < 0 or highest > 1):
            is_wrong, needs = True, "--calibration needs probabilities, from 0 to 1"
            remedy = "Give --score the predicted probability"
        elif options.double_lift and role == "score0":
            is_wrong, needs = (
                is_infinite or lowest <= 0,
                "--double-lift divides by it, so it must be finite and above 0",
            )
        else:
            is_wrong, needs = (
                is_infinite and (options.calibration or options.double_lift),
                "a prediction must be finite",
            )
        if is_wrong:
            value = exact(lowest if lowest < 0 or highest <= 1 or (lowest == 0 and options.double_lift) else highest)
            raise FastliftError(f"{quoted(number.name)} holds {value}, but {needs}. {remedy}")

    def _read_outcomes(
        self, rows: pl.DataFrame, numbers: dict[str, Array], gaps: dict[str, Array], factors: dict[str, Array]
    ) -> list[Array]:
        """The sides, per class. Adds to the gaps, and adds the outcome to the factors unless it is the side."""
        outcome = self.plan.outcome
        if not self.plan.has_outcomes:
            return [np.zeros(rows.height, dtype=bool)] * outcome.series_per_model
        role = outcome.response.role
        if outcome.response.is_yes_or_no:
            events = self._read_classes(rows, role, numbers, gaps)
            self._settle_unmatched(rows, numbers, gaps)
        else:
            self._settle_unmatched(rows, numbers, gaps)
            factors["outcome"] = numbers[role]
            events = [numbers[role] != 0]
            self.census.counts["negative_target"] += int(np.count_nonzero(numbers[role] < 0))
        if outcome.sides_are_events:
            return events
        factors.setdefault("outcome", events[0].astype(float))
        return self._read_classes(rows, outcome.sides.role, numbers, gaps)

    def _settle_unmatched(self, rows: pl.DataFrame, numbers: dict[str, Array], gaps: dict[str, Array]) -> None:
        """Under `--unmatched negative`, nothing happened to a row that the outcomes do not list."""
        if not self.plan.is_joined:
            return
        self.census.counts["unmatched"] += rows[KEY].null_count()
        role = self.plan.outcome.response.role
        if role in gaps and self.plan.options.unmatched == "negative":
            gaps[role] &= rows[KEY].is_not_null().to_numpy()
            if role in numbers:
                numbers[role] = np.nan_to_num(numbers[role])

    def _fill_gaps(self, factors: dict[str, Array], gaps: dict[str, Array], sides: list[Array]) -> None:
        """Apply each factor's rule for nulls. The gaps that remain are of rows to leave out."""
        for role, factor in self.plan.factors.items():
            if role not in gaps or (factor.when_null == "leave_out" and not factor.only_of_events):
                continue
            if factor.only_of_events:
                is_event = np.logical_or.reduce(sides)
                gaps[role] &= is_event
            if factor.when_null == "zero":
                self._count_gaps(role, gaps.pop(role))
            factors[role] = np.nan_to_num(factors[role])  # in every row that stays, a null now stands for 0

    def _read_classes(
        self, rows: pl.DataFrame, role: str, numbers: dict[str, Array], gaps: dict[str, Array]
    ) -> list[Array]:
        counts = np.nan_to_num(numbers["count"]) if "count" in numbers else None
        sides, is_missing = self._labels[role].read(rows.get_column(role), counts)
        if is_missing is not None:
            gaps[role] = is_missing
        return sides

    def _read_segments(self, rows: pl.DataFrame) -> Array:
        if not self.plan.keys or not rows.height:
            return np.zeros(rows.height, dtype=np.uint32)
        keys = [rows.get_column(name) for name in self.plan.key_names]
        codes = self.segments.encode(keys, [rows.get_column(key.name + CODE, default=key) for key in keys])
        if self._segment_limit is not None and self.segments.count > self._segment_limit:
            raise source_changed()
        return codes

    def _count_left_out(self, numbers: dict[str, Array], gaps: dict[str, Array]) -> Array:
        """Returns the rows that lack a value."""
        if not gaps:
            return np.zeros(0, dtype=np.intp)
        counts = self.census.counts
        for role, is_gap in gaps.items():
            self._count_gaps(role, is_gap)
        is_counted = None  # a row that lacks both is one without a score
        for kind, roles in (("score", self.plan.score_names), ("label", [self.plan.outcome.response.role])):
            if found := [is_gap for role, is_gap in gaps.items() if role in roles]:
                lacks = reduce(np.logical_or, found)
                is_counted = lacks = lacks if is_counted is None else lacks > is_counted
                counts[f"without_{kind}"] += _counted(numbers, lacks, int(np.count_nonzero(lacks)))
        lacking = np.flatnonzero(reduce(np.logical_or, gaps.values()))
        counts["left_out"] += len(lacking)
        return lacking

    def _count_gaps(self, role: str, is_gap: Array) -> None:
        count = int(np.count_nonzero(is_gap))
        self.census.counts[role] += count
        if count and self.plan.options.missing == "error":
            raise FastliftError(
                f"{quoted(self.plan.name_of(role))} is missing in some rows, which --missing error refuses. "
                "Fill them in, or use --missing drop"
            )


def _counted(numbers: dict[str, Array], which: Array | slice, lines: int) -> int:
    """How many rows some lines stand for."""
    return int(np.nansum(np.ceil(numbers["count"][which]))) if "count" in numbers else lines
