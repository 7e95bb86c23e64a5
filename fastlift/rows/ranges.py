"""Refuse a score or a factor whose values lie outside what the run can use."""

import math
from typing import NamedTuple

from fastlift.errors import FastliftError
from fastlift.rows.plan import RowPlan
from fastlift.text import exact, quoted

_EXACT_INTEGER_LIMIT = 2**53  # from here up, a float no longer holds every integer


class _Rule(NamedTuple):
    """What an error says of a rule that a column breaks."""

    requirement: str
    remedy: str = "Correct those rows, or leave them out with --where"


def check_range(plan: RowPlan, role: str, lowest: float, highest: float) -> None:
    """Refuse one of the plan's numbers, given its extremes in a batch, if either breaks a rule.

    A batch without any value has inf as its `lowest` and -inf as its `highest`.
    """
    if lowest > highest:
        return
    rule_broken_by = _broken_factor_rule if role in plan.factors else _broken_score_rule
    for extreme in (lowest, highest):
        if rule := rule_broken_by(plan, role, extreme):
            name = quoted(plan.numbers[role].name)
            raise FastliftError(f"{name} holds {exact(extreme)}, but {rule.requirement}. {rule.remedy}")


def _broken_factor_rule(plan: RowPlan, role: str, factor: float) -> _Rule | None:
    flag = plan.numbers[role].flag
    if plan.factors[role].is_chance:
        if not 0 < factor < 1:
            return _Rule(f"{flag} needs chances above 0 and below 1")
    elif plan.factors[role].allows_negative:
        if math.isinf(factor):
            return _Rule(f"{flag} needs finite values")
    elif factor < 0 or math.isinf(factor):
        return _Rule(f"{flag} needs finite values of 0 or more")
    return None


def _broken_score_rule(plan: RowPlan, role: str, score: float) -> _Rule | None:
    options = plan.options
    # Of several models, one may be no probability. That is settled after the scan, as it is in a check.
    is_only_model = plan.user_model_count == 1 and not plan.is_proven
    is_probability = options.calibration and plan.outcome.response.is_yes_or_no and is_only_model
    is_divisor = options.double_lift and role == plan.score_names[0]
    is_prediction = (options.calibration and is_only_model) or options.double_lift

    if plan.numbers[role].dtype.is_integer() and abs(score) >= _EXACT_INTEGER_LIMIT:
        return _Rule(
            "integers beyond 2^53 cannot all be told apart as scores", "Subtract a constant, or rank them first"
        )
    if is_probability and (score < 0 or score > 1):
        return _Rule("--calibration needs probabilities, from 0 to 1", "Give --score the predicted probability")
    if is_divisor and (math.isinf(score) or score <= 0):
        return _Rule("--double-lift divides by it, so it must be finite and above 0")
    if is_prediction and math.isinf(score):
        return _Rule("a prediction must be finite")
    return None
