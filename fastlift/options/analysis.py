"""The options that decide a result, checked before any row is read. `run.json` holds them."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.options import values
from fastlift.options.flags import COLUMNS, CUTS, INPUT, MAIN, MEASURES, OUTPUT, TEXT, Group, option
from fastlift.options.values import Depth, comma_list, flag_of, number, switch, texts

ALL, LABELLED, CUTTING = "run check select", "run check", "run select"
Texts = tuple[str, ...]


# These classes only gather the fields of `Options`, so start-up is spared making their methods.
@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Columns(Group):
    score: Texts = option(
        ALL, MAIN, "COL", "Repeat to compare models. COL:low if a low score means positive.", texts, default=()
    )
    label: str | None = option(LABELLED, MAIN, "COL", "What really happened.")
    by: Texts = option(
        ALL, MAIN, "COL", "Segment by this. Repeatable. COL:day, :week, :month, :quarter, :year.", texts, default=()
    )
    positive: Texts = option(
        LABELLED, COLUMNS, "VALUE", "The event's label. Repeatable. Not needed for 0/1 or yes/no.", texts, default=()
    )
    target: str | None = option(LABELLED, COLUMNS, "COL", "Instead of a label: a number, such as claims or cost.")
    classes: Texts = option(
        "run", COLUMNS, "A,B,C", "Each class against the rest, with --score 'prob_{class}'.", comma_list, default=()
    )
    treatment: str | None = option("run", COLUMNS, "COL", "The arm of a randomized campaign. Measures uplift.")
    treated: Texts = option("run", COLUMNS, "VALUE", "The treated arm. Not needed for 0/1.", texts, default=())
    weight: str | None = option(LABELLED, COLUMNS, "COL", "Sampling weight.")
    count: str | None = option(LABELLED, COLUMNS, "COL", "How many rows an aggregated row stands for.")
    exposure: str | None = option(LABELLED, COLUMNS, "COL", "Measure depth and rates per unit of this.")
    amount: str | None = option(LABELLED, COLUMNS, "COL", "Also report the share of the positives' amount captured.")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Cuts(Group):
    bins: int | None = option(
        CUTTING, CUTS, "N", "Equal-frequency bins. Default: 10.", values.whole_number, reused=False
    )
    depths: Texts = option(
        "run", CUTS, "LIST", "End bins at depths, like 1%,0.05,500rows.", values.all_commas, default=(), reused=False
    )
    cutoffs: tuple[float, ...] = option(
        "run", CUTS, "LIST", "End bins at scores, like 0.8,0.5.", values.numbers, default=(), reused=False
    )
    cutoffs_from: str | None = option(CUTTING, CUTS, "DIR", "Use the cut-offs of an earlier run.", reused=False)
    at: str = option("run", CUTS, "DEPTH", "The headline depth. Default: 10%.", default="10%")
    rank: str = option(
        CUTTING, CUTS, "within|overall", "Rank inside each segment (default), or all together.", default="within"
    )
    ties: str = option(CUTTING, CUTS, "split|keep", "Split a tie at an edge (default), or not.", default="split")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Measures(Group):
    auc: bool = option("run", MEASURES, "", "Add AUC and Gini, or the Qini area.", switch, default=False)
    calibration: bool = option(
        "run", MEASURES, "", "Compare what the score predicts with what happened.", switch, default=False, reused=False
    )
    double_lift: bool = option(
        "run", MEASURES, "", "With two scores: bin by the second over the first.", switch, default=False, reused=False
    )
    cost: float | None = option("run", MEASURES, "C", "The cost of acting on a row.", number)
    value: float | None = option("run", MEASURES, "V", "What a positive earns. Default: its --amount.", number)
    base_rate: float | None = option("run", MEASURES, "P", "Reweight negatives to this pooled rate.", number)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Reading(Group):
    where: str | None = option(
        ALL, INPUT, "SQL", "Keep only the rows that match. Repeatable.", values.conditions, reused=False
    )
    missing: str = option(
        CUTTING, INPUT, "drop|error", "Rows that lack a value. Default: drop.", default="drop", reused=False
    )
    id: Texts = option(
        ALL, INPUT, "A,B", "The key that joins --outcomes, or that breaks ties in select.", texts, default=()
    )
    unmatched: str = option(
        LABELLED, INPUT, "missing|negative", "What a row without an outcome is. Default: missing.", default="missing"
    )
    repeated_ids: str = option(
        LABELLED, INPUT, "error|keep", "Scored rows that share one outcome. Default: error.", default="error"
    )
    time_zone: str | None = option(ALL, INPUT, "NAME", "Where days begin. Default: UTC.", values.time_zone)
    separator: str | None = option(ALL, TEXT, "CHAR", "Between CSV fields. Default: detected.", values.separator)
    decimal: str | None = option(ALL, TEXT, ".|,", "The decimal mark. Default: detected.")
    encoding: str | None = option(ALL, TEXT, "NAME", "Of text that is not UTF-8, like cp1252.")
    header: Texts = option(ALL, TEXT, "A,B,C", "The column names of a file that has none.", comma_list, default=())
    short_rows: str = option(ALL, TEXT, "error|pad", "Rows with too few fields. Default: error.", default="error")
    sheet: str | None = option(ALL, TEXT, "NAME", "The sheet of a workbook.")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Naming(Group):
    names: Texts = option(
        "run check report trend",
        OUTPUT,
        "ROWS,POSITIVES",
        "What to call them, like customers,churners.",
        values.two_names,
        default=(),
    )
    as_of: str | None = option(
        LABELLED, OUTPUT, "DATE", "The day that the result describes. Default: today.", values.day, reused=False
    )


# Pairs of options that do not combine, and why.
_CONFLICTS = {
    ("target", "label positive classes base_rate"): "a numeric target has no classes",
    ("target", "amount"): "the target is the amount already",
    ("classes", "positive base_rate"): "each class is the event in its turn",
    ("classes", "treatment double_lift"): "that takes one outcome, not one per class",
    ("treatment", "exposure amount base_rate"): "uplift is a difference between the arms' means per row",
    ("treatment", "calibration double_lift"): "the score then predicts an effect, not an outcome",
}


@dataclass(frozen=True)
class Options(_Naming, _Reading, _Measures, _Cuts, _Columns):
    """What the user asked for, in plain values."""

    def __post_init__(self) -> None:
        self._check_bins()
        for (name, others), reason in _CONFLICTS.items():
            for other in others.split():
                if getattr(self, name) and getattr(self, other):
                    raise FastliftError(f"{flag_of(name)} and {flag_of(other)} do not combine: {reason}. Remove one")
        if self.treated and not self.treatment:
            raise FastliftError("--treated names a value of --treatment. Add --treatment COL")
        if self.base_rate is not None and not 0 < self.base_rate < 1:
            raise FastliftError("--base-rate takes a share between 0 and 1, such as 0.02 or 2%")
        if min(self.cost or 0, self.value or 0) < 0:
            raise FastliftError("--cost and --value cannot be negative: profit is value earned less cost paid")
        if self.cost is not None and self.value is None and not (self.amount or self.target):
            raise FastliftError("--cost needs what a positive earns. Add --value V or --amount COL")
        if self.double_lift and len(self.score) != 2:
            raise FastliftError("--double-lift compares two predictions. Give --score twice")

    def _check_bins(self) -> None:
        chosen = [flag_of(name) for name in ("bins", "depths", "cutoffs", "cutoffs_from") if getattr(self, name)]
        if len(chosen) > 1:
            raise FastliftError(f"{' and '.join(chosen)} each decide where bins end. Give only one")
        bins = self.bins if self.bins is not None else len(self.depths or self.cutoffs) or 1
        if not 1 <= bins <= limits.MAX_BINS:
            raise FastliftError(f"--bins takes a whole number from 1 to {limits.MAX_BINS:,}, not {bins}")
        depths = [self.at_depth, *(Depth.parse(depth, "--depths") for depth in self.depths)]
        if self.exposure and any(depth.in_rows for depth in depths):
            raise FastliftError("With --exposure, depth is a share of exposure, not rows. Write it like 10%")

    @cached_property
    def at_depth(self) -> Depth:
        return Depth.parse(self.at, "--at")

    @cached_property
    def bin_depths(self) -> list[Depth]:
        """Where the bins end, when they are not cut at fixed scores."""
        if not self.depths:
            bins = self.bins or 10
            return [Depth(Fraction(end, bins)) for end in range(1, bins + 1)]
        given = [Depth.parse(depth, "--depths") for depth in self.depths]
        return list(dict.fromkeys([*given, Depth(Fraction(1))]))

    @property
    def bin_count(self) -> int:
        return len(self.cutoffs) + 1 if self.cutoffs else len(self.bin_depths)

    @property
    def wants_profit(self) -> bool:
        return self.cost is not None or self.value is not None

    @property
    def is_weighted(self) -> bool:
        return bool(self.weight or self.base_rate)
