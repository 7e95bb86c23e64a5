"""Number the values of some columns as they are met: segments, and labels.

Each value is first turned into a *token*, an integer that no other value of its column has. A codebook then gives each
distinct token a *code*: 0, 1, 2 and so on. With several columns, the code so far and the next column's code make a new
token, which a further codebook numbers.
"""

from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.rows.numbers import as_array, as_floats

_NULL_TOKEN = -(2**63) + 0x5BD1E995  # an integer that no column is likely to hold
_NO_CODE = 2**32 - 1  # in a free slot of a codebook's table
_MOST_DIRECT = 2**21  # tokens below this each get their own slot in the table

# Where some token is larger, or negative, the table has more slots than either of these asks for.
_LEAST_SLOTS = 2**13
_SLOTS_PER_TOKEN = 4

# Two codes make the token `first * _NEAR_STEP + second + (second // _NEAR_STEP) * _FAR_STEP`, from which both can be
# recovered. It is small while `second` is. The odd steps scatter larger tokens over a table.
_NEAR_STEP = 131
_FAR_STEP = 2**40 + 0x9E3779B1


class ValueIndex:
    """Gives each combination of some columns' values a code, in the order they are first met.

    The rows of `known`, which must be distinct, get the first codes.

    Attributes:
        count: How many combinations have been met.
    """

    def __init__(self, known: pl.DataFrame | None = None) -> None:
        self._column_books: list[_Codebook] = []
        self._pair_books: list[_Codebook] = []  # one for each column after the first
        self._combinations: list[pl.DataFrame] = []  # the new ones of each batch that had any
        self._category_holders: dict[str, pl.Series] = {}
        self.count = 0
        if known is not None and known.height:
            self.encode(known.get_columns())

    def encode(self, keys: list[pl.Series], stand_ins: list[pl.Series] | None = None) -> Array:
        """Return each row's code, as a flat array of uint32.

        Args:
            keys: One batch of the columns, in the same order at every call.
            stand_ins: For each key, its physical values if those are at hand, and otherwise the key itself.
        """
        if not self._column_books:
            self._column_books = [_Codebook() for _ in keys]
            self._pair_books = [_Codebook() for _ in keys[1:]]
        codes, *later_codes = (
            book.encode(self._tokens(values))
            for book, values in zip(self._column_books, stand_ins or keys, strict=True)
        )
        later_books = self._column_books[1:]
        for pair_book, column_book, column_codes in zip(self._pair_books, later_books, later_codes, strict=True):
            codes = pair_book.encode(_pair_tokens(codes, column_codes, second_count=column_book.count))

        final_book = self._pair_books[-1] if self._pair_books else self._column_books[0]
        if final_book.count > self.count:
            self._combinations.append(pl.DataFrame(keys)[final_book.newest_rows])
            self.count = final_book.count
        return codes

    @property
    def keys(self) -> pl.DataFrame:
        """The combinations that have been met. Each one's row number is its code."""
        if not self._combinations:
            return pl.DataFrame()
        return pl.concat(self._combinations, rechunk=True)

    def __reduce__(self) -> tuple[Any, ...]:
        # Category numbers mean nothing in another process.
        return ValueIndex, (self.keys,)

    def _tokens(self, values: pl.Series) -> Array:
        """Return an integer for each value, which is the same in every batch."""
        dtype = values.dtype
        if dtype.is_float():
            return _float_tokens(values)
        is_integer = dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)
        is_stored_as_integer = dtype.is_temporal() or isinstance(dtype, pl.Boolean | pl.Enum | pl.Categorical)
        if not (is_integer or is_stored_as_integer):
            values = values.cast(pl.String).cast(pl.Categorical)
        if isinstance(values.dtype, pl.Categorical):
            # Polars renumbers its categories once nothing refers to them.
            self._category_holders.setdefault(values.name, values.head(1))
        integers = values if is_integer else values.to_physical()
        if integers.has_nulls():
            integers = integers.cast(pl.Int64, wrap_numerical=True).fill_null(_NULL_TOKEN)
        tokens = as_array(integers)
        return tokens.view(np.int64) if tokens.dtype == np.uint64 else tokens


def _float_tokens(floats: pl.Series) -> Array:
    """The low bits of floats are often all 0, so the high ones are folded into them, reversibly."""
    bits = as_floats(floats).view(np.uint64)
    folded = bits ^ (bits >> 32)
    return (folded ^ (folded >> 16)).view(np.int64)


def _pair_tokens(first: Array, second: Array, second_count: int) -> Array:
    """Make one token of each row's two codes. All of `second` are below `second_count`."""
    tokens: Array = first * _NEAR_STEP + second
    if second_count > _NEAR_STEP:
        tokens = tokens + (second // _NEAR_STEP).astype(np.int64) * _FAR_STEP
    return tokens


class _Codebook:
    """Gives integer tokens the codes 0, 1, 2 and so on.

    A table indexed by the tokens' low bits answers nearly every look-up. A token that is new, or that lost its slot to
    another, is sought by binary search.

    Attributes:
        newest_rows: In the last batch that had new tokens, the row where each first occurred, in order of code.
    """

    def __init__(self) -> None:
        self._tokens = np.empty(0, dtype=np.int64)  # by code
        self._codes_in_token_order = np.empty(0, dtype=np.uint32)
        self._table = np.full(1, _NO_CODE, dtype=np.uint32)  # a code per slot; its length is a power of 2
        self._is_direct = False  # each known token is the number of its own slot
        self.newest_rows = np.empty(0, dtype=np.intp)

    @property
    def count(self) -> int:
        return len(self._tokens)

    def encode(self, tokens: Array) -> Array:
        """Return each token's code, giving the next codes to those that are new."""
        if self._is_direct and len(tokens) and _has_no_negatives(tokens):
            codes = self._table.take(tokens, mode="clip")  # a token beyond the table gets its last slot, which is free
            if codes.max() != _NO_CODE:
                return codes

        tokens = tokens.astype(np.int64, copy=False)
        if not self.count and len(tokens):
            self._learn(tokens, _first_occurrences(tokens))
        codes = self._table.take(self._slots(tokens))
        missed_rows = np.flatnonzero(self._tokens.take(codes, mode="clip") != tokens)
        if len(missed_rows):
            codes[missed_rows] = self._encode_missed(tokens, missed_rows)
        return codes

    def _encode_missed(self, tokens: Array, missed_rows: Array) -> Array:
        """Return the codes of the rows whose tokens the table did not hold."""
        distinct, first_places, inverse = np.unique(tokens[missed_rows], return_index=True, return_inverse=True)
        is_new = self._tokens[self._search(distinct)] != distinct
        new_rows = np.sort(missed_rows[first_places[is_new]])
        if len(new_rows):
            self._learn(tokens, new_rows)
        codes: Array = self._search(distinct)[inverse]
        return codes

    def _slots(self, tokens: Array) -> Array:
        return tokens & (len(self._table) - 1)

    def _search(self, tokens: Array) -> Array:
        """Return each known token's code. An unknown token gets the code of another."""
        places = self._tokens.searchsorted(tokens, sorter=self._codes_in_token_order)
        return self._codes_in_token_order.take(places, mode="clip")

    def _learn(self, tokens: Array, new_rows: Array) -> None:
        """Give the next codes to the tokens in these rows, and build the table anew."""
        self.newest_rows = new_rows
        self._tokens = np.append(self._tokens, tokens[new_rows])
        self._codes_in_token_order = self._tokens.argsort(kind="stable").astype(np.uint32)
        lowest = int(self._tokens[self._codes_in_token_order[0]])
        highest = int(self._tokens[self._codes_in_token_order[-1]])
        self._is_direct = lowest >= 0 and highest < _MOST_DIRECT
        slots_needed = highest + 1 if self._is_direct else max(_LEAST_SLOTS, _SLOTS_PER_TOKEN * self.count)
        self._table = np.full(2 ** slots_needed.bit_length(), _NO_CODE, dtype=np.uint32)
        self._table[self._slots(self._tokens)] = np.arange(self.count)


def _has_no_negatives(tokens: Array) -> bool:
    is_unsigned = tokens.dtype.kind == "u"
    return is_unsigned or bool(tokens.min() >= 0)


def _first_occurrences(tokens: Array) -> Array:
    """Return the rows where a token occurs for the first time, in ascending order."""
    return pl.Series(tokens).arg_unique().to_numpy().astype(np.intp)
