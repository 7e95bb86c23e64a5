"""Cells: score ranges of about equal frequency, found for a row in a few array operations."""

import numpy as np

from fastlift.arrays import Array, Runs

_DROPPED_BITS = 41  # leaves 11 bits of a double's mantissa: 2,048 buckets to each doubling
_HUGE = 1e150  # keeps differences and ratios finite
_HEAVY_TIE = 0.001
_FEW_EDGES = 3  # of cells, in one bucket
_ZOOMED_BUCKETS = 2**20


class Grid:
    """Maps scores to cells 0, 1, 2, ..., best first. The sample shapes the cells but cannot break their order.

    The leading bits of a score's height above the low end of the sample index a table of cells. That stretches
    the low end, where real scores often crowd. If they also crowd elsewhere, the *odds* within the range, (high -
    score) / (score - low), stretch both ends. If they still crowd into a few buckets, as when each segment has a
    narrow range of its own, those are split again. A score that many rows share gets a cell of its own, which
    never needs sorting.
    """

    def __init__(self, sample: Array, cells: int) -> None:
        sample = np.sort(sample[~np.isnan(sample)])[::-1] if cells > 1 else sample[:0]
        self.count = 1
        self.only_score = np.full(1, np.nan)  # per cell: its single score, or NaN
        self._middle = np.zeros(1)  # per cell: the share of the sample above its middle
        self._tie: Array | None = None
        self._zoom: _Zoom | None = None
        if len(sample):
            self._fit(sample, cells)

    def locate(self, scores: Array) -> Array:
        if self.count == 1:
            return np.zeros(len(scores), dtype=np.uint16)
        cells = self._table.take(self._bucket(scores), mode="clip")
        if self._tie is not None:
            tie = self._tie.take(cells)
            cells += scores <= tie
            cells += scores < tie
        return cells

    def coarse_starts(self, halvings: int) -> Array:
        """The first cell of each wider cell. Each halving only joins cells of the one before."""
        if not halvings:
            return np.arange(self.count)
        width = max((1 << (self.count - 1).bit_length()) >> halvings, 1)
        return Runs(np.minimum(np.floor(self._middle * width), width - 1)).first

    def _fit(self, sample: Array, cells: int) -> None:
        step = max(len(sample) // cells, 1)
        self._low, self._high = _range_of(np.sort(sample[[step // 2, -1 - step // 2]]), sample)
        margin = max((self._high - self._low) * 2.0**-100, 1e-300)
        self._above = max(self._high + margin, np.nextafter(self._high, np.inf))
        self._below = min(self._low - margin, np.nextafter(self._low, -np.inf))
        ends = np.array([self._high, self._low])
        edges = Runs(sample[::step].clip(self._low, self._high)).values
        blocks = Runs(sample)
        heavy = np.flatnonzero(blocks.lengths >= max(len(sample) * _HEAVY_TIE, 3))
        ties = blocks.values[heavy[np.argsort(blocks.lengths[heavy])]]
        tied = ties.clip(self._low, self._high)

        for by_odds in (False, True):
            self._by_odds, self._first_bucket = by_odds, 0
            self._first_bucket = self._bucket(ends)[0]
            crowds = Runs(self._bucket(edges))
            if crowds.lengths.max() <= _FEW_EDGES and len(set(self._bucket(tied))) == len(set(tied)):
                break
        if self._by_odds and crowds.lengths[crowds.lengths > 1 + cells / 256].sum() > cells / 10:
            scores = np.concatenate([ends[:1], sample.clip(self._low, self._high), ends[1:]])
            self._zoom = _Zoom(scores, self._bucket(scores), crowds)

        starts = np.unique(self._bucket(np.concatenate([ends, edges, tied])))
        tie = np.full(len(starts), np.nan)
        tie[starts.searchsorted(self._bucket(tied))] = ties  # of two in one bucket, the heavier is written last

        # A range with a tie in it is three cells: above, at and below that score.
        widths = np.where(np.isnan(tie), 1, 3)
        first_cell = np.cumsum(widths) - widths
        self.count = int(widths.sum())
        self._table = _per_bucket(starts, first_cell.astype(np.uint16))
        self.only_score = np.full(self.count, np.nan)
        self.only_score[first_cell[widths == 3] + 1] = tie[widths == 3]
        self._tie = np.repeat(tie, widths) if len(ties) else None
        shares = np.bincount(self.locate(sample), minlength=self.count) / len(sample)
        self._middle = np.maximum.accumulate(np.cumsum(shares) - shares / 2)

    def _bucket(self, scores: Array) -> Array:
        # Every operation here rounds monotonically, so a better score never gets a later bucket.
        if not self._by_odds:  # a score outside the range falls off the table's near end, even at a negative height
            heights: Array = (scores - self._below).view(np.int64)
            heights >>= _DROPPED_BITS - 1
            return np.subtract(-self._first_bucket, heights, out=heights)
        clipped = scores.clip(self._low, self._high)
        odds = self._above - clipped
        odds /= np.subtract(clipped, self._below, out=None if self._zoom else clipped)
        bits: Array = odds.view(np.int64)
        bits >>= _DROPPED_BITS
        bits -= self._first_bucket
        return bits if self._zoom is None else self._zoom.split(clipped, bits)


class _Zoom:
    """Splits each crowded bucket evenly, between its best and its worst sampled score."""

    def __init__(self, sample: Array, buckets: Array, crowds: Runs) -> None:
        """`crowds` are the buckets of the cells' edges."""
        runs, count, crowded = Runs(buckets), buckets[-1] + 1, crowds.values[crowds.lengths > 1]
        top, bottom = sample[runs.first], sample[runs.last]
        own = runs.values.searchsorted(crowded)
        self._steps = min(4 * int(crowds.lengths.max()), _ZOOMED_BUCKETS // len(crowded))
        self._top, self._scale, widths = np.zeros(count), np.zeros(count), np.ones(count, dtype=np.intp)
        self._top[crowded], widths[crowded] = top[own], self._steps + 1
        self._scale[crowded] = self._steps / np.maximum(top[own] - bottom[own], 1e-300)
        self._first = np.cumsum(widths) - widths

    @np.errstate(all="ignore")
    def split(self, clipped: Array, buckets: Array) -> Array:
        steps = self._top.take(buckets, mode="clip")
        steps -= clipped
        steps *= self._scale.take(buckets, mode="clip")
        split: Array = self._first.take(buckets, mode="clip")
        split += steps.clip(0, self._steps, out=steps).astype(np.int32)
        return split


def _per_bucket(starts: Array, values: Array) -> Array:
    """A look-up table in which each value holds from its starting bucket up to the next one's."""
    return np.repeat(values, np.diff(starts, append=starts[-1] + 1))


def _range_of(ends: Array, sample: Array) -> tuple[float, float]:
    """Without a far-off code such as -9999 at either end, which would squeeze the real scores together."""
    low, high = ends.clip(-_HUGE, _HUGE)
    inner = sample[(low < sample) & (sample < high)]
    if not len(inner):
        return low, high
    reach = inner[0] - inner[-1]
    return inner[-1] if inner[-1] - low > reach else low, inner[0] if high - inner[0] > reach else high
