"""Match what the user typed to a column, or say which columns could serve."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

from fastlift.errors import FastliftError
from fastlift.rows.numbers import is_text, number_text
from fastlift.sources.source import Source
from fastlift.text import listed, quoted

# Where one of these flags is not given, the column with one of its names is taken.
USUAL_NAMES = {
    "--score": ("score", "y_score", "y_prob", "prob", "probability", "predicted_prob", "p1"),
    "--label": ("label", "y_true", "target", "y", "actual"),
}
INTERNAL = "\x1f"  # starts the name of a column that fastlift added

Holds = Literal["numbers", "classes"]  # what a flag needs in its column

_FIRST_ROWS = 1000  # are looked at, to guess what a column holds
_FEW_CLASSES = 20
_MOST_LISTED_NAMES = 40


class SourceColumns:
    """Looks up a source's columns by the names that the user typed. Each `flag` argument is named in any error."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.schema = source.schema
        self.names = [name for name in source.schema if not name.startswith(INTERNAL)]

    def find(self, name: str, flag: str) -> str | None:
        """Return the column's name as the source spells it, or None if there is no such column."""
        spelling = find_name(name, self.names, flag)
        if spelling in self.source.repeated_names:
            raise FastliftError(f"The column {quoted(spelling)} occurs twice in the header. Rename or remove one")
        return spelling

    def require(self, name: str, flag: str, holds: Holds | None = None) -> str:
        """Return the column's name as the source spells it.

        If there is no such column, the error lists the others, starting with those whose values fit `holds`.
        """
        if spelling := self.find(name, flag):
            return spelling
        raise self._no_such_column(f"There is no column {quoted(name)}", flag, holds)

    def find_usual(self, flag: str) -> str | None:
        """Return the one column that has a usual name for the flag, or None if none has."""
        matches = [name for name in self.names if _loosely(name) in USUAL_NAMES[flag]]
        if not matches:
            return None
        if len(matches) > 1:
            noun = flag.removeprefix("--")
            raise FastliftError(f"Several columns could be the {noun}: {listed_names(matches)}. Pick one with {flag}")
        return self.find(matches[0], flag)

    def require_usual(self, flag: str, holds: Holds) -> str:
        """Return the one column that has a usual name for the flag. If none has, refuse as `require` does."""
        if name := self.find_usual(flag):
            return name
        raise self._no_such_column(f"No column is named like a {flag.removeprefix('--')}", flag, holds)

    def split(self, specs: Iterable[str], flag: str) -> list[str]:
        """Split "a,b" into two names, unless a column is called that."""
        names = []
        for spec in specs:
            if self.find(spec, flag):
                names.append(spec)
            else:
                names += spec.split(",")
        return names

    def first_rows(self) -> pl.DataFrame:
        """Read the first rows of every column that holds plain values."""
        plain_names = [name for name in self.names if is_plain(self.schema[name])]
        if not plain_names:
            return pl.DataFrame()
        # As carried columns, they need not be in every part of the source.
        return self.source.collect([], lambda rows: rows, plain_names, most=_FIRST_ROWS)

    def _no_such_column(self, cause: str, flag: str, holds: Holds | None) -> FastliftError:
        names = self.names
        if holds:
            could_serve = _could_be_numbers if holds == "numbers" else _could_be_classes
            fitting = [values.name for values in self.first_rows() if could_serve(values)]
            if flag == "--label" and not fitting:
                return FastliftError(
                    f"{cause}, and none holds just a few classes. Add the labels, or join them with --outcomes. "
                    "For a number such as cost, use --target. Without labels, fastlift select exports the top rows, "
                    "and fastlift check --drift-only compares the scores with an earlier, labelled run"
                )
            names = list(dict.fromkeys([*fitting, *names]))
        return FastliftError(f"{cause}. Give {flag} one of: {listed_names(names)}")


def find_name(name: str, names: Iterable[str], flag: str) -> str | None:
    """Return the exact name if it is among `names`, or else the one that differs only in case and outer spaces."""
    names = list(names)
    if name in names:
        return name
    matches = [other for other in names if _loosely(other) == _loosely(name)]
    if len(matches) > 1:
        raise FastliftError(
            f"{flag} {quoted(name)} matches several columns: {listed_names(matches)}. "
            "Give the exact name, or rename one"
        )
    return matches[0] if matches else None


def is_plain(dtype: pl.DataType) -> bool:
    """Say whether a type holds one value per row that can be shown as text, unlike lists, structs and bytes."""
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Object)


def listed_names(names: list[str]) -> str:
    """List columns in an error, for the user to choose from."""
    return listed([quoted(name) for name in names], most=_MOST_LISTED_NAMES)


def _could_be_numbers(values: pl.Series) -> bool:
    """Text could be numbers if most of its values read as such, with either decimal mark."""
    if not is_text(values.dtype):
        return values.dtype.is_numeric()
    with_dots = number_text(pl.col("text"), ".").str.replace(",", ".")
    rewritten = values.cast(pl.String).to_frame("text").select(with_dots).to_series()
    readable = rewritten.cast(pl.Float64, strict=False).count()
    return readable > values.count() / 2


def _could_be_classes(values: pl.Series) -> bool:
    distinct = values.drop_nulls().n_unique()
    if distinct == 2:
        return True  # even without a repeat, since a very short file may show each class only once
    is_whole_column = len(values) < _FIRST_ROWS
    fewest = 2 if is_whole_column else 1  # sorted rows may show just one class at first
    has_repeats = distinct < values.count()
    return fewest <= distinct <= _FEW_CLASSES and has_repeats


def _loosely(name: str) -> str:
    return name.strip().casefold()
