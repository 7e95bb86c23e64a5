"""How an option is declared: as a dataclass field that also says how it is typed, parsed and explained.

The field's name is the library's keyword and the config file's key. With dashes for underscores, it is the flag:

    base_rate: float | None = option(
        "Reweight negatives to this pooled rate.", commands=RUN, panel=MEASURES, metavar="P", parse=values.number
    )

This gives `fastlift run` the flag `--base-rate P`, listed under "Measures" in its help. Declare an option that takes a
value with `option`, one that takes one of a few words with `choice`, and one that is on or off with `switch`.
`analysis.py` lists the steps of adding one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from fastlift.options import values
from fastlift.options.values import Parser, flag_of

# The commands that take an option. Add these up to name several, as in `RUN + CHECK`.
Commands = tuple[str, ...]
RUN: Commands = ("run",)
CHECK: Commands = ("check",)
SELECT: Commands = ("select",)
REPORT: Commands = ("report",)
TREND: Commands = ("trend",)
READING_ROWS = RUN + CHECK + SELECT

# The panels of `--help`.
MAIN = "Main"
LIMITS = "Limits"
COLUMNS = "Columns"
CUTS = "Where to cut"
MEASURES = "Measures"
INPUT = "Input"
TEXT = "Reading text"
OUTPUT = "Output"
PANELS = (MAIN, LIMITS, COLUMNS, CUTS, MEASURES, INPUT, TEXT, OUTPUT)  # in the order that they are shown


class Flag(NamedTuple):
    """What an option's declaration says, apart from its name and its default. `option` explains each field."""

    commands: Commands
    panel: str
    metavar: str  # empty for a switch
    help: str
    parse: Parser
    is_repeatable: bool
    is_reused: bool

    @property
    def is_switch(self) -> bool:
        return not self.metavar


def option(
    help: str,
    *,
    commands: Commands,
    panel: str,
    metavar: str,
    parse: Parser = values.text,
    default: Any = None,
    repeatable: bool = False,
    reused: bool = True,
) -> Any:
    """Declare an option that takes a value, as a field of an `OptionSet`.

    Args:
        help: Its line in `--help`. The default is not shown unless this text gives it.
        commands: The commands that take it.
        panel: The heading under which `--help` lists it.
        metavar: What stands for its value in `--help`. Use "COL" if it names a column: the library then also
            accepts an array in place of the name.
        parse: A function from `values.py`, which checks what was typed or passed and returns the field's value.
        default: The field's value if the option is not given. It is not parsed.
        repeatable: The flag may be given several times, and a config file may give a list. `parse` must then
            accept a list, as `values.texts` does.
        reused: A check takes the option from its baseline, unless it is given again. Only `Options` are reused.
    """
    flag = Flag(commands, panel, metavar, help, parse, is_repeatable=repeatable, is_reused=reused)
    return field(default=default, metadata={"flag": flag})


def choice(
    help: str, *, commands: Commands, panel: str, among: tuple[str, ...], default: str | None, reused: bool = True
) -> Any:
    """Declare an option whose value is one of the words in `among`. The other arguments are those of `option`."""
    parse = values.one_among(among)
    return option(
        help, commands=commands, panel=panel, metavar="|".join(among), parse=parse, default=default, reused=reused
    )


def switch(help: str, *, commands: Commands, panel: str, reused: bool = True) -> Any:
    """Declare an option that takes no value, and is off unless given. The arguments are those of `option`."""
    return option(help, commands=commands, panel=panel, metavar="", parse=values.boolean, default=False, reused=reused)


@dataclass(frozen=True)
class OptionSet:
    """The base of the dataclasses whose fields are options. A subclass checks their values in `__post_init__`."""

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        """Return each option's declaration, by keyword."""
        return {declared.name: declared.metadata["flag"] for declared in fields(cls)}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Parse this set's options out of a call's keywords, and ignore the others. None stands for the default."""
        parsed = {}
        for name, flag in cls.flags().items():
            if given.get(name) is not None:
                parsed[name] = flag.parse(given[name], flag_of(name))
        return cls(**parsed)

    def changed(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, by keyword."""
        changed = {}
        for declared in fields(self):
            setting = getattr(self, declared.name)
            if setting != declared.default:
                changed[declared.name] = setting
        return changed
