"""Arrays that were passed in place of column names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.outcomes import OUTCOME_ROLES
from fastlift.text import free_name

_NAMING_A_COLUMN = [name for name, flag in Options.flags().items() if flag.metavar == "COL"]
# Where two arrays have one name, the earlier keyword's keeps it.
_COLUMN_KEYWORDS = dict.fromkeys(["score", *OUTCOME_ROLES, *_NAMING_A_COLUMN, "id"])
_SEVERAL = ("score", "by", "id")


def with_source(keywords: dict[str, Any]) -> dict[str, Any]:
    """Without a source, the column keywords are the columns: they become the source, and their names the keywords."""
    given = {name: keywords[name] for name in _COLUMN_KEYWORDS if keywords.get(name) is not None}
    if keywords["source"] is not None:
        if arrays := [name for name, value in given.items() if not _are_names(value)]:
            raise FastliftError(
                f"With a source, {arrays[0]} names a column of it. Add the array to the source, or pass arrays alone"
            )
        return keywords
    if not given or any(isinstance(value, str) for value in given.values()):
        raise FastliftError(
            "Cannot read rows without a source. Pass one, or arrays, as in fastlift.run(label=y, score=p)"
        )
    columns: dict[str, Any] = {}
    names: dict[str, Any] = {}
    for keyword, value in given.items():
        for name, values in _named(keyword, value).items():
            spec, _, suffix = name.rpartition(":")
            name, suffix = (spec, f":{suffix}") if spec and keyword in _SEVERAL else (name, "")
            columns[name := free_name(name, columns, f"{keyword}_")] = values
            names[keyword] = [*names.get(keyword, []), name + suffix] if keyword in _SEVERAL else name
    return keywords | names | {"source": columns}


def _named(keyword: str, value: Any) -> dict[str, Any]:
    """A dict gives several columns their names. A Series has its own."""
    if isinstance(value, Mapping):
        return {str(name): values for name, values in value.items()}
    if hasattr(value, "columns"):
        return {str(name): value[name] for name in value.columns}
    is_several = (
        keyword in _SEVERAL
        and isinstance(value, list | tuple)
        and value
        and all(hasattr(own, "shape") for own in value)
    )
    if is_several and np.ndim(value[0]) and len(value[0]) > len(value):
        return {str(getattr(own, "name", None) or f"{keyword}_{place}"): own for place, own in enumerate(value, 1)}
    is_column = getattr(value, "ndim", 1) == 2 and value.shape[1] == 1
    return {str(getattr(value, "name", None) or keyword): value[:, 0] if is_column else value}


def _are_names(value: Any) -> bool:
    if isinstance(value, str | int):
        return True
    return (
        not isinstance(value, Mapping)
        and len(value := list(value)) < 1000
        and all(isinstance(own, str) for own in value)
    )
