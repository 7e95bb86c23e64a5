"""What a run can notice about its rows, as data. `report/notes/` words each observation as a note.

These are named tuples, which cost less at start-up than data classes do.
"""

from typing import Literal, NamedTuple

ScoreProblem = Literal["constant_score", "inverted", "large_tie"]


class ScoreName(NamedTuple):
    """The name of a series: its model and, with `--classes`, its class."""

    model: str
    class_name: str | None


class SomeSegments(NamedTuple):
    """The segments that an observation is about. Only the first few are named, and `total` counts them all."""

    first_names: tuple[str, ...]
    total: int


# Of the files, and of joining the outcomes.


class PassedOver(NamedTuple):
    """Some files were not read, because they are empty, uncommitted or no table."""

    files: tuple[str, ...]


class WiderPart(NamedTuple):
    """A file has more columns than the other parts of its source."""

    file: str


class LoneOutcomes(NamedTuple):
    """Some of the outcomes match no scored row. `lone` counts those, and `outcomes` counts all."""

    lone: int
    outcomes: int


class SharedOutcomes(NamedTuple):
    """Some outcomes count more than once, because several scored rows have their id."""

    outcomes: int


class Unmatched(NamedTuple):
    """Some of the scored rows that were read have no outcome."""

    rows: int
    read: int
    are_kept: bool  # as negatives, or with a target of 0. Otherwise they are left out


# Of the rows' values.


class LeftOut(NamedTuple):
    """Some of the rows that were read lack a value, so no figure counts them."""

    rows: int
    read: int
    gaps: tuple[tuple[str, int], ...]  # each column, and how many rows lack it
    are_many: bool  # enough for a warning


class TakenAsZero(NamedTuple):
    """Some rows lack a value in a column where 0 can stand in for it."""

    role: str  # the option that names the column
    column: str
    rows: int
    only_of_events: bool  # the column is read for the positives alone, so `rows` counts only those


class NegativeTarget(NamedTuple):
    """The target is below 0 in some rows."""

    column: str
    rows: int


class Reweighted(NamedTuple):
    """The negatives were given another weight, to reach `--base-rate`."""

    negative_weight: float


class DaysInZone(NamedTuple):
    """Segments are periods of a column of times, so they depend on the time zone."""

    column: str
    given_zone: str | None  # `--time-zone`. Without it, the days are those of UTC


class OutsideClasses(NamedTuple):
    """The label of some rows is none of `--classes`."""

    column: str
    rows: int
    values: tuple[str, ...]
    rare_values: int  # how many more values there are, too rare to be named


class AbsentClasses(NamedTuple):
    """No row has some of the `--classes`."""

    classes: tuple[str, ...]


class SeveralOthers(NamedTuple):
    """More than one value of a column was taken for the negatives."""

    column: str
    values: tuple[str, ...]
    rare_values: int  # how many more values there are, too rare to be named


class OtherArms(NamedTuple):
    """Some rows of a campaign are neither treated nor the control, so no figure counts them."""

    column: str
    rows: int
    values: tuple[str, ...]
    rare_values: int  # how many more values there are, too rare to be named


class Clustered(NamedTuple):
    """Rows that share a value of this column were not taken for independent."""

    column: str


class UnreadableIds(NamedTuple):
    """Columns that might have been the cluster could not be read, so the rows were taken for independent."""

    columns: tuple[str, ...]


class PlaceholderId(NamedTuple):
    """One value of the cluster holds so many rows that it was taken to mean "no id"."""

    column: str


class FewClusters(NamedTuple):
    """The rows are of only a few clusters, or mostly of one."""

    column: str


class ClusterLost(NamedTuple):
    """Today's rows lack the column that a check's baseline had for its cluster, and have no other."""

    column: str


class TooManyForClusters(NamedTuple):
    """There are too many segments, or bins, to sum the clusters in each. So those have no intervals."""

    column: str
    what: Literal["segments", "bins"]


class ArmsDifferBySegment(NamedTuple):
    """The share of treated rows differs between the segments, beyond noise."""

    lowest_share: float
    highest_share: float


# Of a score, on the pooled rows.


class FewPositives(NamedTuple):
    """There are too few positives to judge a model by."""

    class_name: str | None


class FewHeavyRows(NamedTuple):
    """There are enough positives, but a few rows hold nearly all the weight."""


class ConstantScore(NamedTuple):
    """A score is the same in every row."""

    score: ScoreName


class InvertedScore(NamedTuple):
    """A score ranks the positives last."""

    score: ScoreName
    is_low: bool  # the lowest scores were ranked first
    turned: str  # the `--score` that ranks the other way


class TwoValues(NamedTuple):
    """A score has only two values, as a predicted class has."""

    score: ScoreName


class LikeConfidence(NamedTuple):
    """A score lies between 0.5 and 1, as the confidence in a predicted class does."""

    score: ScoreName


class LikeTotal(NamedTuple):
    """A score seems to predict each row's total, where a rate per unit of exposure is needed."""

    score: ScoreName


class NoPrediction(NamedTuple):
    """A score is no probability or predicted rate, so `--calibration` leaves it out."""

    score: ScoreName


class PerfectSeparation(NamedTuple):
    """A score ranks every positive above every negative, which suggests that the label has leaked into it."""

    score: ScoreName


class SpecialCodes(NamedTuple):
    """A score has values far from its others, such as 9999, which may stand for a missing score."""

    score: ScoreName
    codes: tuple[float, ...]
    condition: str  # the `--where` that leaves them out


class LargeTie(NamedTuple):
    """The headline cut lies among many rows that have the same score."""

    score: ScoreName
    rows: float
    is_split: bool  # the cut takes a share of the tied rows, and not all of them


class CutoffsOutside(NamedTuple):
    """Some typed cut-offs lie outside the range of a score, which runs from `lowest` to `highest`."""

    score: ScoreName
    cutoffs: tuple[float, ...]
    lowest: float
    highest: float
    are_all: bool  # no typed cut-off lies inside the range


class NotRandomized(NamedTuple):
    """The share of treated rows differs between the bins, beyond noise."""

    score: ScoreName
    lowest_share: float
    highest_share: float


class BinOutOfOrder(NamedTuple):
    """A later bin has a higher rate than an earlier one, beyond noise. The bins are numbered from 1."""

    score: ScoreName
    later: int
    earlier: int


# Of segments.


class SegmentsLacking(NamedTuple):
    """Some segments lack the rows that a figure needs."""

    status: str  # of those segments in the summary, such as "no_positives"
    segments: SomeSegments


class ScoreInSegments(NamedTuple):
    """A score has a problem in some segments that it does not have in the pooled rows."""

    problem: ScoreProblem
    score: ScoreName
    segments: SomeSegments


# Of a baseline, and of a check's labels.


class OtherWeights(NamedTuple):
    """A run and its baseline are weighted differently."""


class PooledBandsStandIn(NamedTuple):
    """The baseline has no bands for some segments, so those of its pooled rows are used."""

    segments: SomeSegments


class BaselineFiltered(NamedTuple):
    """The baseline had a `--where`, and the check has none."""

    where: str


class RateWasSet(NamedTuple):
    """The baseline was reweighted with `--base-rate`, so a check cannot judge the overall rate."""


class PartlyLabelled(NamedTuple):
    """Only a share of a check's scored rows have a label."""

    share: float
    is_pending: bool  # so many lack one that labels seem still to be arriving


class WhyNoLabels(NamedTuple):
    """The reason why a check has no labels. It is a part of `NoLabels`, and no observation by itself."""

    cause: Literal["no_table", "no_column", "no_match", "no_values"]
    column: str = ""
    missing: int = 0  # how many of the rows that were read lack a value in the column
    read: int = 0


class DriftNeedsLabels(NamedTuple):
    """The baseline's bands hold only labelled rows, and those do not stand for all of its rows."""

    is_reweighted: bool
    labelled_share: float


class NoLabels(NamedTuple):
    """A check has no labels, so it can judge drift at most."""

    why: WhyNoLabels
    obstacle: DriftNeedsLabels | None  # why even drift cannot be judged, if it cannot


# Of a selection.


class PooledCutoffStandsIn(NamedTuple):
    """The baseline lacks some segments, so their rows are selected by its pooled cut-off."""

    segments: SomeSegments


class PooledCutoffApplied(NamedTuple):
    """The baseline has segments and the selection has none, so all rows are selected by the pooled cut-off."""


class NoneSelected(NamedTuple):
    """The selection is empty."""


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
    | OtherArms
    | Clustered
    | UnreadableIds
    | PlaceholderId
    | FewClusters
    | ClusterLost
    | TooManyForClusters
    | ArmsDifferBySegment
    | NoPrediction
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
