"""Cells: score ranges of about equal frequency, found for a row in a few array operations.

A binary search among the cells' edges would be slow. A row finds its cell in two steps instead:

1. Its score becomes a *bucket*, a small integer that never falls as the score gets worse. This needs only
   arithmetic, because the bits of a positive float, read as an integer, are in the same order as the float. The
   leading bits alone are roughly its logarithm.
2. A table gives the cell of each bucket. A new cell starts at each bucket that holds one of the sample's quantiles.

Quantiles that fall into one bucket start only one cell, which is then too large. So there are three ways to make
buckets, and a grid takes the cheapest that keeps its quantiles apart:

- `_HeightBuckets` stretch the low end of the range, where real scores often crowd.
- `_OddsBuckets` stretch both ends.
- A `_Zoom` splits those of the latter that are still crowded, as when each segment has a narrow range of its own.
"""

from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array, Runs

# A double has 52 bits of mantissa. Those that are not dropped number the buckets within one doubling.
_HEIGHT_DROPPED_BITS = 40  # 4,096 buckets to each doubling
_ODDS_DROPPED_BITS = 41  # 2,048 buckets to each doubling

_HUGE = 1e150  # keeps differences and ratios finite
_TINY = 1e-300  # keeps divisors above 0
_MARGIN = 2.0**-100  # as a share of the range. It limits the doublings at each end, and so the number of buckets

# A tie is heavy if it has this share of the sample, and this many of its scores.
_HEAVY_TIE_SHARE = 0.001
_HEAVY_TIE_LEAST_SCORES = 3
_CELLS_AROUND_TIE = 3  # above, at and below the tied score

_FEW_EDGES = 3  # buckets by height will do if none holds more of the cells' edges
# A zoom pays off if buckets that each hold over 1/256 of the edges together hold over 1/10 of them.
_CROWDED_BUCKET_DIVISOR = 256
_WORTH_ZOOMING_DIVISOR = 10
_ZOOM_STEPS_PER_EDGE = 4
_MOST_ZOOMED_BUCKETS = 2**20


class Grid:
    """Maps scores to cells 0, 1, 2, ..., best first. The sample shapes the cells but cannot break their order.

    A *heavy tie* is a score that many rows share. It gets a cell of its own, which never needs sorting.

    Attributes:
        count: The number of cells.
        only_score: For each cell, its score if it is a heavy tie, and otherwise NaN. The shape is (cells,).

    Example:
        The scores from 1 to 100 are cut near their quartiles. One outside the sample's range goes to an end.

        >>> grid = Grid(np.arange(1.0, 101.0), cells=4)
        >>> grid.locate(np.array([500.0, 90.0, 60.0, 40.0, 20.0, -500.0])).tolist()
        [0, 0, 1, 2, 3, 4]

        If the score 60 is common, it splits its cell into three.

        >>> grid = Grid(np.append(np.arange(1.0, 101.0), [60.0, 60.0]), cells=4)
        >>> grid.locate(np.array([60.001, 60.0, 59.999])).tolist()
        [2, 3, 4]
        >>> float(grid.only_score[3])
        60.0
    """

    def __init__(self, sample: Array, cells: int) -> None:
        """Shape about `cells` cells to `sample`, a flat array of scores in any order, which may hold NaN."""
        self.count = 1
        self.only_score = np.full(1, np.nan)
        self._share_above_middle = np.zeros(1)  # per cell: the share of the sample that is above its middle
        self._nearby_tie: Array | None = None  # per cell: the heavy tie that it is above, at or below; or NaN
        if cells > 1:
            best_first = np.sort(sample[~np.isnan(sample)])[::-1]
            if len(best_first):
                self._fit(best_first, cells)

    def locate(self, scores: Array) -> Array:
        """Return the cell of each score in a flat array, as 16-bit integers."""
        if self.count == 1:
            return np.zeros(len(scores), dtype=np.uint16)
        cells = self._cell_of_bucket.take(self._buckets.locate(scores), mode="clip")
        if self._nearby_tie is not None:
            # The table gives the first of the three cells around a tie. Without a tie, both comparisons are false.
            tie = self._nearby_tie.take(cells)
            cells += scores <= tie
            cells += scores < tie
        return cells

    def coarse_starts(self, halvings: int) -> Array:
        """Join cells into wide cells of about equal frequency, and return the first cell of each.

        Each halving leaves about half as many, and only joins wide cells of the halving before it. So sums that
        were counted in wide cells can still be added up into wider ones.
        """
        if not halvings:
            return np.arange(self.count)
        power_of_two = 1 << (self.count - 1).bit_length()  # the least that is not below the count
        wide_count = max(power_of_two >> halvings, 1)
        wide_cell = np.minimum(np.floor(self._share_above_middle * wide_count), wide_count - 1)
        return Runs(wide_cell).first

    def _fit(self, sample: Array, cells: int) -> None:
        """Lay out the cells for a `sample` that is sorted best first."""
        scores_per_cell = max(len(sample) // cells, 1)
        score_range = _range_of(sample, scores_per_cell)
        edges = Runs(score_range.clip(sample[::scores_per_cell])).values
        ties = _heavy_ties(sample)
        clipped_ties = score_range.clip(ties)
        self._buckets = _choose_buckets(sample, score_range, edges, clipped_ties, cells)

        # A stretch is the buckets from one of these up to the next. It is one cell, or three if it has a tie.
        first_bucket = np.unique(self._buckets.locate(np.concatenate([score_range.ends, edges, clipped_ties])))
        stretch_of_tie = first_bucket.searchsorted(self._buckets.locate(clipped_ties))
        tie_of_stretch = np.full(len(first_bucket), np.nan)
        tie_of_stretch[stretch_of_tie] = ties  # of two in one bucket, the heavier is written last
        has_tie = ~np.isnan(tie_of_stretch)
        cells_in_stretch = np.where(has_tie, _CELLS_AROUND_TIE, 1)
        first_cell = np.cumsum(cells_in_stretch) - cells_in_stretch
        buckets_in_stretch = np.diff(first_bucket, append=first_bucket[-1] + 1)

        self.count = int(cells_in_stretch.sum())
        self._cell_of_bucket = np.repeat(first_cell.astype(np.uint16), buckets_in_stretch)
        self.only_score = np.full(self.count, np.nan)
        self.only_score[first_cell[has_tie] + 1] = tie_of_stretch[has_tie]
        if len(ties):
            self._nearby_tie = np.repeat(tie_of_stretch, cells_in_stretch)

        shares = np.bincount(self.locate(sample), minlength=self.count) / len(sample)
        # The running maximum keeps rounding from putting two cells out of order.
        self._share_above_middle = np.maximum.accumulate(np.cumsum(shares) - shares / 2)


class _Range(NamedTuple):
    """The scores that buckets tell apart. One beyond an end shares that end's cell."""

    low: float
    high: float

    @property
    def ends(self) -> Array:
        """Both ends, best first."""
        return np.array([self.high, self.low])

    @property
    def just_below(self) -> float:
        below: float = min(self.low - self._margin, np.nextafter(self.low, -np.inf))
        return below

    @property
    def just_above(self) -> float:
        above: float = max(self.high + self._margin, np.nextafter(self.high, np.inf))
        return above

    @property
    def _margin(self) -> float:
        return max((self.high - self.low) * _MARGIN, _TINY)

    def clip(self, scores: Array) -> Array:
        return scores.clip(self.low, self.high)


class _HeightBuckets:
    """Buckets by the leading bits of a score's height above the low end of the range. The high end is bucket 0."""

    def __init__(self, score_range: _Range) -> None:
        self._floor = score_range.just_below
        self._bits_of_high_end = self._leading_bits(score_range.ends)[0]

    def locate(self, scores: Array) -> Array:
        """Return each score's bucket. Every operation rounds monotonically, so a better score never gets a later one.

        A score outside the range gets a bucket beyond the table's near end, even if its height is negative. The
        look-up clips that, so the scores need no clipping here.
        """
        bits = self._leading_bits(scores)
        buckets: Array = np.subtract(self._bits_of_high_end, bits, out=bits)
        return buckets

    def _leading_bits(self, scores: Array) -> Array:
        bits: Array = (scores - self._floor).view(np.int64)
        bits >>= _HEIGHT_DROPPED_BITS
        return bits


class _OddsBuckets:
    """Buckets by the leading bits of a score's odds, (high - score) / (score - low). The high end is bucket 0."""

    def __init__(self, score_range: _Range, zoom: "_Zoom | None" = None) -> None:
        self._range = score_range
        self._floor = score_range.just_below
        self._ceiling = score_range.just_above
        self._zoom = zoom
        self._bits_of_high_end = self._leading_bits(score_range.ends)[0]

    def locate(self, scores: Array) -> Array:
        """Return each score's bucket. All operations round monotonically, so a better score never gets a later one."""
        clipped = self._range.clip(scores)
        buckets = self._leading_bits(clipped)
        buckets -= self._bits_of_high_end
        if self._zoom is None:
            return buckets
        return self._zoom.split(clipped, buckets)

    def _leading_bits(self, clipped: Array) -> Array:
        """To spare an array, this overwrites `clipped`, unless a zoom still needs it."""
        scratch = clipped if self._zoom is None else None
        odds = self._ceiling - clipped
        odds /= np.subtract(clipped, self._floor, out=scratch)
        bits: Array = odds.view(np.int64)
        bits >>= _ODDS_DROPPED_BITS
        return bits


class _Zoom:
    """Splits each crowded bucket into even steps, between its best and its worst sampled score.

    The buckets are then numbered afresh. If bucket 1 of 0, 1 and 2 is split into 4 steps, it becomes buckets 1 to 5,
    the last of which starts at its worst sampled score, and bucket 2 becomes 6.
    """

    def __init__(self, sample: Array, buckets: Array, edges_by_bucket: Runs) -> None:
        """Measure the crowded buckets, which are those that hold more than one of the cells' edges.

        Args:
            sample: Clipped scores, best first, from one end of the range to the other.
            buckets: The bucket of each of those scores.
            edges_by_bucket: The runs in the edges' buckets.
        """
        crowded = edges_by_bucket.values[edges_by_bucket.lengths > 1]
        most_edges = int(edges_by_bucket.lengths.max())
        self._steps = min(_ZOOM_STEPS_PER_EDGE * most_edges, _MOST_ZOOMED_BUCKETS // len(crowded))

        sample_by_bucket = Runs(buckets)
        crowded_runs = sample_by_bucket.values.searchsorted(crowded)
        best = sample[sample_by_bucket.first[crowded_runs]]
        worst = sample[sample_by_bucket.last[crowded_runs]]

        # These have an entry per bucket. One that is not crowded has a scale of 0, so all its scores take step 0.
        bucket_count = buckets[-1] + 1
        self._best_score = np.zeros(bucket_count)
        self._best_score[crowded] = best
        self._scale = np.zeros(bucket_count)
        self._scale[crowded] = self._steps / np.maximum(best - worst, _TINY)
        new_buckets = np.ones(bucket_count, dtype=np.intp)
        new_buckets[crowded] = self._steps + 1
        self._first_new_bucket = np.cumsum(new_buckets) - new_buckets

    @np.errstate(all="ignore")
    def split(self, clipped: Array, buckets: Array) -> Array:
        """Return the new bucket of each clipped score, given its old one."""
        steps = self._best_score.take(buckets, mode="clip")
        steps -= clipped
        steps *= self._scale.take(buckets, mode="clip")
        new_buckets: Array = self._first_new_bucket.take(buckets, mode="clip")
        new_buckets += steps.clip(0, self._steps, out=steps).astype(np.int32)
        return new_buckets


def _choose_buckets(
    sample: Array, score_range: _Range, edges: Array, clipped_ties: Array, cells: int
) -> _HeightBuckets | _OddsBuckets:
    """Return the cheapest buckets that keep the cells' edges apart, and the heavy ties too."""
    by_height = _HeightBuckets(score_range)
    most_edges = Runs(by_height.locate(edges)).lengths.max()
    are_ties_apart = len(set(by_height.locate(clipped_ties))) == len(set(clipped_ties))
    if most_edges <= _FEW_EDGES and are_ties_apart:
        return by_height

    by_odds = _OddsBuckets(score_range)
    edges_by_bucket = Runs(by_odds.locate(edges))
    edge_counts = edges_by_bucket.lengths
    crowded_edges = edge_counts[edge_counts > 1 + cells / _CROWDED_BUCKET_DIVISOR].sum()
    if crowded_edges <= cells / _WORTH_ZOOMING_DIVISOR:
        return by_odds

    scores = np.concatenate([[score_range.high], score_range.clip(sample), [score_range.low]])
    return _OddsBuckets(score_range, _Zoom(scores, by_odds.locate(scores), edges_by_bucket))


def _heavy_ties(sample: Array) -> Array:
    """Return the scores that many rows of a sorted sample share, the most common last."""
    ties = Runs(sample)
    least_scores = max(len(sample) * _HEAVY_TIE_SHARE, _HEAVY_TIE_LEAST_SCORES)
    heavy = np.flatnonzero(ties.lengths >= least_scores)
    heaviest_last = heavy[np.argsort(ties.lengths[heavy])]
    return ties.values[heaviest_last]


def _range_of(sample: Array, scores_per_cell: int) -> _Range:
    """Return the range of a sample that is sorted best first, without half a cell at either end.

    A far-off code such as -9999 is left out too, because it would squeeze the real scores together.
    """
    half_cell = scores_per_cell // 2
    low, high = np.sort(sample[[half_cell, -1 - half_cell]]).clip(-_HUGE, _HUGE)
    inner = sample[(low < sample) & (sample < high)]
    if not len(inner):
        return _Range(low, high)

    inner_high = inner[0]
    inner_low = inner[-1]
    inner_width = inner_high - inner_low
    if inner_low - low > inner_width:
        low = inner_low
    if high - inner_high > inner_width:
        high = inner_high
    return _Range(low, high)
