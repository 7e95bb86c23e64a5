"""Match what the user typed to a column, or say which columns could serve."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

from fastlift.errors import FastliftError
from fastlift.rows.numbers import is_text, number_text
from fastlift.sources.source import Source
from fastlift.text import listed, quoted

USUAL_NAMES = {
    "--score": ("score", "y_score", "y_prob", "prob", "probability", "predicted_prob", "p1"),
    "--label": ("label", "y_true", "target", "y", "actual"),
}
INTERNAL = "\x1f"  # starts the name of a column that fastlift added

Holds = Literal["numbers", "classes"]

_LOOKED_AT, _FEW_CLASSES = 1000, 20


class SourceColumns:
    def __init__(self, source: Source) -> None:
        self.source, self.schema = source, source.schema
        self.names = [name for name in source.schema if not name.startswith(INTERNAL)]

    def find(self, name: str, flag: str) -> str | None:
        found = find_name(name, self.names, flag)
        if found in self.source.repeated_names:
            raise FastliftError(f"The column {quoted(found)} occurs twice in the header. Rename or remove one")
        return found

    def require(self, name: str, flag: str, holds: Holds | None = None) -> str:
        """If there is no such column, the error lists first those whose values are what the flag `holds`."""
        return self.find(name, flag) or self._refuse(f"There is no column {quoted(name)}", flag, holds)

    def find_usual(self, flag: str) -> str | None:
        matches = [name for name in self.names if _loosely(name) in USUAL_NAMES[flag]]
        if len(matches) > 1:
            raise FastliftError(f"Several columns could be the {flag[2:]}: {_list(matches)}. Pick one with {flag}")
        return self.find(matches[0], flag) if matches else None

    def require_usual(self, flag: str, holds: Holds) -> str:
        return self.find_usual(flag) or self._refuse(f"No column is named like a {flag[2:]}", flag, holds)

    def split(self, specs: Iterable[str], flag: str) -> list[str]:
        """Split "a,b" into two names, unless a column is called that."""
        return [name for spec in specs for name in ([spec] if self.find(spec, flag) else spec.split(","))]

    def first_rows(self) -> pl.DataFrame:
        """Of the columns that hold plain values."""
        plain = [name for name in self.names if is_plain(self.schema[name])]
        return self.source.collect([], lambda rows: rows, plain, most=_LOOKED_AT) if plain else pl.DataFrame()

    def _refuse(self, cause: str, flag: str, holds: Holds | None) -> str:
        names = self.names
        if holds:
            could_serve = _could_be_numbers if holds == "numbers" else _could_be_classes
            fitting = [values.name for values in self.first_rows() if could_serve(values)]
            if flag == "--label" and not fitting:
                raise FastliftError(
                    f"{cause}, and none holds just a few classes. Add the labels, or join them with --outcomes. "
                    "For a number such as cost, use --target. Without labels, fastlift select exports the top rows, "
                    "and fastlift check --drift-only compares the scores with an earlier, labelled run"
                )
            names = list(dict.fromkeys([*fitting, *names]))
        raise FastliftError(f"{cause}. Give {flag} one of: {_list(names)}")


def find_name(name: str, names: Iterable[str], flag: str) -> str | None:
    """The exact name, or else the one that differs only in case and outer spaces."""
    names = list(names)
    if name in names:
        return name
    matches = [other for other in names if _loosely(other) == _loosely(name)]
    if len(matches) > 1:
        raise FastliftError(
            f"{flag} {quoted(name)} matches several columns: {_list(matches)}. Give the exact name, or rename one"
        )
    return matches[0] if matches else None


def is_plain(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Object)


def _could_be_numbers(values: pl.Series) -> bool:
    if not is_text(values.dtype):
        return values.dtype.is_numeric()
    numbers = values.cast(pl.String).to_frame("text").select(number_text(pl.col("text"), ".").str.replace(",", "."))
    return bool(values.count()) and 2 * numbers.to_series().cast(pl.Float64, strict=False).count() > values.count()


def _could_be_classes(values: pl.Series) -> bool:
    """Sorted rows may show just one class at first, and a very short file may show each only once."""
    distinct = values.drop_nulls().n_unique()
    is_short = len(values) < _LOOKED_AT
    return distinct == 2 or (int(is_short) < distinct <= _FEW_CLASSES and distinct < values.count())


def _loosely(name: str) -> str:
    return name.strip().casefold()


def _list(names: list[str]) -> str:
    return listed(list(map(quoted, names)), most=40)
