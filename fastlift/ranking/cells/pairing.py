"""A special case of the second scan: rows pass from model to model, so that rank statistics can be compared.

Comparing two models takes each row's placement under both (see `ranking.paired`). But each model sorts the rows in its
own order, and in its own parts. So the models that are compared form a *chain*, and take a round of the shuffle each:

1. Only the first model gets rows from the source. They hold the later models' scores as extra columns.
2. Once a model has sorted a part, it knows each row's placement. It multiplies that by the earlier models' placements,
   which the row holds, and adds the products to its piece.
3. It adds its own placement to the row as a further column, and sends the row to its part under the next model.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from fastlift.arrays import Array
from fastlift.engines.engine import Message, Sending
from fastlift.ranking.cells.addresses import Addresses
from fastlift.ranking.cells.narrowing import SortedRows
from fastlift.ranking.cells.open_cells import Piece
from fastlift.ranking.cells.packing import Rows
from fastlift.ranking.cells.reducing import Reduction
from fastlift.ranking.cells.segment_reuse import SegmentReuse
from fastlift.ranking.paired import earlier_models, joint_sums, later_models, paired_models, row_placements
from fastlift.ranking.placements import Pair
from fastlift.rows.batch import Batch


def _score_column(model_index: int) -> str:
    """Name the column in which a row holds its score under a later model."""
    return f"score under model {model_index}"


def _placement_column(statistic: str, model_index: int, *, is_reused: bool) -> str:
    """Name the column in which a row holds its placement under an earlier model.

    The placement is in the group that the row was sent to. If the segments reuse the pooled group's rows, then a row
    holds a second one, in its segment.
    """
    group = "its segment" if is_reused else "its group"
    return f"{statistic} placement in {group} under model {model_index}"


class Pairing:
    """The chains of a second scan. Without pairs, each model is a chain by itself and there is one round."""

    def __init__(self, pairs: Sequence[Pair], addresses: Mapping[int, Addresses], negative_weight: float) -> None:
        """`addresses` are those of every model that has open cells, by its index."""
        self._pairs = pairs
        self._addresses = addresses
        self._negative_weight = negative_weight
        self.models = paired_models(pairs)
        self.models_fed_by_source = [model_index for model_index in addresses if not earlier_models(pairs, model_index)]

        chains = [[first, *later_models(pairs, first)] for first in self.models_fed_by_source]
        self.rounds = max(map(len, chains), default=1)
        self._next_model: dict[int, int] = {}
        for chain in chains:
            self._next_model.update(pairwise(chain))

    def extra_columns(self, model_index: int, batch: Batch) -> Rows:
        """Return what a batch's rows must take along to the first model of a chain."""
        return {_score_column(later): batch.scores[later] for later in later_models(self._pairs, model_index)}

    def compare_and_pass_on(
        self, model_index: int, reduction: Reduction, segment_reuse: SegmentReuse | None
    ) -> Sending[list[Piece]]:
        """Add the sums shared with earlier models to the reduction's piece, and send its rows to the next model.

        Returns the segments' pieces, if the segments reuse these rows.
        """
        segment_pieces = []
        for rows in reduction.chunks:
            placements = self._compare(model_index, reduction, rows, is_reused=False)
            if segment_reuse:
                pieces, segment_placements = self._compare_in_segments(model_index, rows, segment_reuse)
                segment_pieces += pieces
                placements |= segment_placements
            if model_index in self._next_model:
                yield self._pass_on(model_index, rows, placements)
        return segment_pieces

    def _compare(self, model_index: int, reduction: Reduction, rows: SortedRows, *, is_reused: bool) -> Rows:
        """Add what one chunk shares with earlier models to the piece. Returns the columns that later models need."""
        layout = reduction.cells.totals.layout
        interval = reduction.interval_of_each_row(rows)
        placements = {
            statistic: row_placements(placement, interval, rows.factors, layout)
            for statistic, placement in reduction.placements.items()
        }

        earlier = {}
        for earlier_index in earlier_models(self._pairs, model_index):
            earlier[earlier_index] = {
                statistic: rows.factors[_placement_column(statistic, earlier_index, is_reused=is_reused)]
                for statistic in placements
            }
        if earlier:
            self._add_joint_sums(reduction, rows, placements, earlier)

        if not later_models(self._pairs, model_index):
            return {}
        return {
            _placement_column(statistic, model_index, is_reused=is_reused): placement
            for statistic, placement in placements.items()
        }

    def _compare_in_segments(
        self, model_index: int, pooled_rows: SortedRows, segment_reuse: SegmentReuse
    ) -> tuple[list[Piece], Rows]:
        """Do as `_compare` within the segments. Returns their pieces, and the columns in the pooled rows' order."""
        in_segments = segment_reuse.reduce(pooled_rows)
        if in_segments is None:
            return [], {}
        columns = self._compare(model_index, in_segments.reduction, in_segments.rows, is_reused=True)
        for name, in_segment_order in columns.items():
            columns[name] = np.empty(len(pooled_rows.score))
            columns[name][in_segments.pooled_index] = in_segment_order
        return [in_segments.reduction.piece], columns

    def _add_joint_sums(
        self, reduction: Reduction, rows: SortedRows, placements: Rows, earlier: Mapping[int, Rows]
    ) -> None:
        piece = reduction.piece
        # Groups are counted from the piece's first, which keeps the sums' arrays short.
        first_group = piece.groups[0]
        group_count = piece.groups[-1] - first_group + 1
        group = _group_of_each_row(rows, reduction.cells.group, first_group)
        layout = reduction.cells.totals.layout
        joint = joint_sums(placements, earlier, group, group_count, rows.factors, layout, self._negative_weight)
        for name, sums in joint.items():
            piece.rank_sums[name] = sums[:, piece.groups - first_group] + piece.rank_sums.get(name, 0)

    def _pass_on(self, model_index: int, rows: SortedRows, placements: Rows) -> Message:
        """Address sorted rows to their parts under the next model, whose score takes the place of this one's."""
        next_index = self._next_model[model_index]
        columns = {**rows.factors, **placements}
        columns["score"] = columns.pop(_score_column(next_index))
        group = _group_of_each_row(rows, self._addresses[model_index].cells.group)
        addresses = self._addresses[next_index]
        return addresses.message(addresses.addressed(addresses.lookup.cells_of(group, columns["score"]), columns))


def _group_of_each_row(rows: SortedRows, group_of_cell: Array, first_group: int = 0) -> Array:
    return rows.cells.spread(group_of_cell.take(rows.cells.values) - first_group)
