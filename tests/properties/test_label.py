"""Random rows with a label and random options, against the reference and against themselves."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import fastlift
from tests.helpers import assert_columns, assert_same
from tests.properties.cases import SEEDS, random_case, tiny_limits
from tests.reference import definitions as reference

ON_REQUEST = {
    "exposure": ["exposure", "cum_exposure"],
    "amount": ["cum_amount", "cum_amount_gain"],
    "cost": ["cum_profit", "best_profit", "best_profit_depth", "best_profit_score", "best_profit_rows"],
    "auc": ["auc", "average_precision"],
}


def reference_groups(frame, options, spec):
    name, sign = spec.removesuffix(":low"), -1 if spec.endswith(":low") else 1
    used = [spec.removesuffix(":low") for spec in options["score"]]

    def factor(line, option, default):
        return Fraction(line[options[option]]) if option in options else Fraction(default)

    lines = [line for line in frame.to_dicts() if factor(line, "weight", 1)]
    rows = [
        reference.Row(
            sign * line[name],
            bool(line["label"]),
            line["g"],
            factor(line, "weight", 1) * factor(line, "count", 1),
            factor(line, "exposure", 1),
            factor(line, "amount", 0),
        )
        for line in lines
        if all(line[score] is not None for score in used)
    ]
    if "base_rate" in options:
        wanted_size = reference.total(rows, reference.positives) / Fraction(options["base_rate"])
        sizes = [sum(row.size for row in rows if row.positive == side) for side in (False, True)]
        for row in rows:
            row.weight *= 1 if row.positive else (wanted_size - sizes[1]) / sizes[0]
    segments = sorted({line["g"] for line in lines}, key=lambda key: (key is None, key)) if options["by"] else []
    return [rows, *([row for row in rows if row.segment == segment] for segment in segments)]


def reference_tables(frame, options):
    def profit(row):
        worth = row.amount if options.get("value") is None else options["value"]
        return row.weight * (worth * row.positive - options.get("cost", 0))

    bins, keep = options.get("bins", 10), options.get("ties") == "keep"
    depths = [*options["depths"], "1"] if "depths" in options else [f"{end}/{bins}" for end in range(1, bins + 1)]
    gains, summary = [], []
    for spec in options["score"]:
        is_low, is_float32 = spec.endswith(":low"), frame[spec.removesuffix(":low")].dtype == pl.Float32
        cutoffs = [
            (-1 if is_low else 1) * float(np.float32(c) if is_float32 else c) for c in options.get("cutoffs", [])
        ]
        groups = reference_groups(frame, options, spec)
        for rows in groups:
            ranked = groups[0] if options.get("rank") == "overall" else rows
            table = reference.gains_table(rows, reference.cuts_of(ranked, depths, cutoffs, keep), profit)
            headline = reference.cut_at_depth(ranked, options.get("at", "1/10"), keep)
            summary.append(as_given(reference.summary_row(rows, table, headline, profit), is_low, options))
            gains += [as_given(line, is_low, options) for line in table]
    return gains, summary


def as_given(line, is_low, options):
    line |= dict.fromkeys(line.keys() & {"best_gain", "best_lift_at"} if "exposure" in options else ())
    if not is_low:
        return line
    swapped = {"score_max": "score_min", "score_min": "score_max"}
    return {swapped.get(name, name): v and -v if "score" in name else v for name, v in line.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_path_equals_the_reference(seed, set_limits):
    frame, options = random_case(seed)
    sorted_whole = fastlift.run(frame, **options)
    for table, lines in zip((sorted_whole.gains, sorted_whole.summary), reference_tables(frame, options), strict=True):
        absent = {name for option, names in ON_REQUEST.items() if not options.get(option) for name in names}
        assert not absent & set(table.columns)
        assert_columns(table, [{name: line[name] for name in line.keys() - absent} for line in lines], options)
    set_limits(**tiny_limits(seed))
    in_cells = fastlift.run(frame.sample(fraction=1, shuffle=True, seed=seed), **options)
    assert_same(in_cells, sorted_whole)
    assert in_cells.notes == sorted_whole.notes


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_files_and_lazy_frames_change_nothing(seed, set_limits, tmp_path):
    frame, options = random_case(seed)
    expected = fastlift.run(frame, **options)
    for place, part in enumerate(frame.reverse().iter_slices(1 + frame.height // 3)):
        part.write_parquet(tmp_path / f"{place}.parquet", row_group_size=11)
    set_limits(**tiny_limits(seed + 1))
    assert_same(fastlift.run(tmp_path, **options), expected)
    assert_same(fastlift.run(frame.lazy(), **options), expected)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_only_the_order_of_scores_matters(seed, set_limits):
    frame, options = random_case(seed)
    options.pop("cutoffs", None)
    set_limits(**tiny_limits(seed))
    stretched = frame.with_columns((pl.col("a", "b").cast(pl.Float64) + 0.0).rank("dense").cast(pl.Float64) ** 3 - 50)
    results = [fastlift.run(rows, **options) for rows in (frame, stretched)]
    assert_same(*results, ignoring=pl.selectors.matches("score|cutoff$"))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_counts_are_repeated_rows_and_weights_give_their_estimates(seed):
    frame, options = random_case(seed)
    options = {name: value for name, value in options.items() if name not in ("count", "weight")}
    repeated = fastlift.run(frame[np.repeat(np.arange(frame.height), frame["n"])], **options)
    counted, weighted = fastlift.run(frame, count="n", **options), fastlift.run(frame, weight="n", **options)
    assert_same(counted, repeated, ignoring=pl.selectors.matches("rows_missing"))
    uncertainty = "_low$|_high$|_p$|_z$|hosmer|^effective|^forecast|status|verdict"
    assert_same(weighted, repeated, ignoring=pl.selectors.matches(f"rows_missing|{uncertainty}"))
