"""A hash of ids that is the same in every release and on every machine, which Polars' own is not.

An id has one hash however its file types it, so 17, 17.0 and "17" are alike.
"""

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.rows.numbers import MISSING_WORDS, as_array

_CHUNK_ROWS = 32_768
_WORD_BYTES = 8
# Entry n keeps the first n bytes of a little-endian word.
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(_WORD_BYTES + 1)], dtype=np.uint64)
_LONGEST_MISSING_WORD = max(map(len, MISSING_WORDS))


def hashed(ids: pl.Series) -> pl.Series:
    """Return a UInt64 for each id, whose bits all look random. A missing id stays null."""
    if not ids.dtype.is_integer() and not ids.dtype.is_float():
        ids = _as_text(ids)
    whole_numbers = _as_whole_numbers(ids)
    if not whole_numbers.has_nulls():
        return pl.Series(ids.name, _mixed(as_array(whole_numbers).view(np.uint64)))

    texts = _without_missing(ids.cast(pl.String))
    if whole_numbers.count():
        hashes = _mixed(as_array(whole_numbers.fill_null(0)).view(np.uint64))
        others = whole_numbers.is_null().arg_true()
        hashes[others.to_numpy()] = _of_texts(texts.gather(others).fill_null(""))
    else:
        hashes = _of_texts(texts.fill_null("") if texts.has_nulls() else texts)
    return _null_where(texts, pl.Series(ids.name, hashes))


def quickly_hashed(ids: pl.Series) -> pl.Series:
    """Return Polars' own hash of each id that is not missing. That will do to tell whether any repeats."""
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
    elif not ids.dtype.is_integer():
        ids = _without_missing(_as_text(ids))
    return _null_where(ids, ids.hash())


def _null_where(ids: pl.Series, hashes: pl.Series) -> pl.Series:
    return hashes.scatter(ids.is_null().arg_true(), None) if ids.has_nulls() else hashes


def _as_text(ids: pl.Series) -> pl.Series:
    return ids.bin.encode("hex") if ids.dtype == pl.Binary else ids.cast(pl.String).str.strip_chars()


def _as_whole_numbers(ids: pl.Series) -> pl.Series:
    """An Int64 for each id that is or spells a whole number, and null for the others."""
    if ids.dtype == pl.Int64:
        return ids
    numbers = ids.cast(pl.Int64, strict=False)
    if ids.dtype.is_float():
        return numbers.set(ids.ne_missing(ids.floor()), None)
    if ids.dtype == pl.String and numbers.has_nulls() and ids.str.ends_with(".0").any():
        return ids.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    return numbers


def _without_missing(texts: pl.Series) -> pl.Series:
    """With null for each word such as "NA"."""
    short = (texts.str.len_bytes() <= _LONGEST_MISSING_WORD).arg_true()
    missing = short.filter(texts.gather(short).str.to_lowercase().is_in(MISSING_WORDS))
    return texts.scatter(missing, None) if len(missing) else texts


def _of_texts(texts: pl.Series) -> Array:
    """Hash a few texts at a time, so that the scratch arrays stay in the processor's cache."""
    chunks = (texts.slice(start, _CHUNK_ROWS) for start in range(0, len(texts), _CHUNK_ROWS))
    return np.concatenate([np.zeros(0, dtype=np.uint64), *map(_of_few_texts, chunks)])


def _of_few_texts(texts: pl.Series) -> Array:
    """Mix each text's length, and then its bytes, eight at a time."""
    lengths = as_array(texts.str.len_bytes()).astype(np.intp)
    content = texts.str.join("").cast(pl.Binary).item() + bytes(_WORD_BYTES)
    word_at = np.ndarray(len(content) - _WORD_BYTES + 1, "<u8", content, strides=(1,))  # the words overlap

    hashes = _mixed(lengths.view(np.uint64))
    starts = np.cumsum(lengths) - lengths
    shortest = lengths.min()
    for offset in range(0, lengths.max(), _WORD_BYTES):
        unfinished = slice(None) if offset < shortest else np.flatnonzero(lengths > offset)
        words = word_at[starts[unfinished] + offset]
        if offset + _WORD_BYTES > shortest:
            words &= _FIRST_BYTES.take(np.minimum(lengths[unfinished] - offset, _WORD_BYTES))
        hashes[unfinished] = _mixed(hashes[unfinished] ^ words)
    return hashes


def _mixed(words: Array) -> Array:
    """Two rounds of multiplying and folding, with SplitMix64's multipliers. No two words give the same result.

    One round would spread consecutive ids more evenly than chance does, and the variance between folds would be wrong.
    """
    mixed: Array = words * np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return mixed
