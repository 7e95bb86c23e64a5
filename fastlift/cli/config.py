"""Merge a command's flags with its `--config` file."""

import difflib
from datetime import date
from pathlib import Path
from typing import Any

from fastlift.errors import FastliftError
from fastlift.options import Flag, flags_of
from fastlift.text import quoted

# A flag from one of these sets replaces whichever of them the file has.
_ALTERNATIVES = {"run": {"bins", "depths", "cutoffs", "cutoffs_from"}, "select": {"top", "cutoff"}}


def with_config(command: str, given: dict[str, Any]) -> dict[str, Any]:
    """What was given, by keyword."""
    if path := given.pop("config", None):
        saved = _read(path, {name: flag for name, flag in flags_of(command).items() if name != "config"})
        rivals = _ALTERNATIVES.get(command, set())
        given = {name: value for name, value in saved.items() if not (name in rivals and rivals & given.keys())} | given
    if not given.get("source"):
        raise FastliftError(f"Name the scored rows to read, like: fastlift {command} scores.parquet")
    return given


def _read(path: str, flags: dict[str, Flag]) -> dict[str, Any]:
    import tomllib

    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise FastliftError(f"Cannot read --config {quoted(path)}: {error}. It must be a TOML file") from None
    saved, known = {}, ["source", *flags]
    for key, value in table.items():
        name = {"sources": "source"}.get(key, key.replace("-", "_"))
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {quoted(close[0])}?" if close else "Keys are this command's flags, without the dashes"
            raise FastliftError(f"{quoted(path)} has the unknown key {quoted(key)}. {hint}")
        is_list, is_switch = name == "source" or flags[name].is_repeatable, name in flags and not flags[name].metavar
        items = value if isinstance(value, list) and is_list else [value]
        kinds = (bool,) if is_switch else (str, int, float, date, *[bool] * (name in ("positive", "treated")))
        if any(type(item) not in kinds for item in items):
            wanted = "true or false" if is_switch else "text or a number"
            raise FastliftError(f"{quoted(key)} in {quoted(path)} takes {wanted}, not {quoted(value)}")
        saved[name] = value if is_switch else [str(item) for item in items] if is_list else str(value)
    return saved
