"""The options that decide a result. They are checked before any row is read, and `run.json` holds them.

To add one, such as the column that a new measure reads:

1. Declare it as a field of the class below that fits it best. `flags.py` explains the arguments.

       age: str | None = option("Also report the mean age.", commands=RUN + CHECK, panel=COLUMNS, metavar="COL")

   This makes the flag `--age`, the config key `age` and `options.age`. The measure's `Factor` takes the same name.
2. Add the keyword to the function in `api/` of each of its commands, with None as its default, or False for a switch.
   Describe it in that function's docstring and in `docs/options.md`. Tests fail until these agree.
3. If it does not combine with another option, say so in `_CONFLICTS`. Any other rule goes in `Options.__post_init__`.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.options import values
from fastlift.options.flags import (
    CHECK,
    COLUMNS,
    CUTS,
    INPUT,
    MAIN,
    MEASURES,
    OUTPUT,
    READING_ROWS,
    REPORT,
    RUN,
    SELECT,
    TEXT,
    TREND,
    OptionSet,
    choice,
    option,
    switch,
)
from fastlift.options.values import Depth, flag_of

Texts = tuple[str, ...]

BIN_OPTIONS = ("bins", "depths", "cutoffs", "cutoffs_from")  # each decides where bins end, so a run takes only one
NO_CLUSTER = "none"  # as `--cluster`, it stops fastlift from looking for one
DEFAULT_AT = "10%"
_DEFAULT_BINS = 10


# The next five classes only gather the fields of `Options`, so start-up is spared making their methods.
@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Columns(OptionSet):
    """These say which columns to read, and what their values mean."""

    score: Texts = option(
        "Repeat to compare models. COL:low if a low score means positive.",
        commands=READING_ROWS,
        panel=MAIN,
        metavar="COL",
        parse=values.texts,
        default=(),
        repeatable=True,
    )
    label: str | None = option("What really happened.", commands=RUN + CHECK, panel=MAIN, metavar="COL")
    by: Texts = option(
        "Segment by this. Repeatable. COL:day, :week, :month, :quarter, :year.",
        commands=READING_ROWS,
        panel=MAIN,
        metavar="COL",
        parse=values.texts,
        default=(),
        repeatable=True,
    )
    positive: Texts = option(
        "The event's label. Repeatable. Not needed for 0/1 or yes/no.",
        commands=RUN + CHECK,
        panel=COLUMNS,
        metavar="VALUE",
        parse=values.texts,
        default=(),
        repeatable=True,
    )
    target: str | None = option(
        "Instead of a label: a number, such as claims or cost.", commands=RUN + CHECK, panel=COLUMNS, metavar="COL"
    )
    classes: Texts = option(
        "Each class against the rest, with --score 'prob_{class}'.",
        commands=RUN,
        panel=COLUMNS,
        metavar="A,B,C",
        parse=values.comma_list,
        default=(),
        repeatable=True,
    )
    treatment: str | None = option(
        "The arm of a randomized campaign. Measures uplift.", commands=RUN, panel=COLUMNS, metavar="COL"
    )
    treated: Texts = option(
        "The treated arm. Not needed for 0/1.",
        commands=RUN,
        panel=COLUMNS,
        metavar="VALUE",
        parse=values.texts,
        default=(),
        repeatable=True,
    )
    control: Texts = option(
        "The control arm. Needed if there are several other arms.",
        commands=RUN,
        panel=COLUMNS,
        metavar="VALUE",
        parse=values.texts,
        default=(),
        repeatable=True,
    )
    propensity: str | None = option(
        "Each row's chance of treatment, if that varies.", commands=RUN, panel=COLUMNS, metavar="COL"
    )
    cluster: str | None = option(
        "Rows that share it are one customer. Default: a repeating id. Or none.",
        commands=RUN + CHECK,
        panel=COLUMNS,
        metavar="COL",
    )
    weight: str | None = option("Sampling weight.", commands=RUN + CHECK, panel=COLUMNS, metavar="COL")
    count: str | None = option(
        "How many rows an aggregated row stands for.", commands=RUN + CHECK, panel=COLUMNS, metavar="COL"
    )
    exposure: str | None = option(
        "Measure depth and rates per unit of this.", commands=RUN + CHECK, panel=COLUMNS, metavar="COL"
    )
    amount: str | None = option(
        "Also report the share of the positives' amount captured.", commands=RUN + CHECK, panel=COLUMNS, metavar="COL"
    )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Cuts(OptionSet):
    """These say how the rows are ranked, and where the ranking is cut."""

    bins: int | None = option(
        f"Equal-frequency bins. Default: {_DEFAULT_BINS}.",
        commands=RUN + SELECT,
        panel=CUTS,
        metavar="N",
        parse=values.whole_number,
        reused=False,
    )
    depths: Texts = option(
        "End bins at depths, like 1%,0.05,500rows.",
        commands=RUN,
        panel=CUTS,
        metavar="LIST",
        parse=values.split_at_commas,
        default=(),
        repeatable=True,
        reused=False,
    )
    cutoffs: tuple[float, ...] = option(
        "End bins at scores, like 0.8,0.5.",
        commands=RUN,
        panel=CUTS,
        metavar="LIST",
        parse=values.numbers,
        default=(),
        repeatable=True,
        reused=False,
    )
    cutoffs_from: str | None = option(
        "Use the cut-offs of an earlier run.", commands=RUN + SELECT, panel=CUTS, metavar="DIR", reused=False
    )
    at: str | None = option("The headline depth. Default: 10%.", commands=RUN, panel=CUTS, metavar="DEPTH")
    rank: str = choice(
        "Rank inside each segment (default), or all together.",
        commands=RUN + SELECT,
        panel=CUTS,
        among=("within", "overall"),
        default="within",
    )
    ties: str = choice(
        "Split a tie at an edge (default), or not.",
        commands=RUN + SELECT,
        panel=CUTS,
        among=("split", "keep"),
        default="split",
    )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Measures(OptionSet):
    """These turn further measures on, or give them their figures."""

    auc: bool = switch("Add AUC and Gini, or the Qini area.", commands=RUN, panel=MEASURES)
    calibration: bool = switch("Compare what the score predicts with what happened.", commands=RUN, panel=MEASURES)
    double_lift: bool = switch(
        "With two scores: bin by the second over the first.", commands=RUN, panel=MEASURES, reused=False
    )
    cost: float | None = option(
        "The cost of acting on a row.", commands=RUN, panel=MEASURES, metavar="C", parse=values.number
    )
    value: float | None = option(
        "What a positive earns. Default: its --amount.", commands=RUN, panel=MEASURES, metavar="V", parse=values.number
    )
    base_rate: float | None = option(
        "Reweight negatives to this pooled rate.", commands=RUN, panel=MEASURES, metavar="P", parse=values.number
    )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Reading(OptionSet):
    """These say which rows to keep, how outcomes are joined to them, and how a file is parsed."""

    where: str | None = option(
        "Keep only the rows that match. Repeatable.",
        commands=READING_ROWS,
        panel=INPUT,
        metavar="SQL",
        parse=values.conditions,
        repeatable=True,
        reused=False,
    )
    missing: str = choice(
        "Rows that lack a value. Default: drop.",
        commands=RUN + SELECT,
        panel=INPUT,
        among=("drop", "error"),
        default="drop",
        reused=False,
    )
    id: Texts = option(
        "The key that joins --outcomes, or that breaks ties in select.",
        commands=READING_ROWS,
        panel=INPUT,
        metavar="A,B",
        parse=values.texts,
        default=(),
        repeatable=True,
    )
    unmatched: str = choice(
        "What a row without an outcome is. Default: missing.",
        commands=RUN + CHECK,
        panel=INPUT,
        among=("missing", "negative"),
        default="missing",
    )
    repeated_ids: str = choice(
        "Scored rows that share one outcome. Default: error.",
        commands=RUN + CHECK,
        panel=INPUT,
        among=("error", "keep"),
        default="error",
    )
    time_zone: str | None = option(
        "Where days begin. Default: UTC.", commands=READING_ROWS, panel=INPUT, metavar="NAME", parse=values.time_zone
    )
    separator: str | None = option(
        "Between CSV fields. Default: detected.",
        commands=READING_ROWS,
        panel=TEXT,
        metavar="CHAR",
        parse=values.separator,
    )
    decimal: str | None = choice(
        "The decimal mark. Default: detected.", commands=READING_ROWS, panel=TEXT, among=(".", ","), default=None
    )
    encoding: str | None = option(
        "Of text that is not UTF-8, like cp1252.", commands=READING_ROWS, panel=TEXT, metavar="NAME"
    )
    header: Texts = option(
        "The column names of a file that has none.",
        commands=READING_ROWS,
        panel=TEXT,
        metavar="A,B,C",
        parse=values.comma_list,
        default=(),
        repeatable=True,
    )
    short_rows: str = choice(
        "Rows with too few fields. Default: error.",
        commands=READING_ROWS,
        panel=TEXT,
        among=("error", "pad"),
        default="error",
    )
    sheet: str | None = option("The sheet of a workbook.", commands=READING_ROWS, panel=TEXT, metavar="NAME")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Naming(OptionSet):
    """These say how a result describes itself."""

    names: Texts = option(
        "What to call them, like customers,churners.",
        commands=RUN + CHECK + REPORT + TREND,
        panel=OUTPUT,
        metavar="ROWS,POSITIVES",
        parse=values.two_names,
        default=(),
        repeatable=True,
    )
    as_of: str | None = option(
        "The day that the result describes. Default: today.",
        commands=RUN + CHECK,
        panel=OUTPUT,
        metavar="DATE",
        parse=values.day,
        reused=False,
    )


class _Conflict(NamedTuple):
    """An option, the options that it does not combine with, and the reason that the error gives."""

    name: str
    others: Texts
    reason: str


_CONFLICTS = (
    _Conflict("target", ("label", "positive", "classes", "base_rate"), "a numeric target has no classes"),
    _Conflict("target", ("amount",), "the target is the amount already"),
    _Conflict("classes", ("positive", "base_rate"), "each class is the event in its turn"),
    _Conflict("classes", ("treatment", "double_lift"), "that takes one outcome, not one per class"),
    _Conflict(
        "treatment", ("exposure", "amount", "base_rate"), "uplift is a difference between the arms' means per row"
    ),
    _Conflict("treatment", ("calibration", "double_lift"), "the score then predicts an effect, not an outcome"),
)


# A dataclass takes the fields of its last base first, so the columns lead in `--help` and in `run.json`.
@dataclass(frozen=True)
class Options(_Naming, _Reading, _Measures, _Cuts, _Columns):
    """What the user asked for, in plain values. Making one refuses any options that contradict each other."""

    def __post_init__(self) -> None:
        self._check_bins()
        self._check_depths()
        self._check_conflicts()
        self._check_campaign()
        if self.base_rate is not None and not 0 < self.base_rate < 1:
            raise FastliftError("--base-rate takes a share between 0 and 1, such as 0.02 or 2%")
        self._check_profit()
        if self.double_lift and len(self.score) != 2:
            raise FastliftError("--double-lift compares two predictions. Give --score twice")

    def _check_bins(self) -> None:
        chosen = [flag_of(name) for name in BIN_OPTIONS if getattr(self, name)]
        if len(chosen) > 1:
            raise FastliftError(f"{' and '.join(chosen)} each decide where bins end. Give only one")
        bins = self.bins
        if bins is None:
            bins = max(len(self.depths), len(self.cutoffs), 1)
        if not 1 <= bins <= limits.MAX_BINS:
            raise FastliftError(f"--bins takes a whole number from 1 to {limits.MAX_BINS:,}, not {bins}")

    def _check_depths(self) -> None:
        depths = [self.at_depth, *self._given_depths()]  # parsing refuses any that is not a depth
        if self.exposure and any(depth.in_rows for depth in depths):
            raise FastliftError("With --exposure, depth is a share of exposure, not rows. Write it like 10%")

    def _check_conflicts(self) -> None:
        for name, others, reason in _CONFLICTS:
            for other in others:
                if getattr(self, name) and getattr(self, other):
                    raise FastliftError(f"{flag_of(name)} and {flag_of(other)} do not combine: {reason}. Remove one")

    def _check_campaign(self) -> None:
        if self.treatment:
            return
        for name in ("treated", "control"):
            if getattr(self, name):
                raise FastliftError(f"{flag_of(name)} names a value of --treatment. Add --treatment COL")
        if self.propensity:
            raise FastliftError("--propensity is each row's chance of treatment. Add --treatment COL")

    def _check_profit(self) -> None:
        if any(price is not None and price < 0 for price in (self.cost, self.value)):
            raise FastliftError("--cost and --value cannot be negative: profit is value earned less cost paid")
        has_earnings = self.value is not None or self.amount or self.target
        if self.cost is not None and not has_earnings:
            raise FastliftError("--cost needs what a positive earns. Add --value V or --amount COL")

    def _given_depths(self) -> list[Depth]:
        return [Depth.parse(depth, "--depths") for depth in self.depths]

    @cached_property
    def at_depth(self) -> Depth:
        """The depth at which the headline figures are read."""
        return Depth.parse(DEFAULT_AT if self.at is None else self.at, "--at")

    @cached_property
    def bin_depths(self) -> list[Depth]:
        """The depths at which the bins end, when they are not cut at fixed scores. One of them is always 100%."""
        if self.depths:
            whole_ranking = Depth(Fraction(1))
            return list(dict.fromkeys([*self._given_depths(), whole_ranking]))
        bins = self.bins or _DEFAULT_BINS
        return [Depth(Fraction(end, bins)) for end in range(1, bins + 1)]

    @property
    def bin_count(self) -> int:
        """The number of bins that were asked for. Cut-offs make one more, for the rows that reach none of them."""
        if self.cutoffs:
            return len(self.cutoffs) + 1
        return len(self.bin_depths)

    @property
    def is_cut_typed(self) -> bool:
        """Whether the user said where to cut. Otherwise a report may lead with the best cut."""
        return self.at is not None or bool(self.cutoffs)

    @property
    def is_clustered(self) -> bool:
        """Whether intervals and tests allow for rows that belong together."""
        return self.cluster not in (None, NO_CLUSTER)

    @property
    def wants_profit(self) -> bool:
        return self.cost is not None or self.value is not None

    @property
    def is_weighted(self) -> bool:
        """Whether rows have weights: from a column, or because `--base-rate` reweights the negatives."""
        return bool(self.weight or self.base_rate)
