"""The tally: each group's rows as score intervals in rank order, with their sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array
from fastlift.ranking.sums import Sums

POOLED = 0  # the group of all rows; segments are groups 1, 2, ...


@dataclass
class Tally:
    group: Array
    top: Array  # an interval's best and worst score; NaN where nothing depends on them
    bottom: Array
    sums: Sums

    @classmethod
    def concat(cls, parts: Sequence["Tally"]) -> "Tally":
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.group for part in parts]),
            np.concatenate([part.top for part in parts]),
            np.concatenate([part.bottom for part in parts]),
            Sums.concat([part.sums for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.group)

    def take(self, indices: Array) -> "Tally":
        return Tally(self.group[indices], self.top[indices], self.bottom[indices], self.sums.take(indices))

    def merged(self, first: Array) -> "Tally":
        """Join the intervals from each index in `first` up to the next."""
        last = np.append(first[1:], len(self)) - 1
        sums = self.sums.map(lambda values: np.add.reduceat(values, first, axis=1))
        return Tally(self.group[first], self.top[first], self.bottom[last], sums)
