"""Exact cumulative-gains and lift analysis of scored rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastlift import forks as forks  # it must see which process imported fastlift
from fastlift.errors import FastliftError
from fastlift.version import __version__

if TYPE_CHECKING:
    from fastlift.api.checking import check
    from fastlift.api.result import Result, load
    from fastlift.api.running import run
    from fastlift.api.scorers import gain_score, lift_score
    from fastlift.api.selecting import Written, select
    from fastlift.api.trending import Trend, trend

__all__ = [
    "FastliftError",
    "Result",
    "Trend",
    "Written",
    "__version__",
    "check",
    "gain_score",
    "lift_score",
    "load",
    "run",
    "select",
    "trend",
]

# The module in `api/` that has each public name. It is imported on first use, so that `fastlift --help` does not wait
# for Polars.
_MODULE_OF = {
    "run": "running",
    "check": "checking",
    "select": "selecting",
    "Written": "selecting",
    "trend": "trending",
    "Trend": "trending",
    "load": "result",
    "Result": "result",
    "gain_score": "scorers",
    "lift_score": "scorers",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'fastlift' has no attribute {name!r}")
    return getattr(import_module(f"fastlift.api.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
