"""The tally: each group's rows as score intervals in rank order, with their sums."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fastlift.arrays import Array, sums_from
from fastlift.ranking.sums import Sums
from fastlift.threads import in_parallel

POOLED = 0  # the group of all rows; segments are groups 1, 2, ...

# Sums that depend on each row's rank, as sides x groups. The key starts with the statistic's name.
RankSums = dict[tuple[str, object], Array]


@dataclass(frozen=True)
class Tally:
    group: Array
    top: Array  # an interval's best and worst score; NaN where nothing depends on them
    bottom: Array
    sums: Sums
    rank_sums: RankSums = field(default_factory=dict)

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

    @classmethod
    def interleaved(cls, parts: Sequence["Tally"], keys: Array) -> "Tally":
        """All the parts' intervals, in the order of their keys. Each is copied once, straight to its place."""
        count, sums = len(keys), parts[0].sums
        places = np.empty(count, dtype=np.intp)
        places[keys.argsort(kind="stable")] = np.arange(count)
        whole = cls(
            np.empty(count, np.intp), np.empty(count), np.empty(count), sums.map(lambda _: np.empty((2, count)))
        )

        def copy(placed: tuple[Tally, Array]) -> None:
            for values, own in zip(whole._columns(), placed[0]._columns(), strict=True):
                values[placed[1]] = own

        in_parallel(
            copy, zip(parts, np.split(places, np.cumsum([len(part) for part in parts[:-1]], dtype=int)), strict=True)
        )
        return whole

    def _columns(self) -> list[Array]:
        return [
            self.group,
            self.top,
            self.bottom,
            *(side for _, own in sorted(self.sums.arrays.items()) for side in own),
        ]

    def __len__(self) -> int:
        return len(self.group)

    def take(self, indices: Array) -> "Tally":
        scores = self.top.take(indices), self.bottom.take(indices)
        return Tally(self.group.take(indices), *scores, self.sums.take(indices), self.rank_sums)

    def merged(self, first: Array) -> "Tally":
        """Join the intervals from each index in `first` up to the next."""
        last = np.append(first[1:], len(self)) - 1
        sums = self.sums.map(lambda values: sums_from(values, first))
        return Tally(self.group.take(first), self.top.take(first), self.bottom.take(last), sums)

    def of_groups(self, groups: slice) -> "Tally":
        """Some groups alone, numbered from 0."""
        own = slice(*self.group.searchsorted([groups.start, groups.stop]))
        sums = self.sums.map(lambda values: np.ascontiguousarray(values[:, own]))
        rank_sums = {name: values[:, groups] for name, values in self.rank_sums.items()}
        return Tally(self.group[own] - groups.start, self.top[own], self.bottom[own], sums, rank_sums)

    def with_every_group(self, count: int) -> "Tally":
        """A group whose rows were all left out gets one empty interval, so that it stays in the tables."""
        is_absent = np.ones(count, dtype=bool)
        is_absent[self.group] = False
        if not is_absent.any():
            return self
        absent = np.flatnonzero(is_absent)
        unknown, nothing = np.full(len(absent), np.nan), self.sums.map(lambda _: np.zeros((2, len(absent))))
        both = Tally.interleaved([self, Tally(absent, unknown, unknown, nothing)], np.append(self.group, absent))
        return replace(both, rank_sums=self.rank_sums)
