"""Number the values of some columns as they are met: segments, and labels."""

from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.rows.numbers import as_array, as_floats

_NULL_TOKEN = -(2**63) + 0x5BD1E995
_UNKNOWN = 2**32 - 1
_MOST_DIRECT = 2**21  # tokens up to this each get their own place in the table
# Two numbers a and b make the token a * near + b + (b // near) * far, from which both can be recovered. It is
# small while b is. The odd steps scatter larger tokens over a table.
_NEAR_STEP, _FAR_STEP = 131, 2**40 + 0x9E3779B1


class ValueIndex:
    """Gives each combination of key values a number, in the order they are first met."""

    def __init__(self, known: pl.DataFrame | None = None) -> None:
        self._books: list[_Codebook] = []
        self._pair_books: list[_Codebook] = []
        self._found: list[pl.DataFrame] = []
        self._categories: dict[str, pl.Series] = {}
        self.count = 0
        if known is not None and known.height:
            self.encode(known.get_columns())

    def encode(self, keys: list[pl.Series], stand_ins: list[pl.Series] | None = None) -> Array:
        """`stand_ins` are the keys, or their physical values where those are at hand."""
        if not self._books:
            self._books = [_Codebook() for _ in keys]
            self._pair_books = [_Codebook() for _ in keys[1:]]
        tokens = map(self._tokens, stand_ins or keys)
        codes, *others = (book.encode(own) for book, own in zip(self._books, tokens, strict=True))
        for book, own, other in zip(self._pair_books, self._books[1:], others, strict=True):
            pairs = codes * _NEAR_STEP + other
            if own.count > _NEAR_STEP:
                pairs = pairs + (other // _NEAR_STEP).astype(np.int64) * _FAR_STEP
            codes = book.encode(pairs)
        last = (self._pair_books or self._books)[-1]
        if last.count > self.count:
            self._found.append(pl.DataFrame(keys)[last.newest_rows])
            self.count = last.count
        return codes

    @property
    def keys(self) -> pl.DataFrame:
        return pl.concat(self._found, rechunk=True) if self._found else pl.DataFrame()

    def __reduce__(self) -> tuple[Any, ...]:
        # Category numbers mean nothing in another process.
        return ValueIndex, (self.keys,)

    def _tokens(self, values: pl.Series) -> Array:
        """An integer for each value."""
        dtype = values.dtype
        if dtype.is_float():
            # Their low bits are often all 0, so the high ones are folded in, reversibly.
            bits = as_floats(values).view(np.uint64)
            folded = bits ^ (bits >> 32)
            return (folded ^ (folded >> 16)).view(np.int64)
        is_whole = dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)
        if not (is_whole or dtype.is_temporal() or isinstance(dtype, pl.Boolean | pl.Enum | pl.Categorical)):
            values = values.cast(pl.String).cast(pl.Categorical)
        if isinstance(values.dtype, pl.Categorical):
            # Polars renumbers its categories once nothing refers to them.
            self._categories.setdefault(values.name, values.head(1))
        tokens = values if is_whole else values.to_physical()
        if tokens.has_nulls():
            tokens = tokens.cast(pl.Int64, wrap_numerical=True).fill_null(_NULL_TOKEN)
        found = as_array(tokens)
        return found.view(np.int64) if found.dtype == np.uint64 else found


class _Codebook:
    """Numbers integer tokens 0, 1, 2, ... A table indexed by their low bits answers nearly every look-up."""

    def __init__(self) -> None:
        self._tokens = np.empty(0, dtype=np.int64)
        self._order = np.empty(0, dtype=np.uint32)
        self._table = np.full(1, _UNKNOWN, dtype=np.uint32)
        self._is_direct = False  # each known token is its own place in the table
        self.newest_rows = np.empty(0, dtype=np.intp)

    @property
    def count(self) -> int:
        return len(self._tokens)

    def encode(self, tokens: Array) -> Array:
        if self._is_direct and len(tokens) and (tokens.dtype.kind == "u" or tokens.min() >= 0):
            codes = self._table.take(tokens, mode="clip")  # its last place is free
            if codes.max() != _UNKNOWN:
                return codes
        tokens = tokens.astype(np.int64, copy=False)
        if not self.count and len(tokens):
            self._learn(tokens, np.sort(np.unique(tokens, return_index=True)[1]))
        codes = self._table.take(tokens & (len(self._table) - 1))
        missed = np.flatnonzero(self._tokens.take(codes, mode="clip") != tokens)
        if len(missed):
            distinct, first, inverse = np.unique(tokens[missed], return_index=True, return_inverse=True)
            new = np.sort(missed[first[self._tokens[self._search(distinct)] != distinct]])
            if len(new):
                self._learn(tokens, new)
            codes[missed] = self._search(distinct)[inverse]
        return codes

    def _search(self, tokens: Array) -> Array:
        return self._order.take(self._tokens.searchsorted(tokens, sorter=self._order), mode="clip")

    def _learn(self, tokens: Array, rows: Array) -> None:
        self.newest_rows = rows
        self._tokens = np.append(self._tokens, tokens[rows])
        self._order = self._tokens.argsort(kind="stable").astype(np.uint32)
        low, high = self._tokens[self._order[[0, -1]]].tolist()
        self._is_direct = 0 <= low <= high < _MOST_DIRECT
        size = high + 1 if self._is_direct else max(2**13, 4 * self.count)
        self._table = np.full(1 << size.bit_length(), _UNKNOWN, dtype=np.uint32)
        self._table[self._tokens & (len(self._table) - 1)] = np.arange(self.count)
