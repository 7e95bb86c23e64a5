"""Give columns that were read as text their types, where that loses nothing."""

from collections.abc import Collection, Iterable, Iterator

import polars as pl

from fastlift.engines.spill import Spill
from fastlift.rows.numbers import to_numbers
from fastlift.rows.plan import NumericInput
from fastlift.sources.partitions import parse_as, reads_back

# It has no leading zero or plus sign, and no more whole digits than a float holds.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?$"
_DECIMALS = r"\.(\d+)$"
_TRAILING_ZERO = r"\.\d+0$"


def retyped(
    frames: Iterable[pl.DataFrame], score: NumericInput, kept_as_text: Collection[str]
) -> Iterator[pl.DataFrame]:
    """Yield the frames with the score as a number, and each other text column in the first type that all of it fits.

    That is known only at the end, so every frame is set aside before the first is yielded.
    """
    possible_types: list[pl.DataType] = [pl.Int64(), pl.Date()]
    if score.decimal_mark != ",":
        possible_types.append(pl.Float64())

    fitting_types: dict[str, list[pl.DataType]] = {}  # by column, those that all its values so far fit
    with Spill() as spill:
        set_aside = []
        for rows in frames:
            if rows.schema.get(score.name) == pl.String:
                rows = rows.with_columns(to_numbers(rows[score.name], score.decimal_mark, score.name, score.flag))
            for texts in rows.select(pl.selectors.string()):
                if texts.count() and texts.name not in kept_as_text:
                    types = fitting_types.get(texts.name, possible_types)
                    fitting_types[texts.name] = [dtype for dtype in types if _fits(texts.drop_nulls(), dtype)]
            set_aside.append(spill.put(rows))

        new_types = {name: types[0] for name, types in fitting_types.items() if types}
        for rows in map(spill.get, set_aside):
            yield rows.with_columns(parse_as(rows[name], dtype) for name, dtype in new_types.items())


def _fits(texts: pl.Series, dtype: pl.DataType) -> bool:
    if dtype != pl.Float64:
        return reads_back(texts, dtype)
    if not texts.str.contains(_PLAIN_NUMBER).all():
        return False
    # Trailing zeros are padding in 12.50 and 7.25, but part of the code in 250.10 and 250.1.
    has_fixed_decimals = texts.str.extract(_DECIMALS).str.len_bytes().n_unique() == 1
    return has_fixed_decimals or not texts.str.contains(_TRAILING_ZERO).any()
