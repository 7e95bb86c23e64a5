"""The tally: each group's rows as score intervals in rank order, with their sums."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fastlift.arrays import Array, sums_from
from fastlift.ranking.sums import SIDES, Sums
from fastlift.threads import in_parallel

POOLED = 0  # the group of all rows; segments are groups 1, 2, ...

# Sums that depend on each row's rank, of shape (side, group). A key is the statistic's name, and then either the
# sum's name or the index of the earlier model that it is shared with.
RankSums = dict[tuple[str, object], Array]


@dataclass(frozen=True)
class Tally:
    """One model's intervals: group by group, and best first within each. The arrays have an entry per interval."""

    group: Array
    top: Array  # the interval's best score; NaN where nothing depends on it
    bottom: Array  # its worst score, likewise
    sums: Sums  # of shape (side, interval)
    rank_sums: RankSums = field(default_factory=dict)

    @classmethod
    def concat(cls, parts: Sequence["Tally"]) -> "Tally":
        """Put the parts' intervals one after another."""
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
        """Put all the parts' intervals in the order of their keys. Each is copied once, straight to its place.

        `keys` has an entry per interval, part after part. Intervals with equal keys keep their order.
        """
        count = len(keys)
        places = np.empty(count, dtype=np.intp)
        places[keys.argsort(kind="stable")] = np.arange(count)
        part_ends = np.cumsum([len(part) for part in parts])
        places_by_part = np.split(places, part_ends[:-1])
        whole = cls(
            group=np.empty(count, dtype=np.intp),
            top=np.empty(count),
            bottom=np.empty(count),
            sums=parts[0].sums.map(lambda _: np.empty((len(SIDES), count))),
        )

        def copy_part(index: int) -> None:
            for target, source in zip(whole._flat_arrays(), parts[index]._flat_arrays(), strict=True):
                target[places_by_part[index]] = source

        in_parallel(copy_part, range(len(parts)))
        return whole

    def __len__(self) -> int:
        return len(self.group)

    def take(self, indices: Array) -> "Tally":
        """Pick some of the intervals. The rank sums stay as they are."""
        return Tally(
            self.group.take(indices),
            self.top.take(indices),
            self.bottom.take(indices),
            self.sums.take(indices),
            self.rank_sums,
        )

    def merged(self, first: Array) -> "Tally":
        """Join the intervals from each index in `first` up to the next."""
        last = np.append(first[1:], len(self)) - 1
        sums = self.sums.map(lambda by_side: sums_from(by_side, first))
        return Tally(self.group.take(first), self.top.take(first), self.bottom.take(last), sums)

    def of_groups(self, groups: slice) -> "Tally":
        """Return the tally of some consecutive groups alone, which are then numbered from 0."""
        start, stop = self.group.searchsorted([groups.start, groups.stop])
        return Tally(
            self.group[start:stop] - groups.start,
            self.top[start:stop],
            self.bottom[start:stop],
            self.sums.map(lambda by_side: np.ascontiguousarray(by_side[:, start:stop])),
            {name: by_side[:, groups] for name, by_side in self.rank_sums.items()},
        )

    def with_every_group(self, count: int) -> "Tally":
        """Give an empty interval to each of `count` groups whose rows were all left out, to keep it in the tables."""
        is_absent = np.ones(count, dtype=bool)
        is_absent[self.group] = False
        if not is_absent.any():
            return self
        absent_groups = np.flatnonzero(is_absent)
        no_scores = np.full(len(absent_groups), np.nan)
        zeros = self.sums.map(lambda _: np.zeros((len(SIDES), len(absent_groups))))
        empty_intervals = Tally(absent_groups, no_scores, no_scores, zeros)
        complete = Tally.interleaved([self, empty_intervals], np.append(self.group, absent_groups))
        return replace(complete, rank_sums=self.rank_sums)

    def _flat_arrays(self) -> list[Array]:
        """Views of everything that has an entry per interval, in an order that like tallies share."""
        arrays = [self.group, self.top, self.bottom]
        for product in sorted(self.sums.arrays):
            arrays += [self.sums.arrays[product][side] for side in SIDES]
        return arrays
