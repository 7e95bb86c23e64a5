"""Give columns that were read as text their types, where that loses nothing."""

from collections.abc import Iterable, Iterator

import polars as pl

from fastlift.engines.spill import Spill
from fastlift.rows.numbers import to_numbers
from fastlift.rows.plan import Number
from fastlift.sources.partitions import lossless_type, parse_as

# No leading zero or plus sign, and no more digits than a float holds.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?$"


def retyped(frames: Iterable[pl.DataFrame], score: Number, id_column: str | None) -> Iterator[pl.DataFrame]:
    """Every frame is seen before the first is yielded, because a late value can rule a type out."""
    fitting: dict[str, list[pl.DataType]] = {}
    with Spill() as spill:
        tickets = []
        for rows in frames:
            if rows.schema.get(score.name) == pl.String:
                rows = rows.with_columns(to_numbers(rows[score.name], score.decimal_mark, score.name, score.flag))
            for texts in rows.select(pl.selectors.string()):
                if texts.count() and texts.name != id_column:
                    own = [lossless_type(texts), *([pl.Float64()] if _are_floats(texts, score.decimal_mark) else [])]
                    own = [dtype for dtype in own if dtype != pl.String]
                    fitting[texts.name] = [dtype for dtype in fitting.get(texts.name, own) if dtype in own]
            tickets.append(spill.put(rows))
        for rows in map(spill.frame, tickets):
            yield rows.with_columns(parse_as(rows[name], types[0]) for name, types in fitting.items() if types)


def _are_floats(texts: pl.Series, decimal_mark: str | None) -> bool:
    if decimal_mark == "," or not texts.str.contains(_PLAIN_NUMBER).all():
        return False
    # Trailing zeros are padding in 12.50 and 7.25, but part of the code in 250.10 and 250.1.
    places = texts.drop_nulls().str.extract(r"\.(\d+)$").str.len_bytes()
    return places.n_unique() == 1 or not texts.str.contains(r"\.\d+0$").any()
