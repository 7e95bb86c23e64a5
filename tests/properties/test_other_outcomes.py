"""Calibration, paired tests, targets, classes and campaigns, against the reference. With weights, ties and segments."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import polars as pl
import pytest

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import assert_columns, assert_same
from tests.properties.cases import SEEDS, tiny_limits
from tests.reference import definitions as reference

BINS, AT = 4, "3/10"
CUTS = [f"{end}/{BINS}" for end in range(1, BINS + 1)]


def random_case(seed, *allowed):
    r = random.Random(seed)
    count, digits = r.choice([12, 30, 60]), r.choice([1, 1, 2, 12])
    columns = {name: [round(0.05 + 0.9 * r.random(), digits) for _ in range(count)] for name in "abc"}
    columns["label"] = [0, 1, 0, 1, *(int(r.random() < chance) for chance in columns["a"][4:])]
    columns["paid"] = [label * r.choice([0.5, 3.0, 40.0]) for label in columns["label"]]
    columns["arm"] = [0, 0, 1, 1, *r.choices([0, 1], k=count - 4)]
    columns |= {"g": r.choices("xyz", [5, 4, 1], k=count), "w": r.choices([0.25, 1.0, 7.5], k=count)}
    columns |= {"n": r.choices([1, 2, 5], k=count), "e": r.choices([0.125, 0.5, 1.0], k=count)}
    options = {"weight": "w", "count": "n", "ties": "keep", "rank": "overall", **dict.fromkeys(allowed, "e")}
    options = {name: value for name, value in options.items() if r.random() < 0.3}
    return pl.DataFrame(columns), options | {"by": "g", "bins": BINS, "at": AT}


def groups_of(frame, options, score, outcome="label"):
    def factor(line, option):
        return Fraction(line[options[option]]) if option in options else Fraction(1)

    rows = [
        reference.Row(
            line[score],
            Fraction(line[outcome]),
            line["g"],
            factor(line, "weight") * factor(line, "count"),
            factor(line, "exposure"),
            count=factor(line, "count"),
            treated=bool(line["arm"]),
        )
        for line in frame.to_dicts()
    ]
    groups = [rows, *([row for row in rows if row.segment == name] for name in sorted(set(frame["g"])))]
    for own in groups:
        ranked, keeps = rows if "rank" in options else own, "ties" in options
        yield own, reference.cuts_of(ranked, CUTS, None, keeps), reference.cut_at_depth(ranked, AT, keeps)


def run_both_ways(frame, set_limits, seed, **options):
    options |= {} if options.keys() & {"label", "target"} else {"label": "label"}  # a guess can be refused
    plain = fastlift.run(frame, **options)
    set_limits(**tiny_limits(seed))
    in_cells = fastlift.run(frame.sample(fraction=1, shuffle=True, seed=seed), **options)
    assert_same(in_cells, plain)
    assert in_cells.notes == plain.notes
    return plain


def interval(name, value, variance, limits=(-1e9, 1e9)):
    ends = (None if None in (value, variance) else value + sign * Z * float(variance) ** 0.5 for sign in (-1, 1))
    low, high = (end if end is None else min(max(end, limits[0]), limits[1]) for end in ends)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def area_columns(name, rows, area):
    value, influences = area(rows)
    return interval(name, value, influences and with_tail(name, rows, reference.variance(rows, influences)))


def with_tail(name, rows, variance):
    """The Gini of a target allows for large values that the sample lacks."""
    is_target = name == "lorenz_gini" and any(row.positive not in (0, 1) for row in rows)
    return variance * reference.tail_allowance(rows) if is_target else variance


def paired_columns(name, against, model, area):
    (first, theirs), (second, ours) = area(against), area(model)
    if first is None:
        return interval(f"{name}_diff", None, None)
    variance = reference.variance(model, [b - a for a, b in zip(theirs, ours, strict=True)])
    return interval(f"{name}_diff", second - first, with_tail(name, model, variance))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_every_pair_of_models(seed, set_limits):
    frame, options = random_case(seed, "exposure")
    result = run_both_ways(frame, set_limits, seed, score=list("abc"), auc=True, **options)
    lines = []
    for model, against in ("ba", "ca", "cb"):
        for (ours, _, cut), (theirs, _, other) in zip(
            *(groups_of(frame, options, own) for own in (model, against)), strict=True
        ):
            shares = [(row, cut.of(row), other.of(twin)) for row, twin in zip(ours, theirs, strict=True)]
            line = interval("auc_diff", None, None)
            if len({row.positive for row in ours}) == 2:
                gaps = [b - a for a, b in zip(*map(reference.placements, (theirs, ours)), strict=True)]
                line = interval("auc_diff", *reference.delong(ours, gaps))
            for name, value in (("rows", reference.weight), ("positives", reference.positives)):
                line[f"{name}_both"] = sum(value(row) * a * b for row, a, b in shares)
                line[f"{name}_only_model"] = sum(value(row) * a * (1 - b) for row, a, b in shares)
                line[f"{name}_only_against"] = sum(value(row) * (1 - a) * b for row, a, b in shares)
            lines.append(
                line | (paired_columns("lorenz_gini", theirs, ours, reference.lorenz) if "exposure" in options else {})
            )
    assert_columns(result.comparisons, lines)
    assert result.comparisons.select("model", "against").unique(maintain_order=True).rows() == list(
        map(tuple, ("ba", "ca", "cb"))
    )


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_calibration(seed, set_limits):
    frame, options = random_case(seed, "exposure")
    result = run_both_ways(frame, set_limits, seed, score="a", calibration=True, **options)
    gains, summary = [], []
    for rows, cuts, _ in groups_of(frame, options, "a"):
        sums = [reference.total(rows, reference.expected, cut) for cut in (reference.NOBODY, *cuts)]
        gains += [{"expected": end - start} for start, end in pairwise(sums)]
        line = {"expected": sums[-1], "actual_to_expected": reference.total(rows, reference.positives) / sums[-1]}
        unweighted = dict.fromkeys(["spiegelhalter_z", "hosmer_lemeshow", "jeffreys_p"] * ("weight" in options))
        summary.append(line | reference.calibration(rows, cuts) | unweighted)
    assert_columns(result.gains, gains)
    assert_columns(result.summary, summary)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_numeric_target(seed, set_limits):
    frame, options = random_case(seed, "exposure")
    options |= {"cost": 2, "value": 1}
    result = run_both_ways(
        frame, set_limits, seed, score=["a", "b"], target="paid", auc=True, double_lift=True, **options
    )

    def profit(row):
        return row.weight * (row.positive - 2)

    gains, summary = [], []
    for rows, cuts, _ in groups_of(frame, options, "a", "paid"):
        for line in reference.gains_table(rows, cuts, profit):
            names = ("depth", "rate", "bin_lift", "cum_gain", "cum_lift", "cum_profit", "rest_rate")
            gains.append(
                {"total": line["positives"], "cum_total": line["cum_positives"], **{name: line[name] for name in names}}
            )
        line = area_columns("lorenz_gini", rows, reference.lorenz)
        best = reference.lorenz([replace(row, score=row.positive / row.exposure) for row in rows])[0]
        summary.append(
            line
            | {
                "gini": reference.divide(line["lorenz_gini"], best),
                "best_profit": reference.best_threshold(rows, profit)[0],
            }
        )
    assert_columns(result.gains.filter(model="a"), gains)
    assert_columns(result.summary.filter(model="a"), summary)
    both = zip(*(groups_of(frame, options, score, "paid") for score in "ab"), strict=True)
    assert_columns(result.comparisons, [paired_columns("lorenz_gini", a[0], b[0], reference.lorenz) for a, b in both])

    by_ratio = groups_of(frame.with_columns(ratio=pl.col("b") / pl.col("a")), options, "ratio", "paid")
    lines = [line for rows, cuts, _ in by_ratio for line in reference.gains_table(rows, cuts, profit)]
    assert_columns(
        result.double_lift, [{"rate": own["rate"], "rows": own["rows"], "ratio_min": own["score_min"]} for own in lines]
    )


@pytest.mark.parametrize("seed", SEEDS[::8])
def test_a_target_of_zeros_and_ones_gives_the_labels_gains(seed):
    frame, options = random_case(seed)
    options.pop("weight", None)  # a target's intervals allow for uneven weights as they do for a heavy tail
    as_label, as_target = (
        fastlift.run(frame, score="a", auc=True, **options, **{kind: "label"}) for kind in ("label", "target")
    )
    shared = ["depth", "rate", "cum_gain", "cum_gain_low", "cum_lift", "cum_lift_high"]
    assert_columns(as_target.gains, as_label.gains.select(shared).to_dicts())
    assert_columns(as_target.summary, as_label.summary.select("gini").to_dicts())


@pytest.mark.parametrize("seed", SEEDS[::8])
def test_each_class_is_a_binary_run(seed, set_limits):
    frame, options = random_case(seed, "exposure")
    frame = frame.with_columns(
        kind=pl.Series(list("abc")).gather(frame["label"] + frame["arm"]), twin=pl.concat_list("c", "b", "a")
    )
    singles = {
        name: fastlift.run(frame, score=[name, other], label="kind", positive=name, auc=True, **options)
        for name, other in ("ac", "ca")
    }
    frame = frame.with_columns(pl.col("twin").list.gather([2, 0]))
    result = run_both_ways(
        frame, set_limits, seed, score=["{class}", "twin"], label="kind", classes="c,a", auc=True, **options
    )
    for name, single in singles.items():
        for table in ("gains", "summary", "comparisons"):
            ours = getattr(result, table).filter(pl.col("class") == name)
            assert_columns(ours, getattr(single, table).select(pl.selectors.numeric()).to_dicts())


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_campaign(seed, set_limits):
    frame, options = random_case(seed)
    outcome = {"target": "paid"} if seed % 8 else {"label": "label"}
    (name,) = outcome.values()
    result = run_both_ways(
        frame, set_limits, seed, score=["a", "b"], treatment="arm", auc=True, cost=1, value=3, **outcome, **options
    )
    gains, summary = [], []
    for rows, cuts, at in groups_of(frame, options, "a", name):
        profits = [0]
        for start, end in zip([reference.NOBODY, *cuts], cuts, strict=False):
            uplift, selected = reference.arms(rows, end.of)["uplift"], reference.total(rows, reference.weight, end)
            extra = None if uplift is None else uplift * selected
            profits += [] if extra is None else [3 * extra - selected]
            own = reference.arms(rows, lambda row, start=start, end=end: end.of(row) - start.of(row))
            gains.append(own | {"cum_uplift": uplift, "cum_incremental": extra})
        line = {"uplift_at": reference.arms(rows, at.of)["uplift"], "best_profit": max(profits)}
        summary.append(reference.arms(rows, lambda row: 1) | line | area_columns("qini", rows, reference.qini))
    both = zip(*(groups_of(frame, options, score, name) for score in "ab"), strict=True)
    pairs = [paired_columns("qini", a[0], b[0], reference.qini) for a, b in both]
    # The arms are drawn per line, so with counts a few groups do not look randomized.
    for group in (result.summary.filter(model="a")["status"] == "not_randomized").arg_true():
        for line in (summary[group], pairs[group], *gains[group * result.bins : (group + 1) * result.bins]):
            line.update({name: None for name in line if not name.startswith(("rows_", "rate_"))})
    assert_columns(result.gains.filter(model="a"), gains)
    assert_columns(result.summary.filter(model="a"), summary)
    assert_columns(result.comparisons, pairs)
