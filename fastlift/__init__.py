"""Exact cumulative-gains and lift analysis of binary classifiers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastlift.errors import FastliftError
from fastlift.version import __version__

if TYPE_CHECKING:
    from fastlift.analysis import run
    from fastlift.checks.gate import check
    from fastlift.results.result import Result, load
    from fastlift.selection.export import select

__all__ = ["FastliftError", "Result", "__version__", "check", "load", "run", "select"]

# Imported on first use, so that `fastlift --help` does not wait for Polars.
_HOMES = {
    "run": "analysis",
    "check": "checks.gate",
    "select": "selection.export",
    "load": "results.result",
    "Result": "results.result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastlift' has no attribute {name!r}")
    return getattr(import_module(f"fastlift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
