"""Sample a local source's scores. The sample shapes the cells, so it affects speed and never results."""

import random

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.engines.streaming import stream, with_progress
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import RowPlan
from fastlift.sources.source import Source

_ROWS_PER_BATCH = 2048  # sampled, where the number of rows is not known
_EXTRA_WITH_WHERE = 16  # times as many rows are sampled, since --where may keep few
_MOST_ROWS_FOR_TAIL = 2**31  # of a larger source, the last rows are not asked for
_PROBE_STRIDE = 64  # the two ends are compared at every so many scores


class Sampler:
    """Draws samples as cleaned frames of the plan's `ranked_roles`."""

    def __init__(self, source: Source, plan: RowPlan) -> None:
        self._source = source
        self._plan = plan
        self._random = random.Random(0)

    def of_source(self, row_count: int) -> list[pl.DataFrame]:
        """Sample a source that can be read again: from its two ends if they will do, or else by a scan."""
        return self._from_ends(row_count) or self._from_every_batch(row_count)

    def of_batch(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Sample one cleaned batch of a source that is read only once."""
        return self._thinned(rows[self._plan.ranked_roles], stride=1 + rows.height // _ROWS_PER_BATCH)

    def _from_ends(self, row_count: int) -> list[pl.DataFrame]:
        """The first and last rows, if they look alike. Rows sorted by score or by segment do not."""
        plan = self._plan
        if plan.where or len(self._source.parts) > 1 or row_count >= _MOST_ROWS_FOR_TAIL:
            return []
        rows_per_end = max(limits.SAMPLE_ROWS // 2, 1)
        head = self._source.collect(plan.columns, lambda rows: self._ranked_columns(rows).head(rows_per_end))
        tail = self._source.collect(plan.columns, lambda rows: self._ranked_columns(rows).tail(rows_per_end))
        head = plan.clean(head)
        tail = plan.clean(tail)
        for name in plan.score_names:
            head_scores = np.sort(as_floats(head[name]))
            tail_scores = np.sort(as_floats(tail[name]))
            if _largest_rank_gap(head_scores, tail_scores) > rows_per_end / 5 or _is_uninformative(head_scores):
                return []
        return [head, tail]

    def _from_every_batch(self, row_count: int) -> list[pl.DataFrame]:
        wanted_rows = limits.SAMPLE_ROWS
        if self._plan.where:
            wanted_rows *= _EXTRA_WITH_WHERE
        stride = 1 + row_count // wanted_rows
        batches = with_progress("Sampling", stream(self._source, self._plan, self._ranked_columns, []), row_count, len)
        return [self._plan.clean(self._thinned(batch, stride)) for batch in batches]

    def _ranked_columns(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return self._plan.query(rows).select(self._plan.ranked_roles)

    def _thinned(self, rows: pl.DataFrame, stride: int) -> pl.DataFrame:
        # From a random start, or batches that repeat one another would all give the same few scores.
        start = self._random.randrange(stride)
        return rows[np.arange(start, rows.height, stride)]


def _largest_rank_gap(head_scores: Array, tail_scores: Array) -> int:
    """The most by which a score's ranks in two sorted samples differ."""
    probes = np.concatenate([head_scores[::_PROBE_STRIDE], tail_scores[::_PROBE_STRIDE]])
    gaps = head_scores.searchsorted(probes, "right") - tail_scores.searchsorted(probes, "right")
    return int(np.abs(gaps).max())


def _is_uninformative(sorted_scores: Array) -> bool:
    is_constant = sorted_scores[0] == sorted_scores[-1]
    is_half_missing = np.isnan(sorted_scores[len(sorted_scores) // 2])  # NaN sorts last
    return bool(is_constant or is_half_missing)
