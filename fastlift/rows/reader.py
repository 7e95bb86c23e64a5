"""Turn cleaned batches into checked arrays, counting the rows that are left out.

The steps of reading a batch share three dicts, whose arrays each have an entry per row:

- `numbers` holds the scores and the factors by role, as floats, with NaN for a missing value.
- `gaps` says, by role, which rows lack a value. A role may be absent if none does.
- `factors` becomes `Batch.factors`.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError, source_changed
from fastlift.rows.batch import PLACE, Batch
from fastlift.rows.census import Census
from fastlift.rows.joining import KEY
from fastlift.rows.labels import LabelReader
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import CODE_SUFFIX, RowPlan
from fastlift.rows.ranges import check_range
from fastlift.rows.value_index import ValueIndex
from fastlift.text import quoted

Arrays = dict[str, Array]


class _NumericColumns(NamedTuple):
    """A batch's scores and factors, and what reading them showed."""

    numbers: Arrays
    gaps: Arrays
    has_weight: Array | None  # false where a weight or a count is 0; None if none is
    are_finite: bool


class BatchReader:
    """Reads batches from `RowPlan.clean`. Each thread or task has its own.

    A later pass gives it the `known` segments, a row for each. It then takes any other for a sign that the source
    changed.

    Attributes:
        segments: Numbers the segments, as `Batch.segment` holds them.
        census: What the batches so far have shown.
    """

    def __init__(self, plan: RowPlan, known: pl.DataFrame | None = None) -> None:
        self.plan = plan
        self.segments = ValueIndex(known)
        self.census = Census()
        self._label_readers = {
            role: LabelReader(label, self.census.classes[role]) for role, label in plan.labels.items()
        }
        self._segment_limit = None if known is None else known.height

    def read(self, rows: pl.DataFrame) -> Batch:
        """Check a batch and add it to the census. Return its usable rows, though not always in their order."""
        return self._read_rows(self._without_other_arms(rows))

    def _without_other_arms(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A campaign's further arms are passed over, as if the source did not hold them."""
        for role, label in self.plan.labels.items():
            if label.named_others:
                counts = np.nan_to_num(as_floats(rows["count"])) if "count" in self.plan.numbers else None
                rows = rows.filter(~self._label_readers[role].of_other_arms(rows[role], counts))
        return rows

    def _read_rows(self, rows: pl.DataFrame) -> Batch:
        plan = self.plan
        numbers, gaps, has_weight, are_finite = self._read_numbers(rows)
        if has_weight is not None:
            return self._read_rows(rows.filter(has_weight))

        factors = {role: numbers[role] for role in plan.factors if role != plan.outcome.response.role}
        sides_by_class = self._read_outcomes(rows, numbers, gaps, factors)
        if gaps:
            self._fill_gaps(factors, gaps, sides_by_class)
        segment = self._read_segments(rows)
        scores = plan.model_scores(numbers)
        if plan.options.double_lift:
            factors["first"] = scores[0]
            factors["second"] = scores[1]

        self.census.counts.read += rows.height
        self.census.counts.counted += _total_count(numbers["count"]) if "count" in numbers else rows.height
        incomplete_rows = self._count_left_out(numbers, gaps)

        has_derived_scores = len(scores) > len(plan.scores)  # these are quotients, which may be infinite
        batch = Batch(
            segment=segment,
            scores=scores,
            sides=[sides_by_class[model.class_index] for model in plan.models],
            factors=factors,
            left_out=segment.take(incomplete_rows),
            places=rows.get_column(PLACE).to_numpy() if PLACE in rows else None,
            is_finite=are_finite and not has_derived_scores,
        )
        if len(incomplete_rows):
            return batch.without(incomplete_rows)
        return batch

    def _read_numbers(self, rows: pl.DataFrame) -> _NumericColumns:
        numbers = {}
        gaps = {}
        has_weight = None
        are_finite = True
        for role in self.plan.numbers:
            values = as_floats(rows.get_column(role))
            numbers[role] = values
            lowest = values.min(initial=np.inf)
            highest = values.max(initial=-np.inf)
            if np.isnan(lowest):  # `min` gives NaN if any value is NaN, while `fmin` passes over those
                gaps[role] = np.isnan(values)
                lowest = np.fmin.reduce(values, initial=np.inf)
                highest = np.fmax.reduce(values, initial=-np.inf)
            check_range(self.plan, role, float(lowest), float(highest))
            if lowest == -np.inf or highest == np.inf:
                are_finite = False
            if lowest == 0 and role in self.plan.factors and self.plan.factors[role].zero_is_no_row:
                has_weight = values != 0 if has_weight is None else has_weight & (values != 0)
        return _NumericColumns(numbers, gaps, has_weight, are_finite)

    def _read_outcomes(self, rows: pl.DataFrame, numbers: Arrays, gaps: Arrays, factors: Arrays) -> list[Array]:
        """Return the rows' sides: a Boolean array for each of `--classes`, or else just one.

        This also adds to `gaps`, and adds the outcome to `factors` unless it is the side.
        """
        outcome = self.plan.outcome
        if not self.plan.has_outcomes:
            all_negative = np.zeros(rows.height, dtype=bool)
            return [all_negative] * outcome.series_per_model

        role = outcome.response.role
        if outcome.response.is_yes_or_no:
            events = self._read_classes(rows, role, numbers, gaps)
            self._settle_unmatched(rows, numbers, gaps)
        else:
            self._settle_unmatched(rows, numbers, gaps)
            factors["outcome"] = numbers[role]
            events = [numbers[role] != 0]
            self.census.counts.negative_target += int(np.count_nonzero(numbers[role] < 0))
        if outcome.sides_are_events:
            return events

        # The sides are a campaign's arms, so a label is summed as a target is.
        factors.setdefault("outcome", events[0].astype(float))
        (is_treated,) = self._read_classes(rows, outcome.sides.role, numbers, gaps)
        if "propensity" in factors:
            propensity = factors.pop("propensity")
            factors["arm_weight"] = 1 / np.where(is_treated, propensity, 1 - propensity)
            factors["outcome"] = factors["outcome"] * factors["arm_weight"]
        return [is_treated]

    def _read_classes(self, rows: pl.DataFrame, role: str, numbers: Arrays, gaps: Arrays) -> list[Array]:
        """Say which rows are of each wanted class, and add those without a class to `gaps`."""
        counts = np.nan_to_num(numbers["count"]) if "count" in numbers else None
        in_each_class, is_missing = self._label_readers[role].read(rows.get_column(role), counts)
        if is_missing is not None:
            gaps[role] = is_missing
        return in_each_class

    def _settle_unmatched(self, rows: pl.DataFrame, numbers: Arrays, gaps: Arrays) -> None:
        """Count the rows that the joined outcomes do not list.

        Under `--unmatched negative`, nothing happened to such a row. It then has no gap, and its target is 0.
        """
        if not self.plan.is_joined:
            return
        self.census.counts.unmatched += rows[KEY].null_count()
        role = self.plan.outcome.response.role
        if role in gaps and self.plan.options.unmatched == "negative":
            gaps[role] &= rows[KEY].is_not_null().to_numpy()
            if role in numbers:
                numbers[role] = np.nan_to_num(numbers[role])

    def _fill_gaps(self, factors: Arrays, gaps: Arrays, sides_by_class: list[Array]) -> None:
        """Apply each factor's rule for nulls. The gaps that remain are of rows to leave out."""
        for role, factor in self.plan.factors.items():
            may_be_null = factor.when_null == "zero" or factor.only_of_events
            if role not in gaps or not may_be_null:
                continue
            if factor.only_of_events:
                is_event = np.logical_or.reduce(sides_by_class)
                gaps[role] &= is_event
            if factor.when_null == "zero":
                self._count_gaps(role, gaps.pop(role))
            factors[role] = np.nan_to_num(factors[role])  # in every row that stays, a null now stands for 0

    def _read_segments(self, rows: pl.DataFrame) -> Array:
        """Return the number of each row's segment, which is 0 without `--by`."""
        if not self.plan.keys or not rows.height:
            return np.zeros(rows.height, dtype=np.uint32)
        keys = [rows.get_column(name) for name in self.plan.key_names]
        stand_ins = [rows.get_column(key.name + CODE_SUFFIX, default=key) for key in keys]
        segment = self.segments.encode(keys, stand_ins)
        if self._segment_limit is not None and self.segments.count > self._segment_limit:
            raise source_changed()
        return segment

    def _count_left_out(self, numbers: Arrays, gaps: Arrays) -> Array:
        """Add the gaps to the census, and return the numbers of the rows that have any, in ascending order."""
        if not gaps:
            return np.zeros(0, dtype=np.intp)
        for role, is_gap in gaps.items():
            self._count_gaps(role, is_gap)
        self._count_without_score_or_label(numbers, gaps)
        incomplete_rows = np.flatnonzero(reduce(np.logical_or, gaps.values()))
        self.census.counts.left_out += len(incomplete_rows)
        return incomplete_rows

    def _count_without_score_or_label(self, numbers: Arrays, gaps: Arrays) -> None:
        """A row that lacks both is counted as one without a score."""
        score_gaps = [gaps[role] for role in self.plan.score_names if role in gaps]
        lacks_score = None
        if score_gaps:
            lacks_score = reduce(np.logical_or, score_gaps)
            self.census.counts.without_score += _rows_among(lacks_score, numbers)

        lacks_label = gaps.get(self.plan.outcome.response.role)
        if lacks_label is not None:
            if lacks_score is not None:
                lacks_label = lacks_label > lacks_score  # between Boolean arrays, `>` is "and not" in one pass
            self.census.counts.without_label += _rows_among(lacks_label, numbers)

    def _count_gaps(self, role: str, is_gap: Array) -> None:
        """Add one role's gaps to the census, or refuse them under `--missing error`."""
        count = int(np.count_nonzero(is_gap))
        self.census.counts.gaps[role] += count
        if count and self.plan.options.missing == "error":
            raise FastliftError(
                f"{quoted(self.plan.name_of(role))} is missing in some rows, which --missing error refuses. "
                "Fill them in, or use --missing drop"
            )


def _rows_among(is_chosen: Array, numbers: Arrays) -> int:
    """Return how many rows the chosen lines stand for, which is one each without `--count`."""
    if "count" in numbers:
        return _total_count(numbers["count"][is_chosen])
    return int(np.count_nonzero(is_chosen))


def _total_count(counts: Array) -> int:
    """Add up values of `--count`, rounding each up and passing over missing ones."""
    return int(np.nansum(np.ceil(counts)))
