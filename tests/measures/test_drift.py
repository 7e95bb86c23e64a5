"""PSI, and cut-offs that lie outside the scores."""

import math

import pytest

import fastlift


def test_psi_floors_an_empty_band():
    baseline = fastlift.run(score=[3, 2, 1], label=[1, 0, 0], count=[50, 30, 20], cutoffs=[3, 2])
    result = fastlift.run(score=[3, 2], label=[1, 0], count=[40, 60], cutoffs_from=baseline)
    terms = [(now - then) * math.log(now / then) for now, then in ((0.4, 0.5), (0.6, 0.3), (0.0001, 0.2))]
    assert result.gains["psi"].to_list() == pytest.approx(terms)
    assert result.summary["psi"][0] == pytest.approx(sum(terms))
    assert result.gains.select("cutoff", "baseline_share").rows() == [
        (3, 0.5),
        (2, pytest.approx(0.3)),
        (None, pytest.approx(0.2)),
    ]


@pytest.mark.parametrize("score", ["score", "score:low"])
@pytest.mark.parametrize(
    ("cutoffs", "outside", "is_warning"),
    [([1, 3], None, None), ([0.5, 2], "0.5", False), ([0.5, 4], "0.5 and 4", True)],
)
def test_cutoffs_outside_are_a_warning_if_all_are(score, cutoffs, outside, is_warning):
    result = fastlift.run({"score": [3, 2, 1], "label": [1, 0, 0]}, score=score, cutoffs=cutoffs)
    notes = [
        (note.values["cutoffs"], note.is_warning) for note in result.record.notes if note.kind == "cutoffs_outside"
    ]
    assert notes == ([(outside, is_warning)] if outside else [])
