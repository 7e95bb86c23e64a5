"""Put a part's rows in rank order. They are worked on as columns, and travel packed in one structured array."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fastlift.arrays import Array, Runs, changes
from fastlift.engines.engine import Parcels
from fastlift.engines.spill import Spill, Ticket

Rows = dict[str, Array]  # a `score`, and whatever rides along

_MOST_PIVOTS = 100


def rank_order(group: Array | None, score: Array) -> Array:
    """The order by group, counted from 0, and then by score, best first.

    NumPy sorts integers three times as fast as it finds an order. So each row becomes one integer: its group,
    the leading bits of its score, and its place. The rare rows that those bits cannot tell apart are sorted again.
    """
    place_bits, group_bits = (len(score) - 1).bit_length(), 0 if group is None else int(group.max()).bit_length()
    keys = (score + 0.0).view(np.int64)
    if keys.min() < 0:  # the bits of negative floats run backwards
        keys ^= (keys >> 63) & (2**63 - 1)
    highest = keys.max()
    keys = np.subtract(highest, keys, out=keys).view(np.uint64)
    dropped = max(int(keys.max()).bit_length() - (64 - group_bits - place_bits), 0)
    keys >>= np.uint64(dropped)
    keys <<= np.uint64(place_bits)
    keys |= np.arange(len(keys), dtype=np.uint64)
    if group is not None and group_bits:
        keys |= group.astype(np.uint64) << np.uint64(64 - group_bits)
    keys.sort()
    order: Array = (keys & np.uint64(2**place_bits - 1)).view(np.int64)
    if dropped:
        keys >>= np.uint64(place_bits)
        _sort_alike(order, keys, score)
    return order


def _sort_alike(order: Array, keys: Array, score: Array) -> None:
    alike = np.flatnonzero(keys[1:] == keys[:-1])
    wrong = alike[score.take(order.take(alike)) < score.take(order.take(alike + 1))]
    if len(wrong):
        runs = Runs(keys)
        is_wrong = np.zeros(len(keys), dtype=bool)
        is_wrong[wrong] = True
        again = np.flatnonzero(runs.spread(runs.max(is_wrong)))
        own = order.take(again)
        order[again] = own.take(np.lexsort((-score.take(own), np.cumsum(changes(keys.take(again))))))


def split_by(numbers: Array, rows: Rows, first_part: int = 0) -> Parcels:
    """The rows that have each number, packed. NumPy orders small integers by radix."""
    order = numbers.argsort(kind="stable")
    packed = np.empty(len(order), dtype=[(name, values.dtype) for name, values in rows.items()])
    for name, values in rows.items():
        packed[name] = values
    packed = packed.view(f"V{packed.itemsize}").take(order).view(packed.dtype)  # as bytes, not field by field
    ends = numbers.searchsorted(np.arange(int(numbers.max()) + 1, dtype=numbers.dtype), "right", order).tolist()
    return Parcels(packed, first_part, ends)


def concat(chunks: Sequence[Rows]) -> Rows:
    return (
        chunks[0] if len(chunks) == 1 else {name: np.concatenate([own[name] for own in chunks]) for name in chunks[0]}
    )


def unpack(chunks: Sequence[Array]) -> Rows:
    dtype = chunks[0].dtype
    packed = np.concatenate([chunk.view(np.uint8) for chunk in chunks]).view(dtype)  # not field by field
    return {name: np.ascontiguousarray(packed[name]) for name in dtype.names or ()}


def in_piles(chunks: Iterable[Array], most_rows: int, spill: Spill) -> Iterator[tuple[list[Ticket], bool]]:
    """A cell too large to sort at once, as piles in rank order. A pile still too large is one tie, and says so."""
    tickets, rows, samples = [], 0, list[Array]()
    for chunk in _regrouped(chunks, most_rows // 2):
        tickets.append(spill.put(chunk))
        rows += len(chunk)
        samples += [
            chunk["score"][:: 1 + len(chunk) // 64].copy(),
            np.array([chunk["score"].min(), chunk["score"].max()]),
        ]
    sample = np.sort(np.concatenate(samples))
    if rows <= most_rows or sample[0] == sample[-1]:
        yield tickets, rows > most_rows
        return
    pivots = np.unique(sample[:: 1 + len(sample) // min(4 * rows // most_rows, _MOST_PIVOTS)])
    piles: dict[int, list[Ticket]] = {}
    for chunk in map(spill.get, tickets):
        # Each pivot has a pile to itself, so every pile is smaller than the cell or has one score.
        numbers = pivots.searchsorted(chunk["score"]) + pivots.searchsorted(chunk["score"], side="right")
        parcels = split_by(numbers.astype(np.uint8), unpack([chunk]))
        for number, own in parcels:
            piles.setdefault(number, []).append(spill.put(parcels.rows[own]))
    for number in sorted(piles, reverse=True):
        yield from in_piles(map(spill.get, piles.pop(number)), most_rows, spill)


def _regrouped(chunks: Iterable[Array], rows: int) -> Iterator[Array]:
    held: list[Array] = []
    count = 0
    for chunk in chunks:
        held.append(chunk)
        if (count := count + len(chunk)) >= rows:
            yield np.concatenate(held)
            held, count = [], 0
    if held:
        yield np.concatenate(held)
