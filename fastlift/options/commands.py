"""The options that belong to one command, or that no result records. `flags.py` explains how they are declared."""

from dataclasses import dataclass
from typing import Any

from fastlift.errors import FastliftError
from fastlift.options import values
from fastlift.options.analysis import Options
from fastlift.options.flags import (
    CHECK,
    COLUMNS,
    INPUT,
    LIMITS,
    MAIN,
    OUTPUT,
    PANELS,
    READING_ROWS,
    REPORT,
    RUN,
    SELECT,
    TREND,
    Flag,
    OptionSet,
    choice,
    option,
    switch,
)
from fastlift.options.values import Depth

_DEFAULT_RATE_FACTOR = 1.5


@dataclass(frozen=True)
class Sources(OptionSet):
    """What a command reads or connects to, besides its rows.

    These are kept out of `Options`, which is saved, because they may be frames or hold credentials.
    """

    baseline: Any = option(
        "The --out folder of an earlier run. Required.",
        commands=CHECK,
        panel=MAIN,
        metavar="DIR",
        parse=values.as_given,
    )
    outcomes: Any = option(
        "A second table that holds the labels.",
        commands=RUN + CHECK,
        panel=INPUT,
        metavar="SOURCE",
        parse=values.as_given,
        repeatable=True,
    )
    spark: str | None = option(
        "Run the scans on this Spark cluster.", commands=RUN + CHECK, panel=INPUT, metavar="MASTER"
    )


@dataclass(frozen=True)
class CheckLimits(OptionSet):
    """The limits beyond which `check` fails."""

    max_drop: float = option(
        "Fail if lift, KS or Gini fell by more. Default: 10%.",
        commands=CHECK,
        panel=LIMITS,
        metavar="SHARE",
        parse=values.number,
        default=0.1,
    )
    max_psi: float = option(
        "Fail if PSI is above this. Default: 0.25.",
        commands=CHECK,
        panel=LIMITS,
        metavar="X",
        parse=values.number,
        default=0.25,
    )
    max_rate_change: float | None = option(
        f"Fail if the base rate moved by a larger factor. Default: {_DEFAULT_RATE_FACTOR}.",
        commands=CHECK,
        panel=LIMITS,
        metavar="X",
        parse=values.number,
    )
    min_lift: float | None = option(
        "Fail if lift is below this.", commands=CHECK, panel=LIMITS, metavar="X", parse=values.number
    )
    min_rows: int | None = option(
        "Fail if fewer rows have a score.", commands=CHECK, panel=LIMITS, metavar="N", parse=values.whole_number
    )
    drift_only: bool = switch("Labels are not expected yet: judge the scores alone.", commands=CHECK, panel=LIMITS)

    def __post_init__(self) -> None:
        if not 0 <= self.max_drop <= 1:
            raise FastliftError(f"--max-drop takes a share, such as 10% or 0.1, not {self.max_drop:g}")
        if any(limit is not None and limit < 0 for limit in (self.max_psi, self.min_lift, self.min_rows)):
            raise FastliftError("--max-psi, --min-lift and --min-rows cannot be negative")
        if self.rate_factor < 1:
            raise FastliftError("--max-rate-change takes a factor of 1 or more: 1.5 allows half as much again")
        if self.drift_only and (self.min_lift is not None or self.max_rate_change is not None):
            raise FastliftError("--min-lift and --max-rate-change need labels, which --drift-only leaves unread")

    @property
    def rate_factor(self) -> float:
        """The factor by which the base rate may move. `max_rate_change` itself stays None unless it was given."""
        return _DEFAULT_RATE_FACTOR if self.max_rate_change is None else self.max_rate_change


@dataclass(frozen=True)
class Selection(OptionSet):
    """Which rows and columns `select` exports. Exactly one of `top` and `cutoff` is set."""

    top: Depth | None = option(
        "Select down to this depth, like 10% or 500rows.",
        commands=SELECT,
        panel=MAIN,
        metavar="DEPTH",
        parse=Depth.parse,
    )
    cutoff: float | None = option(
        "Select the rows that reach this score.", commands=SELECT, panel=MAIN, metavar="X", parse=values.number
    )
    columns: tuple[str, ...] = option(
        "The columns to write. Default: all.",
        commands=SELECT,
        panel=COLUMNS,
        metavar="A,B",
        parse=values.texts,
        default=(),
        repeatable=True,
    )

    def __post_init__(self) -> None:
        if (self.top is None) == (self.cutoff is None):
            raise FastliftError("Say where to cut with one of --top 10%, --top 500rows or --cutoff 0.8")


@dataclass(frozen=True)
class Delivery(OptionSet):
    """Where the command line takes a result. In the library, these belong to `Result.save`."""

    out: str | None = option(
        "Where to write: a folder, or for select a .csv or .parquet file.",
        commands=READING_ROWS + TREND,
        panel=MAIN,
        metavar="PATH",
    )
    report: tuple[str, ...] = option(
        "Also write any of html,xlsx,md,png,svg.",
        commands=RUN + CHECK + REPORT + TREND,
        panel=MAIN,
        metavar="LIST",
        parse=values.formats,
        default=(),
        repeatable=True,
    )
    title: str | None = option(
        "The report's title.", commands=RUN + CHECK + REPORT + TREND, panel=OUTPUT, metavar="TEXT"
    )
    format: str = choice(
        "What stdout gets. Default: table.",
        commands=RUN + CHECK + TREND,
        panel=OUTPUT,
        among=("table", "json", "csv", "markdown"),
        default="table",
    )
    quiet: bool = switch("Print only notes, errors and failures.", commands=READING_ROWS + REPORT + TREND, panel=OUTPUT)
    config: str | None = option(
        "A TOML file of options. Flags win.", commands=READING_ROWS, panel=INPUT, metavar="FILE"
    )


def flags_of(command: str) -> dict[str, Flag]:
    """Return a command's options by keyword, in the order of its help."""
    flags = {}
    for option_set in (Sources, Selection, Options, CheckLimits, Delivery):
        for name, flag in option_set.flags().items():
            if command in flag.commands:
                flags[name] = flag
    names_by_panel = sorted(flags, key=lambda name: PANELS.index(flags[name].panel))
    return {name: flags[name] for name in names_by_panel}
