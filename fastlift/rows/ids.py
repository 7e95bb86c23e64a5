"""The key that joins outcomes to scored rows, and an index of it."""

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.rows.columns import is_plain
from fastlift.rows.dates import in_zone
from fastlift.sources.source import column
from fastlift.text import quoted

_SEPARATOR = "\x1f"  # between the ids of a key that has several
# From here up, a float of each type no longer holds every whole number.
_EXACT_FLOAT_LIMITS: dict[pl.DataType, int] = {pl.Float16(): 2**11, pl.Float32(): 2**24, pl.Float64(): 2**53}

_HASH_BITS = 64
_LARGEST_HASH = np.uint64(2**_HASH_BITS - 1)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so no two integers share a hash


def key(names: list[str], types: list[pl.DataType], other_types: list[pl.DataType]) -> pl.Expr:
    """Build one table's key, which is null where an id is missing.

    Unless it is a single integer in both tables, the key is text.

    Args:
        names: This table's id columns.
        types: Their types.
        other_types: The types of the same ids in the other table.
    """
    for name, dtype in zip(names, types, strict=True):
        if not is_plain(dtype):
            raise FastliftError(f"{quoted(name)} holds {dtype} values. Give --id a column of numbers or text")
    if len(names) == 1 and all(map(_fits_int64, [*types, *other_types])):
        return column(names[0]).cast(pl.Int64)
    texts = [
        _as_text(column(name), dtype, other_dtype)
        for name, dtype, other_dtype in zip(names, types, other_types, strict=True)
    ]
    if len(texts) == 1:
        return texts[0]
    return pl.concat_str(texts, separator=_SEPARATOR)


def loosely(keys: pl.Expr) -> pl.Expr:
    """Strip text keys of what other programs often change in them: letter case, spaces and leading zeros."""
    without_spaces = keys.str.to_lowercase().str.replace_all(r"[\s\x{200b}\x{feff}]", "")
    return without_spaces.str.replace_all(f"(^|{_SEPARATOR})0+", "$1")


def shown(value: object) -> str:
    """Quote a key for a message, with commas between its ids."""
    return quoted(str(value).replace(_SEPARATOR, ", "))


def refuse_rounded_ids(rows: pl.DataFrame, names: list[str]) -> None:
    """Refuse an id column of floats that are so large that they may have lost digits."""
    for name in names:
        ids = rows.get_column(name)
        if not ids.dtype.is_float():
            continue
        if (ids.fill_nan(None).abs() >= _EXACT_FLOAT_LIMITS[ids.dtype]).any():
            raise FastliftError(
                f"{quoted(name)} holds ids as floats too large to keep every digit. Export it as integers or text"
            )


def _fits_int64(dtype: pl.DataType) -> bool:
    return dtype.is_signed_integer() and dtype != pl.Int128


def _as_text(ids: pl.Expr, dtype: pl.DataType, other_dtype: pl.DataType) -> pl.Expr:
    """Write ids so that equal ones read the same in both tables. An empty id becomes null."""
    if dtype.is_integer() or dtype == pl.Date:
        return ids.cast(pl.String)
    if dtype.is_float():
        return pl.coalesce(_as_integer_text(ids), ids.fill_nan(None).cast(pl.String))
    if dtype == pl.Datetime:
        ids = in_zone(ids, dtype, None)
    text = ids.cast(pl.String).str.strip_chars()
    if dtype.is_temporal() or other_dtype.is_temporal():
        text = _respell_times(text)
    else:
        text = _respell_whole_numbers(text, drops_leading_zeros=other_dtype.is_numeric())
    return pl.when(text != "").then(text)


def _respell_times(text: pl.Expr) -> pl.Expr:
    """Write "2024-01-31T10:00:00.000Z" as "2024-01-31 10:00:00", and midnight as its date alone."""
    text = text.str.replace(r"^([\d-]{10})T", "$1 ")
    text = text.str.replace(r"(\.0+)?Z?$", "")
    return text.str.strip_suffix(" 00:00:00")


def _respell_whole_numbers(text: pl.Expr, *, drops_leading_zeros: bool) -> pl.Expr:
    """Write "17.0" and "1.7E1" as "17", and "017" too if leading zeros are dropped."""
    leading_zeros = "0*" if drops_leading_zeros else ""
    text = text.str.replace(rf"^{leading_zeros}(-?\d+)(\.0+)?$", "$1")
    with_exponent = pl.when(text.str.contains(r"^\d\.\d+E\d+$")).then(text)  # as Spark writes a double
    return pl.coalesce(_as_integer_text(with_exponent.cast(pl.Float64)), text)


def _as_integer_text(floats: pl.Expr) -> pl.Expr:
    """Write whole floats as integers. The others become null."""
    return pl.when(floats == floats.floor()).then(floats.cast(pl.Int64, strict=False)).cast(pl.String)


class KeyIndex:
    """Finds keys among distinct ones. Unlike a join, it is built once for any number of batches.

    It holds the keys' hashes in ascending order. A hash's top bits are its bucket, and a table says where each bucket
    starts. A look-up begins there, and steps on until it meets the key or a larger hash.
    """

    def __init__(self, keys: pl.Series) -> None:
        self._keys = keys
        bucket_bits = len(keys).bit_length() + 1  # two to four buckets per key
        self._shift = np.uint64(_HASH_BITS - bucket_bits)

        hashes = _hashes(keys)
        self._key_rows = hashes.argsort().astype(np.uint32)  # the row of `keys` that each sorted hash came from
        # One more hash at the end lets a look-up step past the last key.
        self._sorted_hashes = np.append(hashes.take(self._key_rows), _LARGEST_HASH)

        # A bucket starts where the one before it ends. The running maximum carries that across empty buckets.
        buckets = self._buckets_of(self._sorted_hashes[:-1])
        self._bucket_starts = np.zeros(2**bucket_bits + 1, dtype=np.uint32)
        self._bucket_starts[buckets + 1] = np.arange(1, len(keys) + 1, dtype=np.uint32)
        np.maximum.accumulate(self._bucket_starts, out=self._bucket_starts)

    def find(self, keys: pl.Series) -> pl.Series:
        """Return each key's row among the indexed keys, or null if it is not there."""
        hashes = _hashes(keys)
        key_rows = np.zeros(len(keys), dtype=np.uint32)
        is_matched = np.zeros(len(keys), dtype=bool)
        indexed_count = len(self._key_rows)

        # `pending`, `places` and `hashes` have an entry for each key that is still being sought.
        pending = np.arange(len(keys))
        places = self._bucket_starts.take(self._buckets_of(hashes)).astype(np.intp)
        while len(pending):
            hashes_there = self._sorted_hashes.take(places)
            hits = np.flatnonzero((hashes_there == hashes) & (places < indexed_count))
            candidates = self._key_rows.take(places.take(hits))
            if keys.dtype == pl.String:  # unlike integers, two texts can share a hash
                is_equal = keys.gather(pending.take(hits)).eq_missing(self._keys.gather(candidates)).to_numpy()
                hits = hits[is_equal]
                candidates = candidates[is_equal]
            key_rows[pending.take(hits)] = candidates
            is_matched[pending.take(hits)] = True

            may_come_later = (hashes_there <= hashes) & (places < indexed_count)
            may_come_later[hits] = False
            remaining = np.flatnonzero(may_come_later)
            pending = pending.take(remaining)
            places = places.take(remaining) + 1
            hashes = hashes.take(remaining)
        return pl.Series(key_rows).set(pl.Series(~is_matched) | keys.is_null(), None)

    def _buckets_of(self, hashes: Array) -> Array:
        return (hashes >> self._shift).view(np.int64)


def _hashes(keys: pl.Series) -> Array:
    if keys.dtype == pl.String:
        return keys.hash().to_numpy()
    return keys.fill_null(0).to_numpy().view(np.uint64) * _HASH_MULTIPLIER
