"""The intervals of gain and lift, against each row's influence worked out one by one."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import assert_columns
from tests.properties.cases import SEEDS
from tests.properties.test_other_outcomes import groups_of, random_case
from tests.reference import definitions as reference
from tests.reference.definitions import positives, size, total

DEPTHS = ["1/20", "3/10", "19/20"]


def rate_at_cut(rows, depth, cut):
    """Over a window around the cut, unless a tie is so wide that it would hold the cut in another sample too."""
    tied = [row for row in rows if row.score == cut.score]
    noise = math.sqrt(depth * (1 - depth) * sum(row.squared * row.exposure**2 for row in rows))
    if total(tied, size) > 2 * noise:
        return total(tied, positives) / total(tied, size), True
    reach = min(depth / 2, (1 - depth) / 2, Fraction(1, 20))
    start, end = (reference.cut_at_depth(rows, str(depth + way * reach), False) for way in (-1, 1))
    found, window = (total(rows, value, end) - total(rows, value, start) for value in (positives, size))
    return found / window, False


def influences(rows, cut, rate):
    """The gain, its depth, and what each row adds to the gain per unit of its weight."""
    gain, depth = (total(rows, value, cut) / total(rows, value) for value in (positives, size))
    moves = (row.positive * (cut.of(row) - gain) - rate * row.exposure * (cut.of(row) - depth) for row in rows)
    return gain, depth, [move / total(rows, positives) for move in moves]


def agresti_coull(rows, gain, variance):
    if any(row.positive < 0 for row in rows):
        return gain - Z * math.sqrt(variance), gain + Z * math.sqrt(variance)
    events = total(rows, positives) ** 2 / sum(row.squared * row.positive**2 for row in rows)
    if gain * (1 - gain) * events < Z**2:
        smoothed = (gain * events + 2) / (events + 4)
        trials = min(events, smoothed * (1 - smoothed) / variance) if variance else events
    else:
        trials = gain * (1 - gain) / variance
    centre = (gain * trials + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(centre * (1 - centre) / (trials + Z**2))
    return max(centre - margin, 0), min(centre + margin, 1)


def variance_of(rows, moves):
    """That of a target allows for its tail."""
    is_target = any(row.positive not in (0, 1) for row in rows)
    return reference.variance(rows, moves) * (reference.tail_allowance(rows) if is_target else 1)


def bounds(rows, cut, rate_for_gain, rate_for_lift):
    line = {}
    for name, rate in (("cum_gain", rate_for_gain), ("cum_lift", rate_for_lift)):
        gain, depth, moves = influences(rows, cut, rate)
        ends = agresti_coull(rows, gain, variance_of(rows, moves))
        scale = depth if name == "cum_lift" else 1
        line |= {f"{name}_low": ends[0] / scale, f"{name}_high": ends[1] / scale}
    return line


def fixed_bounds(rows, cut):
    """A fixed score's depth varies instead of its cut-off. Gain ignores that, and lift divides by it."""
    return bounds(rows, cut, 0, total(rows, positives, cut) / total(rows, size, cut))


def case_of(seed):
    frame, options = random_case(seed, "exposure")
    frame = pl.concat([frame, random_case(seed + 1)[0]]).with_columns(net=pl.col("paid") - 0.25)
    options = {name: value for name, value in options.items() if name in ("weight", "count", "exposure", "at")}
    outcome = ["label", "label", "paid", "net"][seed % 4]
    return frame, options, outcome, options | {"label" if outcome == "label" else "target": outcome}


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_the_intervals_at_depths(seed):
    frame, options, outcome, keywords = case_of(seed)
    (rows, _, _), *_ = groups_of(frame, options, "a", outcome)
    for ties in ("split", "keep"):
        lines = []
        for depth in DEPTHS:
            cut = reference.cut_at_depth(rows, depth, ties == "keep")
            rate, is_held = rate_at_cut(rows, Fraction(depth), cut)
            lines.append(fixed_bounds(rows, cut) if is_held and ties == "keep" else bounds(rows, cut, rate, rate))
        result = fastlift.run(frame, score="a", depths=DEPTHS, ties=ties, **keywords)
        is_short_of_all = (result.gains["depth"] < 1).to_list()
        lines = [line for line, is_short in zip(lines, is_short_of_all, strict=False) if is_short]
        assert_columns(result.gains.filter(is_short_of_all), lines)
        assert result.summary["lift_at_low"][0] == pytest.approx(result.gains["cum_lift_low"][1])
        assert result.gains.select("cum_gain_low", "cum_lift_high").row(-1) == pytest.approx((1, 1))


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_the_intervals_at_cutoffs(seed):
    frame, options, outcome, keywords = case_of(seed + seed // 10 % 2)
    (rows, _, _), *_ = groups_of(frame, options, "a", outcome)
    lines = [fixed_bounds(rows, reference.Cut(cutoff, Fraction(1))) for cutoff in (0.7, 0.3)]
    assert_columns(fastlift.run(frame, score="a", cutoffs=[0.7, 0.3], **keywords).gains.head(2), lines)


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_the_paired_interval_of_lift(seed):
    frame, options, outcome, keywords = case_of(seed)
    lifts, moves = [], []
    for score in "ab":
        (rows, _, cut), *_ = groups_of(frame, options, score, outcome)
        gain, depth, of_gain = influences(rows, cut, rate_at_cut(rows, Fraction(options["at"]), cut)[0])
        lifts.append(gain / depth)
        moves.append([move / depth for move in of_gain])
    margin = Z * math.sqrt(variance_of(rows, [b - a for a, b in zip(*moves, strict=True)]))
    difference = lifts[1] - lifts[0]
    line = {"lift_diff": difference, "lift_diff_low": difference - margin, "lift_diff_high": difference + margin}
    assert_columns(fastlift.run(frame, score=["a", "b"], **keywords).comparisons, [line])


def test_the_paired_interval_of_cuts_at_different_depths():
    frame = pl.concat([random_case(seed)[0] for seed in range(4)]).with_columns(pl.col("a", "b") > 0.45)
    lifts, moves = [], []
    for score in "ab":
        (rows, _, cut), *_ = groups_of(frame, {"ties": "keep"}, score)
        gain, depth, of_gain = influences(rows, cut, total(rows, positives, cut) / total(rows, size, cut))
        lifts.append(gain / depth)
        moves.append([move / depth for move in of_gain])
    margin = Z * math.sqrt(reference.variance(rows, [b - a for a, b in zip(*moves, strict=True)]))
    line = {"lift_diff": lifts[1] - lifts[0], "lift_diff_high": lifts[1] - lifts[0] + margin}
    assert_columns(fastlift.run(frame, score=["a", "b"], label="label", ties="keep", at="30%").comparisons, [line])


def test_under_a_set_base_rate_only_the_spread_within_each_class_counts():
    frame, _, _, _ = case_of(0)
    (rows, _, _), *_ = groups_of(frame, {}, "a")
    factor = 9 * total(rows, positives) / total(rows, reference.negatives)
    for row in rows:
        row.weight *= 1 if row.positive else factor
    cut = reference.Cut(0.5, Fraction(1))
    gain, depth, _ = influences(rows, cut, 0)
    rate = total(rows, positives, cut) / total(rows, size, cut)
    lost = total(rows, reference.negatives, cut) / total(rows, reference.negatives)
    moves = [(row.positive - rate) * (cut.of(row) - (gain if row.positive else lost)) for row in rows]
    ends = agresti_coull(rows, gain, reference.variance(rows, moves) / total(rows, positives) ** 2)
    gains = fastlift.run(frame, score="a", label="label", base_rate=0.1, cutoffs=0.5).gains
    assert_columns(gains.head(1), [{"cum_lift_low": ends[0] / depth, "cum_lift_high": ends[1] / depth}])


def test_a_gain_may_pass_1_only_where_the_target_is_negative():
    assert fastlift.run(score=[2, 1], target=[3, -1], bins=2).gains["cum_gain"].to_list() == [1.5, 1]


@pytest.mark.parametrize("outcome", ["label", "target"])
def test_a_segment_without_exposure_has_no_interval(outcome):
    columns = {"score": [4, 3, 2, 1], outcome: [1, 0, 1, 0], "exposure": [1, 1, 0, 0], "by": list("aabb")}
    gains = fastlift.run(**columns, bins=1).gains
    assert gains.select("cum_gain_low", "cum_gain_high").row(-1) == (None, None)


def test_two_models_in_the_same_order_differ_by_exactly_nothing():
    generator = np.random.default_rng(0)
    score, weight = generator.random((2, 3000))
    columns = {"label": generator.random(3000) < score, "weight": weight, "by": generator.integers(0, 30, 3000)}
    comparisons = fastlift.run(score={"a": score, "b": 2 * score}, **columns).comparisons
    assert (comparisons["lift_diff_high"] == comparisons["lift_diff_low"]).all()


def test_values_that_cancel_but_for_rounding_have_no_gain():
    score = [4, 3, 2, 1]
    values = [0.1, 0.2, -0.3, 0]
    of_target = fastlift.run(score=score, target=values, bins=4)
    of_amount = fastlift.run(score=score, label=[1, 1, 1, 0], amount=values, bins=4)
    assert of_target.gains["cum_gain"].null_count() == of_amount.gains["cum_amount_gain"].null_count() == 4
    assert "e+" not in repr(of_target)
