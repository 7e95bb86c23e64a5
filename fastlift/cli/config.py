"""Merge a command's flags with its `--config` file."""

import difflib
from datetime import date
from pathlib import Path
from typing import Any

from fastlift.errors import FastliftError
from fastlift.options import BIN_OPTIONS, Flag, flags_of
from fastlift.text import quoted

# By command, the options of which only one may be given. A flag among them replaces whichever of them the file has.
_ALTERNATIVES = {"run": BIN_OPTIONS, "select": ("top", "cutoff")}
_NAMING_CLASSES = ("positive", "treated")  # a class may be true or false


def with_config(command: str, given: dict[str, Any]) -> dict[str, Any]:
    """Add the config file's options, if there is one, to those that were given as flags. Both are by keyword.

    The flags win. One or the other must name a source.
    """
    if path := given.pop("config", None):
        from_file = _read_config(path, command)
        alternatives = _ALTERNATIVES.get(command, ())
        if any(name in given for name in alternatives):
            for name in alternatives:
                from_file.pop(name, None)
        given = from_file | given
    if not given.get("source"):
        raise FastliftError(f"Name the scored rows to read, like: fastlift {command} scores.parquet")
    return given


def _read_config(path: str, command: str) -> dict[str, Any]:
    """Return the file's options by keyword, in the form that the command line gives them."""
    flags = flags_of(command)
    del flags["config"]
    keywords = ["source", *flags]
    from_file = {}
    for key, setting in _read_toml(path).items():
        name = "source" if key == "sources" else key.replace("-", "_")
        if name not in keywords:
            raise FastliftError(f"{quoted(path)} has the unknown key {quoted(key)}. {_key_hint(name, keywords)}")
        from_file[name] = _as_typed(setting, name, flags, place=f"{quoted(key)} in {quoted(path)}")
    return from_file


def _read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise FastliftError(f"Cannot read --config {quoted(path)}: {error}. It must be a TOML file") from None


def _key_hint(name: str, keywords: list[str]) -> str:
    if closest := difflib.get_close_matches(name, keywords, n=1):
        return f"Did you mean {quoted(closest[0])}?"
    return "Keys are this command's flags, without the dashes"


def _as_typed(setting: Any, name: str, flags: dict[str, Flag], place: str) -> bool | str | list[str]:
    """Turn a TOML value into what its flag would have given. An error names the `place` of the value."""
    if name in flags and flags[name].is_switch:
        if not isinstance(setting, bool):
            raise FastliftError(f"{place} takes true or false, not {quoted(setting)}")
        return setting

    is_repeatable = name == "source" or flags[name].is_repeatable
    entries = setting if is_repeatable and isinstance(setting, list) else [setting]
    allowed_types: list[type] = [str, int, float, date]
    if name in _NAMING_CLASSES:
        allowed_types.append(bool)
    # Types are compared exactly, since a bool is also an int and a datetime is also a date.
    if any(type(entry) not in allowed_types for entry in entries):
        raise FastliftError(f"{place} takes text or a number, not {quoted(setting)}")
    if is_repeatable:
        return [str(entry) for entry in entries]
    return str(setting)
