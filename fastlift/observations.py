"""What a run can notice about its rows, as data. `report/notes.py` words each observation as a note.

These are named tuples, which cost less at start-up than data classes do.
"""

from typing import Literal, NamedTuple

ScoreProblem = Literal["constant_score", "inverted", "large_tie"]


class ScoreName(NamedTuple):
    model: str
    class_name: str | None


class SomeSegments(NamedTuple):
    first_names: tuple[str, ...]
    total: int


# Of the files, and of joining the outcomes.


class PassedOver(NamedTuple):
    files: tuple[str, ...]


class WiderPart(NamedTuple):
    file: str


class LoneOutcomes(NamedTuple):
    lone: int
    outcomes: int


class SharedOutcomes(NamedTuple):
    outcomes: int


class Unmatched(NamedTuple):
    rows: int
    read: int
    are_kept: bool


# Of the rows' values.


class LeftOut(NamedTuple):
    rows: int
    read: int
    gaps: tuple[tuple[str, int], ...]  # each column, and how many rows lack it
    are_many: bool


class TakenAsZero(NamedTuple):
    column: str
    rows: int
    only_of_events: bool


class NegativeTarget(NamedTuple):
    column: str
    rows: int


class Reweighted(NamedTuple):
    negative_weight: float


class DaysInZone(NamedTuple):
    column: str
    given_zone: str | None


class OutsideClasses(NamedTuple):
    column: str
    rows: int
    values: tuple[str, ...]
    rare_values: int


class AbsentClasses(NamedTuple):
    classes: tuple[str, ...]


class SeveralOthers(NamedTuple):
    """More than one value of a column was taken for the negatives, or for the control."""

    role: str
    column: str
    values: tuple[str, ...]
    rare_values: int


# Of a score, on the pooled rows.


class FewPositives(NamedTuple):
    class_name: str | None


class FewHeavyRows(NamedTuple):
    pass


class ConstantScore(NamedTuple):
    score: ScoreName


class InvertedScore(NamedTuple):
    score: ScoreName
    is_low: bool
    turned: str  # the `--score` that ranks the other way


class TwoValues(NamedTuple):
    score: ScoreName


class LikeConfidence(NamedTuple):
    score: ScoreName


class LikeTotal(NamedTuple):
    score: ScoreName


class PerfectSeparation(NamedTuple):
    score: ScoreName


class SpecialCodes(NamedTuple):
    score: ScoreName
    codes: tuple[float, ...]
    condition: str  # the `--where` that leaves them out


class LargeTie(NamedTuple):
    score: ScoreName
    rows: float
    is_split: bool


class CutoffsOutside(NamedTuple):
    score: ScoreName
    cutoffs: tuple[float, ...]
    lowest: float
    highest: float
    are_all: bool


class NotRandomized(NamedTuple):
    score: ScoreName
    lowest_share: float
    highest_share: float


class BinOutOfOrder(NamedTuple):
    score: ScoreName
    later: int
    earlier: int


# Of segments.


class SegmentsLacking(NamedTuple):
    status: str
    segments: SomeSegments


class ScoreInSegments(NamedTuple):
    problem: ScoreProblem
    score: ScoreName
    segments: SomeSegments


# Of a baseline, and of a check's labels.


class OtherWeights(NamedTuple):
    pass


class PooledBandsStandIn(NamedTuple):
    segments: SomeSegments


class BaselineFiltered(NamedTuple):
    where: str


class RateWasSet(NamedTuple):
    pass


class PartlyLabelled(NamedTuple):
    share: float
    is_pending: bool


class WhyNoLabels(NamedTuple):
    cause: Literal["no_table", "no_column", "no_match", "no_values"]
    column: str = ""
    missing: int = 0
    read: int = 0


class DriftNeedsLabels(NamedTuple):
    """The baseline's bands hold only labelled rows, and those do not stand for all of its rows."""

    is_reweighted: bool
    labelled_share: float


class NoLabels(NamedTuple):
    why: WhyNoLabels
    obstacle: DriftNeedsLabels | None


# Of a selection.


class PooledCutoffStandsIn(NamedTuple):
    segments: SomeSegments


class PooledCutoffApplied(NamedTuple):
    pass


class NoneSelected(NamedTuple):
    pass


Observation = (
    PassedOver
    | WiderPart
    | LoneOutcomes
    | SharedOutcomes
    | Unmatched
    | LeftOut
    | TakenAsZero
    | NegativeTarget
    | Reweighted
    | DaysInZone
    | OutsideClasses
    | AbsentClasses
    | SeveralOthers
    | FewPositives
    | FewHeavyRows
    | ConstantScore
    | InvertedScore
    | TwoValues
    | LikeConfidence
    | LikeTotal
    | PerfectSeparation
    | SpecialCodes
    | LargeTie
    | CutoffsOutside
    | NotRandomized
    | BinOutOfOrder
    | SegmentsLacking
    | ScoreInSegments
    | OtherWeights
    | PooledBandsStandIn
    | BaselineFiltered
    | RateWasSet
    | PartlyLabelled
    | NoLabels
    | PooledCutoffStandsIn
    | PooledCutoffApplied
    | NoneSelected
)
