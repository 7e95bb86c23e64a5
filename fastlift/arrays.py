"""NumPy helpers for arrays that hold many groups, one after another."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def changes(values: Array) -> Array:
    """True where a run of equal values begins."""
    changed = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def sums_from(values: Array, first: Array) -> Array:
    """Along the last axis, the sum from each index in `first` up to the next."""
    if values.ndim > 1:  # NumPy lets other threads run only while it goes along a flat array
        return np.stack([sums_from(own, first) for own in values])
    return np.add.reduceat(values, first)


class Runs:
    """The runs of equal values in a sorted array, such as each group's intervals."""

    def __init__(self, values: Array, within: Array | None = None) -> None:
        """A run also ends where `within` changes."""
        self.first = np.flatnonzero(changes(values) if within is None else changes(values) | changes(within))
        self.last = np.append(self.first[1:], len(values)) - 1
        self.lengths = self.last - self.first + 1
        self.values = values[self.first]

    @classmethod
    def of_lengths(cls, values: Array, lengths: Array) -> Self:
        runs = cls.__new__(cls)
        runs.values, runs.lengths, runs.last = values, lengths, np.cumsum(lengths) - 1
        runs.first = runs.last - lengths + 1
        return runs

    def spread(self, per_run: Array) -> Array:
        return np.repeat(per_run, self.lengths, axis=-1)

    def sum(self, values: Array) -> Array:
        return sums_from(values, self.first)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.first, axis=-1)

    def sum_before(self, values: Array, *, whole: bool = False) -> Array:
        """The sum of the earlier values in the same run.

        One running sum serves all runs. Unless the values are whole numbers, its rounding errors are
        added back, or a small group that follows a huge one would lose its digits.
        """
        running = np.zeros_like(values)
        for side in np.ndindex(values.shape[:-1]):
            np.cumsum(values[side][:-1], out=running[side][1:])
        if len(self.first) == 1:
            return running
        before: Array = running - self.spread(running[..., self.first])
        if not whole:
            lost = np.zeros_like(values)
            lost[..., :-1] = values[..., :-1] - (running[..., 1:] - running[..., :-1])
            before += self.sum_before(lost, whole=True)
        return before


class GroupedSearch:
    """`numpy.searchsorted` inside each group, for values that ascend within their group."""

    def __init__(self, groups: Array, values: Array) -> None:
        self._pairs = _as_pairs(groups, values)

    def count_below(self, groups: Array, values: Array) -> Array:
        return self._pairs.searchsorted(_as_pairs(groups, values), side="left")

    def count_up_to(self, groups: Array, values: Array) -> Array:
        return self._pairs.searchsorted(_as_pairs(groups, values), side="right")


def _as_pairs(groups: Array, values: Array) -> Array:
    # NumPy orders complex numbers by their real part first, which makes them a two-part key.
    pairs = np.empty(values.shape, dtype=np.complex128)
    pairs.real, pairs.imag = groups, values
    return pairs


def add_at(table: Array, slots: Array, terms: Array | None) -> None:
    """`table[slots] += terms`, where slots may repeat and no terms are ones."""
    if len(table) <= 4 * len(slots):
        table += np.bincount(slots, terms, len(table))  # unlike add.at, it lets other threads run meanwhile
    else:
        np.add.at(table, slots, 1.0 if terms is None else terms)


def spans(first: Array, last: Array) -> Array:
    """Every index from `first` to `last`, both included, for each pair."""
    first, lengths = first.ravel(), (last - first + 1).ravel()
    ends = np.cumsum(lengths)
    indices: Array = np.repeat(first - (ends - lengths), lengths) + np.arange(lengths.sum())
    return indices


def evenly(count: int, most: int) -> list[int]:
    """Up to `most` of `count` indices, evenly spaced, with the first and the last."""
    if count <= most:
        return list(range(count))
    return [round(place * (count - 1) / (most - 1)) for place in range(most)]


def ratio(numerator: Array | float, denominator: Array | float) -> Array:
    """Division that gives NaN, which the tables show as null, where the denominator is 0."""
    quotient: Array = np.divide(numerator, np.where(denominator == 0, np.nan, denominator))
    return quotient
