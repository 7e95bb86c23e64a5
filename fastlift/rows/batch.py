"""A batch of rows as checked arrays, ready to be ranked."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array

PLACE = "place"  # an optional input column that follows the rows which are kept, such as their numbers


@dataclass(frozen=True)
class Batch:
    """The usable rows of one batch. Every array is flat and, apart from `left_out`, has an entry per row.

    Attributes:
        segment: The number of each row's segment.
        scores: For each of the plan's models, what it ranks by. Higher is better.
        sides: For each of the plan's models, whether the row is on side 1. That is whether it is an event (a positive,
            or a target other than 0) or, in a campaign, whether it was treated.
        factors: The plan's factors by name, and the "outcome" unless it is the side. For double lift, also the "first"
            and the "second" score. A propensity becomes the "arm_weight", one over the chance of the row's own arm,
            and the "outcome" is multiplied by that.
        left_out: The segment of each row that lacks a value, and so is in none of the other arrays.
        places: The column `PLACE`, if the rows had one.
        is_finite: Every score is known to be finite.
    """

    segment: Array
    scores: list[Array]
    sides: list[Array]
    factors: dict[str, Array]
    left_out: Array
    places: Array | None = None
    is_finite: bool = True

    def take(self, rows: Array) -> "Batch":
        """Return a batch of the rows with these numbers, in this order."""
        return self._with_each_array(lambda values: values.take(rows))

    def without(self, rows: Array) -> "Batch":
        """Return a batch without the rows that have these numbers, which must ascend.

        The last rows move into the holes, which spares moving all the others. So the order is not kept.
        """
        kept_count = len(self.segment) - len(rows)
        holes, dropped_from_tail = np.split(rows, [rows.searchsorted(kept_count)])
        fillers = np.delete(np.arange(kept_count, len(self.segment)), dropped_from_tail - kept_count)

        def closed_up(values: Array) -> Array:
            kept = values[:kept_count].copy()
            kept[holes] = values.take(fillers)
            return kept

        return self._with_each_array(closed_up)

    def _with_each_array(self, change: Callable[[Array], Array]) -> "Batch":
        """Apply the same change to every array that has an entry per row."""
        return Batch(
            segment=change(self.segment),
            scores=[change(scores) for scores in self.scores],
            sides=[change(sides) for sides in self.sides],
            factors={name: change(values) for name, values in self.factors.items()},
            left_out=self.left_out,
            places=None if self.places is None else change(self.places),
            is_finite=self.is_finite,
        )
