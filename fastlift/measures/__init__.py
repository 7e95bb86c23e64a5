"""The columns of the tables. A measure says what the scan must sum, and gives Polars formulas over those sums.

Read `sums.py` first, for the frame that the formulas see, and then `amount.py` or `gains.py`.
"""

from fastlift.factors import Factor
from fastlift.measures.amount import Amount
from fastlift.measures.auc import Auc
from fastlift.measures.bins import Bins
from fastlift.measures.calibration import Calibration
from fastlift.measures.campaign_profit import CampaignProfit
from fastlift.measures.double_lift import DoubleLift
from fastlift.measures.drift import Drift
from fastlift.measures.earnings import EarnedProfit
from fastlift.measures.gains import Gains
from fastlift.measures.ks import Ks
from fastlift.measures.lorenz import Lorenz
from fastlift.measures.measure import Measure
from fastlift.measures.predicted_total import PredictedTotal
from fastlift.measures.probabilities import Probabilities
from fastlift.measures.qini import Qini
from fastlift.measures.status import CampaignStatus, Status
from fastlift.measures.strategy import RowsAtCut, Strategy
from fastlift.measures.uplift import Uplift
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.rows.plan import ModelKind

# In the order of their columns.
MEASURES: tuple[type[Measure], ...] = (
    Bins,
    Gains,
    PredictedTotal,
    Uplift,
    Ks,
    Status,
    CampaignStatus,
    Amount,
    Auc,
    Lorenz,
    Qini,
    EarnedProfit,
    CampaignProfit,
    Drift,
    RowsAtCut,
    Strategy,
    Calibration,
    Probabilities,
    DoubleLift,
)


def measures_for(options: Options, kind: ModelKind) -> list[Measure]:
    """The measures that a run applies to one kind of model."""
    return [measure(options) for measure in _applying(options) if kind in measure.kinds]


def inputs_for(options: Options) -> list[Factor]:
    """The columns that a run's measures read."""
    return [factor for measure in _applying(options) for factor in measure.inputs]


def _applying(options: Options) -> list[type[Measure]]:
    suitable = {None, *outcome_of(options).measures}
    return [measure for measure in MEASURES if measure.listed_as in suitable and measure.applies(options)]
