"""Sort the rows of open cells, and sum those with equal scores into blocks."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.arrays import Array, Runs, changes
from fastlift.engines.spill import sort_frames
from fastlift.ranking.sums import Layout, Sums
from fastlift.ranking.tally import Tally

# A kept row is one line of a float array: 2 x open cell + class, minus its score, and then its factors.
TAG, KEY, FACTORS = 0, 1, 2


def sort_rows(rows: Array, first_cell: int, *, is_one_group: bool) -> Array:
    """Order rows by cell, then best first. They span at most 65,536 cells, for NumPy's radix sort."""
    order = np.ascontiguousarray(rows[:, KEY]).argsort()
    if not is_one_group:  # within one, the scores are in cell order already
        cell = ((rows[:, TAG].astype(np.intp) >> 1) - first_cell).astype(np.uint16)
        order = order.take(cell.take(order).argsort(kind="stable"))
    return rows.take(order, axis=0)


def as_blocks(rows: Array, layout: Layout, roles: list[str], is_cut: Array | None = None) -> Tally:
    """One interval per distinct score of sorted rows. Its `group` is the number of its open cell.

    `is_cut` says which open cells a depth or a cut-off may lie in. In the others, no answer depends on the
    order of consecutive negatives, so they are joined.
    """
    tag, score = rows[:, TAG].astype(np.intp), 0.0 - rows[:, KEY]
    cell, is_positive = tag >> 1, (tag & 1).astype(bool)
    is_first = changes(score)
    if is_cut is not None:
        matters = is_positive | is_cut.take(cell)
        if not is_first.all():  # a negative that ties with a positive matters too
            ties = Runs(np.cumsum(is_first))
            matters = ties.spread(ties.max(matters))
        is_first[1:] &= matters[1:] | matters[:-1]
    is_first |= changes(cell)
    first = np.flatnonzero(is_first)
    last = np.append(first[1:], len(rows)) - 1
    slot = np.repeat(np.arange(len(first)), last - first + 1)
    slot += is_positive * len(first)
    terms = layout.terms({role: rows[:, FACTORS + place] for place, role in enumerate(roles)}, score)
    arrays = {}
    for product, term in zip(layout.products, terms, strict=True):
        sums = np.zeros(2 * len(first))
        np.add.at(sums, slot, term)
        arrays[product] = sums.reshape(2, -1)
    return Tally(cell[first], score[first], score[last], Sums(layout, arrays))


def blocks_of_huge_cell(chunks: Iterator[Array], layout: Layout, roles: list[str], most_rows: int) -> Iterator[Tally]:
    """The blocks of a cell that is too large to sort at once, in order."""
    frames = (pl.DataFrame(chunk, orient="row") for chunk in chunks)
    held: Tally | None = None
    for frame in sort_frames(frames, [f"column_{KEY}"], most_rows):
        blocks = as_blocks(frame.to_numpy(order="c"), layout, roles)
        if held is not None:
            # The last block so far may go on in these rows.
            blocks = Tally.concat([held, blocks])
            blocks = blocks.merged(np.flatnonzero(changes(blocks.top)))
        if len(blocks) > 1:
            yield blocks.take(np.arange(len(blocks) - 1))
        held = blocks.take(np.array([len(blocks) - 1]))
    if held is not None:
        yield held
