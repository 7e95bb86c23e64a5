"""Find where scores lie among a few of their group's: above all of them, on one, between two, or below all.

With the bounds 0.8 and 0.5, there are five *zones*. An odd zone is the tie at a bound.

    score   0.9   0.8   0.6   0.5   0.1
    zone    0     1     2     3     4
"""

import numpy as np

from fastlift.arrays import Array, GroupedSearch

_MOST_BUCKETS = 4096
_MOST_TABLE_ENTRIES = 2_000_000
_UNSURE = -1  # in the table, for a bucket that holds one of its group's bounds


class Zones:
    """The zones of every group.

    Searching for each row would be slow. So the range of the bounds is cut into equal buckets, and a table has the
    zone of each group's buckets. Only the rows of a bucket that holds a bound are searched for.

    Attributes:
        count: How many zones each group has.
    """

    def __init__(self, bounds: Array) -> None:
        """`bounds` has the shape (groups, bounds), in any order. NaN stands for none."""
        group_count, self._width = bounds.shape
        self.count = 2 * self._width + 1
        self._bounds = -np.sort(-np.fmax(bounds, -np.inf), axis=1)  # best first
        group_of_bound = np.repeat(np.arange(group_count), self._width)
        self._search = GroupedSearch(group_of_bound, -self._bounds.ravel())

        finite = bounds[np.isfinite(bounds)]
        self._lowest = finite.min() if len(finite) else 0.0
        self._highest = finite.max() if len(finite) else 0.0
        self._buckets = min(_MOST_BUCKETS, 1 + _MOST_TABLE_ENTRIES // group_count)
        self._scale = self._buckets_per_unit()

        bounds_in_bucket = np.zeros((group_count, self._buckets), dtype=np.int32)
        np.add.at(bounds_in_bucket, (group_of_bound, self.bucket_of(self._bounds.ravel())), 1)
        bounds_above = self._width - bounds_in_bucket.cumsum(axis=1, dtype=np.int32)
        first_zone = self.count * np.arange(group_count, dtype=np.int32)[:, None]
        self._table = np.where(bounds_in_bucket > 0, _UNSURE, first_zone + 2 * bounds_above).ravel()

    def bucket_of(self, scores: Array) -> Array:
        """Return each score's bucket. A higher score never has a lower one."""
        place = scores.clip(self._lowest, self._highest)
        if not self._scale:
            return np.zeros(len(scores), dtype=np.intp)
        place -= self._lowest
        place *= self._scale
        buckets: Array = place.astype(np.intp)
        return buckets

    def of_rows(self, group: Array | None, scores: Array, buckets: Array) -> Array:
        """Return each row's zone, numbered through all the groups. Without a `group`, the rows are the first's."""
        zones: Array = self._table.take(buckets if group is None else buckets + group * self._buckets)
        unsure = np.flatnonzero(zones == _UNSURE)
        unsure_group = np.zeros_like(unsure) if group is None else group.take(unsure)
        zones[unsure] = self.count * unsure_group + self.search(unsure_group, scores.take(unsure))
        return zones

    def search(self, groups: Array, scores: Array) -> Array:
        """Return the zone of each score within its group. `groups` must broadcast to the shape of `scores`."""
        bounds_above = self._search.count_below(groups, -scores) - groups * self._width
        next_bound = self._bounds[groups, np.minimum(bounds_above, self._width - 1)]
        zones: Array = 2 * bounds_above + (next_bound == scores)
        return zones

    def _buckets_per_unit(self) -> float:
        """It is 0 if the bounds are all alike, or lie too close together or too far apart to divide by their range."""
        with np.errstate(all="ignore"):
            scale = np.float64(self._buckets - 1) / (self._highest - self._lowest)
        return float(scale) if np.isfinite(scale) else 0.0
