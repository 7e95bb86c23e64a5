"""Rows are worked on as separate columns, and are sent to their parts *packed* in one structured array."""

from collections.abc import Sequence

import numpy as np

from fastlift.arrays import Array
from fastlift.engines.engine import Message

Rows = dict[str, Array]  # columns by name, each with an entry per row. One of them is "score"


def concat(chunks: Sequence[Rows]) -> Rows:
    """Put chunks that have the same columns one after another. A single chunk is not copied."""
    if len(chunks) == 1:
        return chunks[0]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def pack_by_part(part: Array, rows: Rows, first_part: int = 0) -> Message:
    """Pack rows in the order of their parts. `part` has each row's, counted from `first_part`.

    Give `part` the smallest integer type that holds it: NumPy orders small integers by radix.
    """
    order = part.argsort(kind="stable")
    packed = np.empty(len(order), dtype=[(name, column.dtype) for name, column in rows.items()])
    for name, column in rows.items():
        packed[name] = column
    whole_row = np.dtype((np.void, packed.itemsize))
    packed = packed.view(whole_row).take(order).view(packed.dtype)  # moved as bytes, not field by field

    every_part = np.arange(int(part.max()) + 1, dtype=part.dtype)
    ends = part.searchsorted(every_part, side="right", sorter=order)
    return Message(packed, first_part, ends.tolist())


def unpack(chunks: Sequence[Array]) -> Rows:
    """Put chunks of packed rows one after another, as columns."""
    dtype = chunks[0].dtype
    packed = np.concatenate([chunk.view(np.uint8) for chunk in chunks]).view(dtype)  # as bytes, not field by field
    return {name: np.ascontiguousarray(packed[name]) for name in dtype.names or ()}
