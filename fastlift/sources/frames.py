"""Tables that are in memory already: Polars, pandas and Arrow frames, and dicts of arrays."""

import sys
from collections.abc import Mapping
from typing import Any

import polars as pl

from fastlift.errors import FastliftError
from fastlift.sources.read_errors import reading
from fastlift.sources.source import FramePart, Source
from fastlift.text import first_line, listed, quoted

# NumPy's letters for kinds of type.
_NUMERIC_KINDS = "biuf"  # Boolean, signed, unsigned and floating-point
_OBJECT_KIND = "O"


def open_frame(source: Any) -> Source:
    """Open a table that is in memory, or a lazy Polars query, as a source with one part."""
    name = _type_name(source)
    if isinstance(source, pl.LazyFrame):
        with reading(name):
            return Source([FramePart.of(name, source)], [name])
    try:
        frame = _as_polars(source)
        if frame is not None:
            return Source([FramePart.of(name, frame.lazy())], [name], rows=frame.height)
        if hasattr(source, "__arrow_c_stream__"):
            return _open_arrow_stream(source, name)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise FastliftError(f"Cannot read this {name} as a table: {first_line(error)}") from None
    raise FastliftError(
        f"Cannot read rows from a {name}. Pass a path, a Polars, pandas, Arrow or Spark table, "
        "or arrays, as in fastlift.run(label=y_test, score=y_prob)"
    )


def _type_name(source: Any) -> str:
    """Name an object's type as its user would, such as "pandas.DataFrame" or "dict"."""
    package, _, _ = type(source).__module__.partition(".")
    name = f"{package}.{type(source).__name__}"
    return name.removeprefix("builtins.").lstrip("_")


def _open_arrow_stream(stream: Any, name: str) -> Source:
    import pyarrow as pa

    from fastlift.sources.arrow import ArrowPart, schema_of

    table = pa.table(stream)
    _refuse_repeated_names(table.column_names)
    return Source([ArrowPart(name, schema_of(table.schema), table)], [name], rows=table.num_rows)


def _as_polars(source: Any) -> pl.DataFrame | None:
    """Return None unless the source is a Polars frame, a pandas frame or a mapping of columns."""
    if isinstance(source, pl.DataFrame):
        return source
    if _is_pandas(source, "DataFrame"):
        return _from_pandas_frame(source)
    if isinstance(source, Mapping):
        return _from_mapping(source)
    return None


def _from_pandas_frame(frame: Any) -> pl.DataFrame:
    """The named levels of the index become columns too, unless a column has their name."""
    _refuse_repeated_names(list(frame.columns))
    index_levels = {name: frame.index.get_level_values(name) for name in frame.index.names if name is not None}
    named_columns = [*index_levels.items(), *frame.items()]
    return pl.DataFrame({str(name): _from_pandas_column(column) for name, column in named_columns})


def _from_mapping(mapping: Mapping[Any, Any]) -> pl.DataFrame:
    columns = _aligned({str(name): column for name, column in mapping.items()})
    converted = {}
    for name, column in columns.items():
        converted[name] = _from_pandas_column(column) if _is_pandas(column, "Series") else column
    return pl.DataFrame(converted, strict=False)


def _refuse_repeated_names(names: list[Any]) -> None:
    if len(set(names)) < len(names):
        raise ValueError("its column names repeat. Rename them")  # `open_frame` completes the sentence


def _is_pandas(candidate: Any, class_name: str) -> bool:
    """Test for a pandas class without importing pandas. If nothing has imported it, no object can be of its classes."""
    return "pandas" in sys.modules and isinstance(candidate, getattr(sys.modules["pandas"], class_name))


def _aligned(columns: dict[str, Any]) -> dict[str, Any]:
    """Pair the values of pandas Series by their indexes, as a pandas frame would, or refuse if that is in doubt."""
    indexed_columns = {name: column for name, column in columns.items() if _is_pandas(column, "Series")}
    indexes = [column.index for column in indexed_columns.values()]
    if all(index.equals(indexes[0]) for index in indexes):
        return columns
    if all(index.is_unique for index in indexes):
        frame = sys.modules["pandas"].DataFrame(indexed_columns)
        are_all_indexed = len(indexed_columns) == len(columns)
        if not _overlap_by_accident(indexes, aligned_length=len(frame)) and are_all_indexed:
            return dict(frame.items())
    names = listed([quoted(name) for name in indexed_columns])
    raise FastliftError(
        f"The Series {names} have different indexes, so it is unclear which values belong together. "
        "Give all the columns one index or, to pair them by position, pass each one's .to_numpy()"
    )


def _overlap_by_accident(indexes: list[Any], aligned_length: int) -> bool:
    """Beside a shuffled split, a fresh index of the same length would pair a few rows, all of them wrongly."""
    lengths = {len(index) for index in indexes}
    have_one_length = len(lengths) == 1
    have_same_labels = lengths == {aligned_length}
    return any(map(_is_fresh_index, indexes)) and have_one_length and not have_same_labels


def _is_fresh_index(index: Any) -> bool:
    """Say whether an index looks like the default one, which counts up from 0."""
    return bool(list(index[:3]) == [0, 1, 2] and index[-1] == len(index) - 1)


def _from_pandas_column(column: Any) -> pl.Series:
    """Convert a Series or an Index. Periods and the bands of `pandas.cut` become their labels.

    Ordered labels keep their order.
    """
    is_categorical = hasattr(column.dtype, "categories")
    element_dtype = column.dtype.categories.dtype if is_categorical else column.dtype
    if getattr(column.dtype, "ordered", False) and element_dtype.kind == _OBJECT_KIND:
        return _from_ordered_labels(column)
    if not str(element_dtype).startswith(("period", "interval")):
        try:
            if element_dtype.kind in _NUMERIC_KINDS and not is_categorical:
                return pl.Series(column)
            return _through_arrow(column)
        except (TypeError, ValueError, NotImplementedError, OverflowError):
            pass  # Arrow cannot hold a column of mixed Python objects, which the run may not even use
    return pl.Series(column.astype("string"))


def _from_ordered_labels(column: Any) -> pl.Series:
    labels = [str(category) for category in column.dtype.categories]
    # The code of a missing value is -1, which picks the null at the end.
    label_by_code = pl.Series([*labels, None], dtype=pl.Enum(labels))
    return label_by_code.gather(column.array.codes)


def _through_arrow(column: Any) -> pl.Series:
    import pyarrow as pa

    from fastlift.sources.arrow import from_arrow

    table = pa.table([pa.array(column, from_pandas=True)], ["values"])
    return from_arrow(table).to_series()
