"""Each kind of outcome states facts that the other packages know, and they ask for nothing else."""

import ast
from pathlib import Path

import pytest

import fastlift
from fastlift.measures import MEASURES
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.report.vocabulary import vocabulary_of
from fastlift.report.words import FIGURES

PACKAGE = Path(fastlift.__file__).parent
KINDS = {
    "label": Options(exposure="years"),
    "target": Options(target="cost"),
    "classes": Options(classes=("a", "b")),
    "campaign": Options(treatment="arm"),
    "campaign with a target": Options(treatment="arm", target="cost"),
}


@pytest.mark.parametrize(
    ("kind", "response", "sides", "has_negatives", "headline"),
    [
        ("label", "label", "label", True, ("lift", 1)),
        ("target", "target", "target", False, ("lift", 1)),
        ("classes", "label", "label", True, ("lift", 1)),
        ("campaign", "label", "treatment", False, ("uplift", 0)),
        ("campaign with a target", "target", "treatment", False, ("uplift", 0)),
    ],
)
def test_what_each_kind_reads_and_leads_with(kind, response, sides, has_negatives, headline):
    outcome = outcome_of(KINDS[kind])
    assert (outcome.response.role, outcome.sides.role) == (response, sides)
    assert (outcome.has_negatives, outcome.headline) == (has_negatives, headline)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_words(kind):
    outcome = outcome_of(KINDS[kind])
    assert {outcome.headline.name, *outcome.areas} <= FIGURES.keys()
    assert vocabulary_of(outcome).title


def test_the_outcomes_and_the_measures_list_the_same_names():
    listed = {name for options in KINDS.values() for name in outcome_of(options).measures}
    assert listed == {measure.listed_as for measure in MEASURES} - {None}


def reads_the_kind(node):
    """Say whether a piece of code is like `options.target`."""
    if not isinstance(node, ast.Attribute):
        return False
    return node.attr in ("treatment", "target", "classes") and ast.unparse(node.value).endswith("options")


def test_other_code_does_not_read_the_options_that_choose_the_kind():
    readers = set()
    for path in PACKAGE.rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        if any(map(reads_the_kind, nodes)):
            readers.add(path.relative_to(PACKAGE).parts[0])
    assert readers == {"outcomes"}
