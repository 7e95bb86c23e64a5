"""NumPy helpers for arrays that hold many groups, one after another.

There can be 500,000 segments, too many for a Python loop. Their elements lie end to end in one array instead, and each
helper here works on all of them at once.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# `bincount` makes a second table, which pays off only while that is not much longer than the terms.
_MOST_SLOTS_PER_TERM = 4


def changes(values: Array) -> Array:
    """Return a mask of the flat array `values` that is True where a run of equal values begins.

    >>> changes(np.array([5, 5, 7, 5])).tolist()
    [True, False, True, True]
    """
    changed = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def sums_from(values: Array, first: Array) -> Array:
    """Sum `values` along the last axis, from each index in `first` up to the next one, or to the end.

    `values` has the shape (..., elements), and the result has the shape (..., len(first)).

    >>> sums_from(np.array([1, 2, 3, 4, 5]), np.array([0, 2])).tolist()
    [3, 12]
    """
    if values.ndim > 1:  # NumPy lets other threads run only while it goes along a flat array
        return np.stack([sums_from(row, first) for row in values])
    return np.add.reduceat(values, first)


class Runs:
    """The runs of equal values in a sorted flat array, such as each group's intervals in a tally.

    The methods take other arrays that line up with the sorted one along their last axis. Any axes before that, such
    as the side, are kept.

    Attributes:
        values: The value that each run repeats. Like the other attributes, it has the shape (runs,).
        first: The index of each run's first element.
        last: The index of each run's last element.
        lengths: The number of elements in each run.

    Example:
        >>> runs = Runs(np.array([4, 4, 4, 9, 9]))
        >>> runs.values.tolist(), runs.first.tolist(), runs.last.tolist(), runs.lengths.tolist()
        ([4, 9], [0, 3], [2, 4], [3, 2])
        >>> sizes = np.array([1, 2, 3, 10, 20])
        >>> runs.sum(sizes).tolist()
        [6, 30]
        >>> runs.spread(runs.sum(sizes)).tolist()
        [6, 6, 6, 30, 30]
        >>> runs.sum_before(sizes).tolist()
        [0, 1, 3, 0, 10]
    """

    def __init__(self, values: Array, within: Array | None = None) -> None:
        """Find the runs of `values`. A run also ends wherever `within`, an array of the same length, changes."""
        if within is None:
            self.first = np.flatnonzero(changes(values))
        else:
            self.first = np.flatnonzero(changes(values) | changes(within))
        self.last = np.append(self.first[1:], len(values)) - 1
        self.lengths = self.last - self.first + 1
        self.values = values[self.first]

    @classmethod
    def of_lengths(cls, values: Array, lengths: Array) -> Self:
        """Make runs from the value and the length of each, without building the array that they describe."""
        runs = cls.__new__(cls)
        runs.values = values
        runs.lengths = lengths
        runs.last = np.cumsum(lengths) - 1
        runs.first = runs.last - lengths + 1
        return runs

    def spread(self, per_run: Array) -> Array:
        """Give each element its run's entry of `per_run`: (..., runs) becomes (..., elements)."""
        return np.repeat(per_run, self.lengths, axis=-1)

    def sum(self, values: Array) -> Array:
        """Sum `values` over each run: (..., elements) becomes (..., runs)."""
        return sums_from(values, self.first)

    def max(self, values: Array) -> Array:
        """Find the largest of `values` in each run: (..., elements) becomes (..., runs)."""
        return np.maximum.reduceat(values, self.first, axis=-1)

    def sum_before(self, values: Array, *, are_whole_numbers: bool = False) -> Array:
        """For each element, sum the earlier values in the same run. The shape, (..., elements), stays the same.

        One running sum serves all runs. Its rounding errors are added back, or a small group that follows a huge
        one would lose its digits. `are_whole_numbers` skips that, for whole numbers, which have no such errors.
        """
        running = np.zeros_like(values)
        for row in np.ndindex(values.shape[:-1]):
            np.cumsum(values[row][:-1], out=running[row][1:])
        if len(self.first) == 1:
            return running

        before: Array = running - self.spread(running[..., self.first])
        if not are_whole_numbers:
            # What rounding lost of a value is its difference from the step that the running sum took there.
            lost = np.zeros_like(values)
            lost[..., :-1] = values[..., :-1] - (running[..., 1:] - running[..., :-1])
            before += self.sum_before(lost, are_whole_numbers=True)
        return before


class GroupedSearch:
    """`numpy.searchsorted` inside each group, for flat arrays that are sorted by group and then by value.

    A search takes `values` of any shape, and `groups` that broadcast to it. The result has the shape of `values`.
    Each count includes all elements of the earlier groups, so it is an index into the whole array.

    Example:
        >>> search = GroupedSearch(groups=np.array([0, 0, 1, 1, 1]), values=np.array([10, 20, 5, 15, 25]))
        >>> search.count_below(groups=np.array([0, 1]), values=np.array([15, 15])).tolist()
        [1, 3]
        >>> search.count_up_to(groups=np.array([0, 1]), values=np.array([15, 15])).tolist()
        [1, 4]
    """

    def __init__(self, groups: Array, values: Array) -> None:
        self._pairs = _as_pairs(groups, values)

    def count_below(self, groups: Array, values: Array) -> Array:
        """Count the elements that lie in an earlier group, or in the same group with a smaller value."""
        return self._pairs.searchsorted(_as_pairs(groups, values), side="left")

    def count_up_to(self, groups: Array, values: Array) -> Array:
        """Count the elements that lie in an earlier group, or in the same group with a smaller or equal value."""
        return self._pairs.searchsorted(_as_pairs(groups, values), side="right")


def _as_pairs(groups: Array, values: Array) -> Array:
    # NumPy orders complex numbers by their real part first, which makes them a two-part key.
    pairs = np.empty(values.shape, dtype=np.complex128)
    pairs.real = groups
    pairs.imag = values
    return pairs


def add_at(table: Array, slots: Array, terms: Array | None) -> None:
    """Add each term to its slot of `table`, in place. Unlike with `table[slots] += terms`, slots may repeat.

    All three arrays are flat, and `slots` and `terms` have the same length. If `terms` is None, each term is 1.
    """
    if len(table) <= _MOST_SLOTS_PER_TERM * len(slots):
        table += np.bincount(slots, terms, len(table))  # unlike add.at, it lets other threads run meanwhile
    else:
        np.add.at(table, slots, 1.0 if terms is None else terms)


def spans(first: Array, last: Array) -> Array:
    """List every index from each entry of `first` to the same entry of `last`, both included.

    The two arrays have the same shape, and the result is flat.

    >>> spans(np.array([2, 7]), np.array([4, 8])).tolist()
    [2, 3, 4, 7, 8]
    """
    lengths = (last - first + 1).ravel()
    start_in_result = np.cumsum(lengths) - lengths
    # Along one span, an index and its place in the result differ by a constant.
    offsets = first.ravel() - start_in_result
    indices: Array = np.repeat(offsets, lengths) + np.arange(lengths.sum())
    return indices


def evenly(count: int, most: int) -> list[int]:
    """Choose up to `most` of `count` indices, evenly spaced, including the first and the last.

    >>> evenly(count=10, most=4)
    [0, 3, 6, 9]
    """
    if count <= most:
        return list(range(count))
    return [round(place * (count - 1) / (most - 1)) for place in range(most)]


def ratio(numerator: Array | float, denominator: Array | float) -> Array:
    """Divide, with broadcasting. Where the denominator is 0 the result is NaN, which the tables show as null."""
    quotient: Array = np.divide(numerator, np.where(denominator == 0, np.nan, denominator))
    return quotient
