"""Turn cleaned batches into checked arrays, counting the rows that are left out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError, source_changed
from fastlift.rows.outcomes import MATCHED
from fastlift.rows.plan import CODE, RowPlan
from fastlift.rows.segments import SegmentIndex
from fastlift.text import exact, quoted


@dataclass
class Batch:
    segment: Array
    scores: list[Array]  # higher is better
    positive: Array
    factors: dict[str, Array]
    left_out: Array  # the segment of each row that lacks a value
    kept: Array | None = None  # which of the given rows these are, unless they are all

    def take(self, rows: Array) -> "Batch":
        factors = {role: values.take(rows) for role, values in self.factors.items()}
        scores = [score.take(rows) for score in self.scores]
        return Batch(self.segment.take(rows), scores, self.positive.take(rows), factors, self.left_out, rows)


@dataclass
class Findings:
    """What a scan learnt about the rows, besides their sums."""

    # In lines: "read", "left_out", and each role's gaps. Times --count: "counted", "without_score", "without_label".
    counts: Counter[str] = field(default_factory=Counter)
    labels: dict[str, Any] = field(default_factory=dict)

    def merge(self, other: "Findings") -> None:
        self.counts.update(other.counts)
        self.labels = other.labels | self.labels


class BatchReader:
    """One per thread or task. Given `known` segments, it takes any other for a changed source."""

    def __init__(self, plan: RowPlan, known: pl.DataFrame | None = None) -> None:
        self.plan = plan
        self.segments = SegmentIndex(known)
        self.findings = Findings()
        self._segment_limit = None if known is None else known.height

    def read(self, rows: pl.DataFrame) -> Batch:
        plan, counts = self.plan, self.findings.counts
        numbers: dict[str, Array] = {}
        gaps: dict[str, Array] = {}
        is_row: Array | None = None
        for role in plan.numbers:
            values = numbers[role] = rows.get_column(role).cast(pl.Float64).to_numpy()
            lowest = values.min(initial=np.inf)
            if np.isnan(lowest):
                gaps[role] = np.isnan(values)
            if role in plan.factors and self._has_zeros(role, values, lowest):
                is_row = values != 0 if is_row is None else is_row & (values != 0)
        if is_row is not None:
            batch = self.read(rows.filter(is_row))
            batch.kept = np.flatnonzero(is_row) if batch.kept is None else np.flatnonzero(is_row)[batch.kept]
            return batch
        positive = self._read_labels(rows, gaps)
        if "amount" in gaps:
            # Only positives have an amount that matters, and leaving one out would move the depths.
            self._count_gaps("amount", gaps.pop("amount") & positive)
            numbers["amount"] = np.nan_to_num(numbers["amount"])
        scores = [-numbers[f"score{i}"] if s.low else numbers[f"score{i}"] for i, s in enumerate(plan.scores)]
        segment = self._read_segments(rows)
        batch = Batch(segment, scores, positive, {role: numbers[role] for role in plan.factors}, segment[:0])
        counts["read"] += rows.height
        counts["counted"] += _counted(numbers, np.s_[:], rows.height)
        if gaps:
            for role, is_gap in gaps.items():
                self._count_gaps(role, is_gap)
            for kind in ("score", "label"):
                if found := [is_gap for role, is_gap in gaps.items() if role.startswith(kind)]:
                    lacks = np.logical_or.reduce(found)
                    counts[f"without_{kind}"] += _counted(numbers, lacks, int(np.count_nonzero(lacks)))
            is_left_out = np.logical_or.reduce(list(gaps.values()))
            batch.left_out = segment[is_left_out]
            counts["left_out"] += len(batch.left_out)
            batch = batch.take(np.flatnonzero(~is_left_out))
        return batch

    def _read_labels(self, rows: pl.DataFrame, gaps: dict[str, Array]) -> Array:
        if self.plan.label is None:
            return np.zeros(rows.height, dtype=bool)
        positive, is_missing = self.plan.label.read(rows["label"], self.findings.labels)
        if self.plan.is_joined:
            self.findings.counts["unmatched"] += rows[MATCHED].null_count()
            if is_missing is not None and self.plan.options.unmatched == "negative":
                is_missing &= rows[MATCHED].is_not_null().to_numpy()
        if is_missing is not None:
            gaps["label"] = is_missing
        return positive

    def _read_segments(self, rows: pl.DataFrame) -> Array:
        if not self.plan.keys or not rows.height:
            return np.zeros(rows.height, dtype=np.intp)
        keys = [rows.get_column(name) for name in self.plan.key_names]
        codes = self.segments.encode(keys, [rows.get_column(key.name + CODE, default=key) for key in keys])
        if self._segment_limit is not None and self.segments.count > self._segment_limit:
            raise source_changed()
        return codes

    def _has_zeros(self, role: str, values: Array, lowest: float) -> bool:
        """Check a factor's values, and say whether some rows weigh nothing."""
        lowest = np.fmin.reduce(values, initial=np.inf) if np.isnan(lowest) else lowest
        highest = np.fmax.reduce(values, initial=-np.inf)
        if highest == np.inf or lowest == -np.inf or (lowest < 0 and role != "amount"):
            raise FastliftError(
                f"{quoted(self.plan.factors[role])} holds {exact(float(lowest if lowest < 0 else highest))}, but "
                f"--{role} needs finite values{'' if role == 'amount' else ' of 0 or more'}. "
                "Correct those rows, or leave them out with --where"
            )
        return lowest == 0 and role in ("weight", "count")

    def _count_gaps(self, role: str, is_gap: Array) -> None:
        count = int(np.count_nonzero(is_gap))
        self.findings.counts[role] += count
        if count and self.plan.options.missing == "error":
            raise FastliftError(
                f"{quoted(self.plan.name_of(role))} is missing in some rows, which --missing error refuses. "
                "Fill them in, or use --missing drop"
            )


def _counted(numbers: dict[str, Array], which: Array | slice, lines: int) -> int:
    """How many rows some lines stand for."""
    return int(np.nansum(np.ceil(numbers["count"][which]))) if "count" in numbers else lines
