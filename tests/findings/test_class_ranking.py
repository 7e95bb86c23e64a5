"""Which class is ranked best, by a figure that its rarity does not decide."""

import numpy as np
import pytest

import fastlift
from tests.report.story.saying import on_one_line

NAMES = ["common", "middling", "rare"]


def run(strengths, **options):
    random = np.random.default_rng(0)
    drawn = random.choice(3, 30_000, p=[0.7, 0.25, 0.05])
    scores = random.standard_normal((len(drawn), 3)) + np.eye(3)[drawn] * strengths
    return fastlift.run(score=scores, label=np.array(NAMES)[drawn], classes=NAMES, **options)


@pytest.mark.parametrize("auc", [False, True])
@pytest.mark.parametrize(
    ("strengths", "verdicts"),
    [
        ([1.5, 1.5, 1.5], ["unclear", "unclear", "unclear"]),
        ([2.2, 1.5, 1.5], ["higher", "unclear", "unclear"]),
        ([1.5, 1.5, 1.0], ["unclear", "unclear", "lower"]),
    ],
)
def test_the_rarest_class_has_the_highest_lift_whatever_its_verdict(strengths, verdicts, auc):
    result = run(strengths, auc=auc)
    findings = result.findings.filter(kind="class_ranking")
    assert (findings["class"].to_list(), findings["verdict"].to_list()) == (NAMES, verdicts)
    assert findings["estimate"].to_list() == result.summary["auc" if auc else "ks"].to_list()
    assert result.summary["lift_at"].arg_max() > 0


def test_the_report_names_the_best_and_the_worst():
    text = on_one_line(run([2.2, 1.5, 1.0]))
    assert 'for "rare" to 0.7' in text
    assert '"common" is ranked better than the other classes, beyond noise.' in text
    assert "No class is clearly ranked better or worse" in on_one_line(run([1.5, 1.5, 1.5]))
