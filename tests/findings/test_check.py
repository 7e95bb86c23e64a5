"""What is said first of a check."""

from dataclasses import replace

import polars as pl

import fastlift
from fastlift.findings.check import TESTS, causes_first, conclusion, surest_failures, unjudged_segments
from fastlift.report.story.check import TEST_WORDS
from tests.checks.days import BASELINE, ID, NOW, THEN

PASSED = fastlift.check(NOW, baseline=BASELINE)


def with_outcomes(outcomes):
    """By segment and test: an outcome and a p-value."""
    rows = PASSED.checks.to_dicts()
    for row in rows:
        row["outcome"], row["p_value"] = outcomes.get((row["region"], row["test"]), ("passed", 0.5))
    return replace(PASSED, checks=pl.DataFrame(rows, schema=PASSED.checks.schema))


def test_failures_go_by_scope_then_by_cause_then_the_surest_first():
    failures = {
        (None, "psi"): 1e-9,
        (None, "ks"): 1e-3,
        ("north", "ks"): 1e-4,
        ("west", "psi"): 1e-20,
        ("west", "ks"): 1e-5,
    }
    run = with_outcomes({test: ("failed", p_value) for test, p_value in failures.items()})
    told = causes_first(surest_failures(run)).select("segment", "test").rows()
    assert told == [(None, "ks"), (None, "psi"), ("west", "ks"), ("north", "ks"), ("west", "psi")]
    assert (conclusion(run).state, conclusion(run).passes) == ("failed", 17)


def test_the_most_basic_cause_is_given():
    run = with_outcomes({(None, "psi"): ("too_small", None), (None, "ks"): ("labels_uneven", None)})
    assert (conclusion(run).state, conclusion(run).cause, conclusion(run).waiting) == (
        "not_judged",
        "labels_uneven",
        ("ks",),
    )


def test_five_unjudged_segments_are_named_and_all_are_counted():
    baseline = fastlift.run(THEN.head(700).with_columns(region=ID % 7), by="region")
    (unjudged,) = unjudged_segments(fastlift.check(NOW.head(700).with_columns(region=ID % 7), baseline=baseline))
    assert unjudged == ("too_small", ("ks", "lift", "base_rate"), tuple("01234"), 7)


def test_every_test_has_its_words():
    assert tuple(TEST_WORDS) == TESTS
