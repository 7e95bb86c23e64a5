"""Match what the user typed to a column."""

from collections.abc import Iterable

from fastlift.errors import FastliftError
from fastlift.text import listed, quoted

USUAL_NAMES = {
    "--score": ("score", "y_score", "y_prob", "prob", "probability", "predicted_prob", "p1"),
    "--label": ("label", "y_true", "target", "y", "actual"),
}


def find_column(name: str, columns: Iterable[str], flag: str) -> str | None:
    """The exact name, or else the one that differs only in case and outer spaces."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if _loosely(column) == _loosely(name)]
    if len(matches) > 1:
        raise FastliftError(
            f"{flag} {quoted(name)} matches several columns: {_list(matches)}. Give the exact name, or rename one"
        )
    return matches[0] if matches else None


def require_column(name: str, columns: Iterable[str], flag: str) -> str:
    columns = list(columns)
    found = find_column(name, columns, flag)
    if found is None:
        raise FastliftError(f"There is no column {quoted(name)}. Give {flag} one of: {_list(columns)}")
    return found


def find_usual_column(columns: Iterable[str], flag: str) -> str | None:
    matches = [column for column in columns if _loosely(column) in USUAL_NAMES[flag]]
    if len(matches) > 1:
        raise FastliftError(f"Several columns could be the {flag[2:]}: {_list(matches)}. Pick one with {flag}")
    return matches[0] if matches else None


def require_usual_column(columns: Iterable[str], flag: str) -> str:
    columns = list(columns)
    found = find_usual_column(columns, flag)
    if found is None:
        raise FastliftError(f"No column is named like a {flag[2:]}. Give {flag} one of: {_list(columns)}")
    return found


def split_names(specs: Iterable[str], columns: Iterable[str], flag: str) -> list[str]:
    """Split "a,b" into two names, unless a column is called that."""
    columns = list(columns)
    return [name for spec in specs for name in ([spec] if find_column(spec, columns, flag) else spec.split(","))]


def _loosely(name: str) -> str:
    return name.strip().casefold()


def _list(columns: list[str]) -> str:
    return listed([quoted(column) for column in columns if not column.startswith("\x1f")], most=40)
