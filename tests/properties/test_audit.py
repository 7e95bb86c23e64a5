"""A seeded slice of the audit in `scripts/audit/`: every trial in every design, a few times over."""

import importlib
import pkgutil
from typing import get_args

import polars as pl
import pytest
from scipy import stats

import fastlift.findings
from fastlift.findings.check import TESTS
from fastlift.outcomes.outcome import FindingKind
from fastlift.tables.columns import COLUMNS
from scripts.audit import intervals
from scripts.audit.cells import BARS, Score, tabulated, worst_cells
from scripts.audit.designs import DESIGNS
from scripts.audit.running import audit

pytestmark = pytest.mark.slow

TRIALS = 6


@pytest.fixture(scope="module")
def cells():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intervals, "POPULATION_ROWS", 600_000)
        return tabulated(audit(design, TRIALS) for design in DESIGNS)


def kinds_of_finding():
    """Every `kind` that a module of `findings/` declares."""
    kinds = set(get_args(FindingKind)) - {"class_means"}  # which takes no side
    for module in pkgutil.iter_modules(fastlift.findings.__path__):
        definitions = vars(importlib.import_module(f"fastlift.findings.{module.name}")).values()
        kinds |= {each.kind for each in definitions if isinstance(getattr(each, "kind", None), str)}
    return kinds


def past_their_bars(cells):
    """A slice has few trials per cell, so each kind's designs are taken together. Chance is allowed for."""
    per_kind = cells.group_by("kind", "question").agg(pl.sum("trials"), hits=(pl.col("share") * pl.col("trials")).sum())
    past = []
    for kind, question, trials, hits in per_kind.rows():
        misses, allowed = (hits, BARS[question]) if question == "wrong" else (trials - hits, 1 - BARS[question])
        if misses > stats.binom.isf(0.01, trials, allowed):
            past.append((kind, question))
    return past


def test_every_kind_has_its_cells(cells):
    needed = {(kind, question) for kind in kinds_of_finding() for question in ("wrong", "found")}
    needed |= {(f"check: {test}", question) for test in TESTS for question in ("wrong", "found")}
    needed |= {(name.removesuffix("_low"), "covers") for name in COLUMNS if name.endswith("_low")}
    needed.remove(("current", "covers"))  # a check's copy of the interval of lift
    assert needed - set(cells.select("kind", "question").rows()) == set()


def test_no_kind_is_past_its_bar(cells):
    assert past_their_bars(cells) == []


def test_no_design_fails_a_kind_every_time(cells):
    missed = pl.when(question="wrong").then(pl.col("share")).otherwise(1 - pl.col("share"))
    assert cells.filter(missed > 0.6, pl.col("trials") >= TRIALS).select("kind", "question", "design").rows() == []


def test_the_audit_catches_customers_who_are_taken_for_independent(monkeypatch):
    monkeypatch.setattr("fastlift.engines.clustering.candidates", lambda plan, columns: [])
    (design,) = (design for design in DESIGNS if design.name == "repeated customers")
    past = past_their_bars(tabulated([audit(design, 25, only=["equal_models"])]))
    assert {("best_model", "wrong"), ("segment_ranking", "wrong"), ("auc", "covers")} <= set(past)


@pytest.mark.parametrize(
    ("question", "hits", "is_past"),
    [
        ("wrong", 7, False),
        ("wrong", 8, True),
        ("covers", 92, False),
        ("covers", 91, True),
        ("found", 80, False),
        ("found", 79, True),
    ],
)
def test_the_bars(question, hits, is_past):
    scores = [Score("kind", question, float(trial < hits)) for trial in range(100)]
    assert tabulated([("design", scores)])["past_bar"].item() == is_past


def test_the_table_shows_the_worst_cell_of_each_question():
    def scores(wrong, covers):
        return [Score("capture", "wrong", wrong), Score("capture", "found", 1.0), Score("rate", "covers", covers)]

    lines = worst_cells(tabulated([("ties", scores(0.06, 0.95)), ("weights", scores(0.02, 0.93))])).splitlines()
    assert "| `capture` | 6.0% (ties) | 100% |" in lines
    assert "| `rate` | 93.0% (weights) |" in lines
