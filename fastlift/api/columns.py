"""Arrays that were passed in place of column names, as in `fastlift.run(label=y, score=p)`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.options.analysis import NO_CLUSTER
from fastlift.outcomes import OUTCOME_ROLES
from fastlift.text import free_name

_NAMING_A_COLUMN = [name for name, flag in Options.flags().items() if flag.metavar == "COL"]
# The order matters: where two arrays have one name, the array of the earlier keyword keeps it.
_COLUMN_KEYWORDS = dict.fromkeys(["score", *OUTCOME_ROLES, *_NAMING_A_COLUMN, "id"])
_TAKING_SEVERAL_COLUMNS = ("score", "by", "id")
_TOO_MANY_FOR_NAMES = 1000  # a list of this many texts is a column's values


def with_source(keywords: dict[str, Any]) -> dict[str, Any]:
    """Return a call's keywords in the form that has a source, and a column's name under each column keyword.

    A call without a source gives arrays instead. They become the source: `score=p, label=y` turns into
    `source={"score": p, "label": y}, score=["score"], label="label"`.
    """
    given = {keyword: keywords[keyword] for keyword in _COLUMN_KEYWORDS if keywords.get(keyword) is not None}
    if isinstance(given.get("cluster"), str) and given["cluster"] == NO_CLUSTER:  # it names no column
        del given["cluster"]
    if keywords["source"] is not None:
        _require_names(given)
        return keywords
    if not given or any(isinstance(argument, str) for argument in given.values()):
        raise FastliftError(
            "Cannot read rows without a source. Pass one, or arrays, as in fastlift.run(label=y, score=p)"
        )

    source: dict[str, Any] = {}
    naming_keywords: dict[str, Any] = {}
    for keyword, argument in given.items():
        for wanted_name, values in _columns_in(keyword, argument).items():
            if keyword in _TAKING_SEVERAL_COLUMNS:
                stem, suffix = _split_suffix(wanted_name)
                name = free_name(stem, source, f"{keyword}_")
                naming_keywords.setdefault(keyword, []).append(name + suffix)
            else:
                name = free_name(wanted_name, source, f"{keyword}_")
                naming_keywords[keyword] = name
            source[name] = values
    return keywords | naming_keywords | {"source": source}


def _require_names(given: dict[str, Any]) -> None:
    with_arrays = [keyword for keyword, argument in given.items() if not _is_names(argument)]
    if with_arrays:
        raise FastliftError(
            f"With a source, {with_arrays[0]} names a column of it. Add the array to the source, or pass arrays alone"
        )


def _is_names(argument: Any) -> bool:
    """Return whether an argument names one or more columns, rather than holding their values."""
    if isinstance(argument, str | int):
        return True
    if isinstance(argument, Mapping):
        return False
    entries = list(argument)
    return len(entries) < _TOO_MANY_FOR_NAMES and all(isinstance(entry, str) for entry in entries)


def _split_suffix(name: str) -> tuple[str, str]:
    """Split "points:low" or "day:month" just before the last colon. A name without one has an empty suffix."""
    stem, colon, suffix = name.rpartition(":")
    if not stem:
        return name, ""
    return stem, colon + suffix


def _columns_in(keyword: str, argument: Any) -> dict[str, Any]:
    """Return the columns in one keyword's argument, by name. One that brings no name is called after the keyword."""
    if isinstance(argument, Mapping):
        return {str(name): values for name, values in argument.items()}
    if hasattr(argument, "columns"):  # a data frame
        return {str(name): argument[name] for name in argument.columns}
    if keyword in _TAKING_SEVERAL_COLUMNS and _is_list_of_columns(argument):
        return {_name_of(values, f"{keyword}_{place}"): values for place, values in enumerate(argument, 1)}

    name = _name_of(argument, keyword)
    is_matrix_of_one_column = getattr(argument, "ndim", 1) == 2 and argument.shape[1] == 1
    if is_matrix_of_one_column:
        return {name: argument[:, 0]}
    return {name: argument}


def _is_list_of_columns(argument: Any) -> bool:
    """A list of arrays could also hold a scalar or a short vector per row. Columns are longer than they are many."""
    if not isinstance(argument, list | tuple) or not argument:
        return False
    if not all(hasattr(entry, "shape") for entry in argument):
        return False
    first = argument[0]
    return np.ndim(first) > 0 and len(first) > len(argument)


def _name_of(values: Any, default: str) -> str:
    """A Series may have a name of its own."""
    return str(getattr(values, "name", None) or default)
