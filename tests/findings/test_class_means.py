"""The leading model's figures over its classes."""

import pytest

from fastlift.findings.class_means import class_means
from fastlift.findings.evidence import Evidence
from tests.findings.tables import evidence_of, result_of

TWO_MODELS = result_of(score=("q_{class}", "p_{class}"), classes="0,1", auc=True)


def test_the_means_are_of_the_leader():
    figures = {
        "lift_at": [9, 9, 1, 3],
        "gain_at": [1, 1, 0.1, 0.3],
        "gini": [0, 0, 0.2, 0.6],
        "positives": [3, 1, 3, 1],
    }
    means = class_means(evidence_of(TWO_MODELS, **figures))
    assert (means.classes, means.depth, means.lowest, means.highest) == (2, 0.1, ("0", 1), ("1", 3))
    assert [*means.lift, *means.gain, *means.gini] == pytest.approx([2, 1.5, 0.2, 0.15, 0.4, 0.3])


def test_a_class_that_never_occurs_is_left_out():
    means = class_means(evidence_of(TWO_MODELS, lift_at=[1, 1, None, 3], gini=None))
    assert (means.classes, means.lift, means.gini) == (1, (3, 3), None)


def test_there_are_none_of_a_label():
    assert class_means(Evidence(result_of())) is None


def test_classes_that_differ_by_rounding_alone_keep_their_order():
    means = class_means(evidence_of(TWO_MODELS, lift_at=[1, 1, 2, 2 + 1e-12]))
    assert (means.highest.name, means.lowest.name) == ("0", "1")
