"""The shapes of data that the audit covers, and how to draw rows of each from a world whose truth is known."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr, ndtri

SEGMENTS = 4
CLASS_SHARES = (0.5, 0.3, 0.14, 0.06)
_GRADES = 6
_PERSISTENCE = 0.9  # the share of a repeated customer's variance that is the same in all of their rows


@dataclass(frozen=True)
class Design:
    """How the rows were collected. It is the same whatever is true of the model."""

    name: str
    outcome: str = "label"  # or "target", "classes" or "campaign"
    rows: int = 8000
    rate: float = 0.1  # of the positives, or of the targets that are not 0
    strength: float = 1.2  # of a good model
    spread: float = 0.0  # of the logarithm of a target
    has_grades: bool = False  # the score takes only a few values
    is_counted: bool = False  # equal rows are added up
    has_weights: bool = False
    negative_weight: float = 1  # one negative in so many was kept
    has_exposure: bool = False  # the first segment has a twelfth as much per row
    repeats: int = 1  # rows per customer
    is_by_snapshot: bool = False  # each customer is in every segment
    models: int = 1  # at the least
    control_shares: tuple[float, ...] = (0.5,) * SEGMENTS
    propensity_slope: float = 0.0  # of the log odds of treatment, on the score. With any, a propensity is given

    @property
    def has_propensity(self):
        return self.propensity_slope > 0

    @property
    def options(self):
        """The keywords with which a user would run such rows. A cluster is left to be found."""
        options = {"by": "segment", "label": "y"}
        if self.spread:
            options = {"by": "segment", "target": "y"}
        if self.outcome == "classes":
            options["classes"] = [str(number) for number in range(len(CLASS_SHARES))]
        if self.outcome == "campaign":
            options["treatment"] = "treated"
        if self.has_weights or self.negative_weight > 1:
            options["weight"] = "weight"
        if self.has_exposure:
            options["exposure"] = "exposure"
        if self.is_counted:
            options["count"] = "count"
        if self.has_propensity:
            options["propensity"] = "propensity"
        return options

    def scores(self, models=1):
        """The `score` keyword for so many models, or for as many as the design always has."""
        names = [f"m{number}" for number in range(max(models, self.models))]
        return [f"{name}_{{class}}" for name in names] if self.outcome == "classes" else names


@dataclass(frozen=True)
class World:
    """What is true. The default is a good, calibrated model, and rivals and segments that are all alike."""

    skill: float = 1.0  # as a share of the design's strength
    rival_skill: float = 1.0  # of every model but the first, as a share of the first's
    weak_segment: float = 1.0  # the skill in segment 1, as a share of that elsewhere
    weak_class: float = 1.0  # likewise for class 1
    busy_segment: float = 1.0  # the rate in segment 2, as a multiple of that elsewhere
    rate: float = 1.0  # as a multiple of the design's
    prediction: float = 1.0  # the scores are this multiple of the true rates
    effect: float = 0.0  # of treatment, as a share of the rate. With any skill, it is larger for the high scores


_UNEVEN = (0.1, 0.5, 0.3, 0.7)
DESIGNS = (
    Design("plain rows"),
    Design("heavy ties", has_grades=True),
    Design("counts", has_grades=True, is_counted=True),
    Design("wide weights", rows=16_000, has_weights=True),
    Design("undersampling", rate=0.002, strength=2.0, negative_weight=100),
    Design("unequal exposure", rows=20_000, rate=0.15, has_exposure=True),
    Design("repeated customers", rows=28_000, rate=0.25, repeats=12),
    Design("monthly snapshots", rows=16_000, rate=0.2, repeats=SEGMENTS, is_by_snapshot=True),
    Design("several models", models=4),
    Design("several classes", outcome="classes", rows=6000),
    Design("skewed target", outcome="target", rate=1, strength=0.7, spread=1.5, rows=12_000),
    Design("mostly-zero target", outcome="target", rate=0.05, strength=0.7, spread=1.0, rows=28_000),
    Design("precise target", outcome="target", rate=1, strength=0.7, spread=0.1, rows=2000),
    Design("repeated target", outcome="target", rate=1, strength=0.7, spread=0.7, rows=16_000, repeats=8),
    Design("campaign", outcome="campaign", rows=16_000),
    Design("campaign, heavy ties", outcome="campaign", rows=16_000, has_grades=True),
    Design("campaign, wide weights", outcome="campaign", rows=28_000, has_weights=True),
    Design("campaign, repeated", outcome="campaign", rows=28_000, rate=0.2, repeats=4),
    Design("small control", outcome="campaign", rows=28_000, control_shares=(0.1,) * SEGMENTS),
    Design(
        "small control, spend", outcome="campaign", rows=28_000, rate=0.02, spread=1.0, control_shares=(0.1,) * SEGMENTS
    ),
    Design("uneven control", outcome="campaign", rows=16_000, control_shares=_UNEVEN),
    Design("propensity", outcome="campaign", rows=28_000, control_shares=_UNEVEN, propensity_slope=0.3),
    Design("extreme propensity", outcome="campaign", rows=28_000, propensity_slope=1.5),
)


def draw(random, design, world=World(), models=1, rows=None):
    """Draw rows with the columns that `design.options` names, and the scores `m0`, `m1` and so on."""
    sample = _Sample(random, replace(design, rows=rows or design.rows), world, max(models, design.models))
    columns = {"label": sample.label, "target": sample.target, "classes": sample.classes, "campaign": sample.campaign}
    frame = pl.DataFrame(sample.shared_columns() | columns[design.outcome]())
    return frame.group_by(frame.columns).len("count").sort(frame.columns) if design.is_counted else frame


class _Sample:
    """One draw. Every array has a value per row."""

    def __init__(self, random, design, world, models):
        self.random = random
        self.design = design
        self.world = world
        self.models = models
        customers = design.rows // design.repeats
        self.customer = np.repeat(np.arange(customers), design.repeats)
        self.segment = self.customer % SEGMENTS
        if design.is_by_snapshot:
            self.segment = np.arange(len(self.customer)) % SEGMENTS
        self.rate = design.rate * world.rate * np.where(self.segment == 2, world.busy_segment, 1)
        self.exposure = 1.0
        if design.has_exposure:
            self.exposure = random.uniform(0.5, 1, len(self.segment)) / np.where(self.segment == 0, 12, 1)

    def shared_columns(self):
        columns = {"segment": self.segment}
        if self.design.repeats > 1:  # other ids in each draw, so that the folds differ too
            columns["customer_id"] = self.customer + self.random.integers(10**12)
        if self.design.has_weights:
            columns["weight"] = np.exp(self.normal())
        if self.design.has_exposure:
            columns["exposure"] = self.exposure
        return columns

    def label(self):
        """A positive's signal is higher by the model's strength, so the ROC curve is the same at any rate."""
        design = self.design
        is_positive = self.uniform() < self.rate / (self.rate + (1 - self.rate) / design.negative_weight)
        columns = {"y": is_positive & (self.uniform() < self.exposure)}  # it must happen while the row is exposed
        if design.negative_weight > 1:
            columns["weight"] = np.where(is_positive, 1.0, design.negative_weight)
        for model in range(self.models):
            log_ratio = self._log_likelihood_ratio(self.normal() + self.strength(model) * is_positive)
            columns[f"m{model}"] = self.world.prediction * expit(logit(design.rate) + log_ratio)
        return columns

    def classes(self):
        drawn = np.searchsorted(np.cumsum(CLASS_SHARES), self.uniform())
        columns = {"y": drawn}
        for model in range(self.models):
            for number, share in enumerate(CLASS_SHARES):
                strength = self.strength(model) * (self.world.weak_class if number == 1 else 1)
                log_ratio = self._log_likelihood_ratio(self.normal() + strength * (drawn == number))
                columns[f"m{model}_{number}"] = self.world.prediction * expit(logit(share) + log_ratio)
        return columns

    def target(self):
        """Each model sees one of the factors that the mean is a product of."""
        signals = [self.normal() for _ in range(self.models)]
        factors = [_lognormal(signal, self.strength(model)) for model, signal in enumerate(signals)]
        mean = self.rate * np.prod(factors, axis=0)
        columns = {"y": self._amounts(mean / self.design.rate, self.design.rate)}
        for model, signal in enumerate(signals):
            predicted = self.design.rate * _lognormal(signal, self.design.strength)
            columns[f"m{model}"] = self.world.prediction * predicted
        return columns

    def campaign(self):
        """`effect` is what treating the row would add. The rate, and so the noise, rises with the scores too."""
        design = self.design
        signals = [self._graded(self.normal()) for _ in range(self.models)]
        propensity = 1 - np.array(design.control_shares)[self.segment]
        if design.has_propensity:
            propensity = expit(logit(propensity) + design.propensity_slope * signals[0])
        is_treated = self.per_customer(self.random.random) < propensity

        rate = self.rate * (0.5 + ndtr(sum(signals) / np.sqrt(self.models)))
        if len(set(design.control_shares)) > 1:  # the segments that were treated more also buy more anyway
            rate = rate * (1.4 - np.array(design.control_shares)[self.segment])
        leaning = sum(
            self.strength(model) / design.strength * (2 * ndtr(each) - 1) for model, each in enumerate(signals)
        )
        effect = np.maximum(self.world.effect * design.rate * (1 + leaning), 0)
        chance = rate + effect * is_treated
        columns = {"y": self._amounts(1, chance) if design.spread else self.uniform() < chance}
        columns |= {"treated": is_treated, "propensity": propensity, "effect": effect}
        return columns | {f"m{model}": signal for model, signal in enumerate(signals)}

    def strength(self, model):
        skill = self.world.skill * (self.world.rival_skill if model else 1)
        return self.design.strength * skill * np.where(self.segment == 1, self.world.weak_segment, 1)

    def per_customer(self, draw_values):
        return draw_values(self.customer[-1] + 1)[self.customer]

    def normal(self):
        """A standard normal value per row, most of which a repeated customer keeps from row to row."""
        fresh = self.random.standard_normal(len(self.customer))
        if self.design.repeats == 1:
            return fresh
        kept = self.per_customer(self.random.standard_normal)
        return np.sqrt(_PERSISTENCE) * kept + np.sqrt(1 - _PERSISTENCE) * fresh

    def uniform(self):
        return ndtr(self.normal())

    def _amounts(self, mean, chance):
        return mean * (self.uniform() < chance) * _lognormal(self.normal(), self.design.spread)

    def _log_likelihood_ratio(self, signal):
        """Of a positive against a negative, as a model that has the design's full strength would work it out."""
        strength = self.design.strength
        if not self.design.has_grades:
            return strength * signal - strength**2 / 2
        bounds = ndtri(np.linspace(0, 1, _GRADES + 1)) + strength / 2
        of_grade = np.log(np.diff(ndtr(bounds - strength)) / np.diff(ndtr(bounds)))
        return of_grade[np.searchsorted(bounds, signal) - 1]

    def _graded(self, signal):
        return np.round(signal * 1.5) / 1.5 if self.design.has_grades else signal


def _lognormal(normal, spread):
    """It has a mean of 1."""
    return np.exp(spread * normal - spread**2 / 2)
