"""Find the rank order of a part's rows, faster than `numpy.argsort` would."""

import numpy as np

from fastlift.arrays import Array, Runs, changes

_KEY_BITS = 64
_ALL_BUT_SIGN = 2**63 - 1


def rank_order(group: Array | None, score: Array) -> Array:
    """Return the indices that order rows by group, and then by score, best first.

    Groups are counted from 0, and None says that the rows are all of one group.

    NumPy sorts integers three times as fast as it finds an order. So each row becomes one integer key: its group,
    the leading bits of its score, and its index. The rare rows that those bits cannot tell apart are sorted again.
    """
    group_bits = 0 if group is None else int(group.max()).bit_length()
    index_bits = (len(score) - 1).bit_length()
    score_bits = _KEY_BITS - group_bits - index_bits

    keys = _steps_below_best(score)
    dropped_bits = max(int(keys.max()).bit_length() - score_bits, 0)
    keys >>= np.uint64(dropped_bits)
    keys <<= np.uint64(index_bits)
    keys |= np.arange(len(keys), dtype=np.uint64)
    if group is not None and group_bits:
        keys |= group.astype(np.uint64) << np.uint64(_KEY_BITS - group_bits)

    keys.sort()
    index_mask = np.uint64(2**index_bits - 1)
    order: Array = (keys & index_mask).view(np.int64)
    if dropped_bits:
        keys >>= np.uint64(index_bits)
        _sort_equal_keys(order, keys, score)
    return order


def _steps_below_best(score: Array) -> Array:
    """Unsigned integers that ascend as the scores descend: how many floats lie between each and the best."""
    bits = (score + 0.0).view(np.int64)  # adding zero makes a copy, and turns -0.0 into 0.0
    if bits.min() < 0:  # the bits of negative floats run backwards
        bits ^= (bits >> 63) & _ALL_BUT_SIGN
    steps: Array = np.subtract(bits.max(), bits, out=bits).view(np.uint64)
    return steps


def _sort_equal_keys(order: Array, sorted_keys: Array, score: Array) -> None:
    """Mend `order` in place, wherever rows with the same key are not in the order of their whole scores."""
    same_as_next = np.flatnonzero(sorted_keys[1:] == sorted_keys[:-1])
    worse_than_next = same_as_next[score.take(order.take(same_as_next)) < score.take(order.take(same_as_next + 1))]
    if not len(worse_than_next):
        return
    is_misplaced = np.zeros(len(sorted_keys), dtype=bool)
    is_misplaced[worse_than_next] = True

    # Each run of equal keys that has a misplaced row is sorted whole.
    key_runs = Runs(sorted_keys)
    places = np.flatnonzero(key_runs.spread(key_runs.max(is_misplaced)))
    rows = order.take(places)
    run_of_row = np.cumsum(changes(sorted_keys.take(places)))
    order[places] = rows.take(np.lexsort((-score.take(rows), run_of_row)))
