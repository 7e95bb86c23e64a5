"""A score that predicts each row's total, not its rate."""

import pytest

import fastlift


@pytest.mark.parametrize(
    ("top_exposure", "target", "is_noted"),
    [
        (0.32, [30, 10], True),
        (0.28, [30, 10], False),
        (0.32, [9.6, 2], False),
        (0.32, [20, 6], True),
        (0.32, [19, 6], False),
    ],
)
def test_it_rises_with_the_exposure_and_adds_up_without_it(top_exposure, target, is_noted):
    """As totals the scores add up to 40 per pair of rows, and as rates to 11.6."""
    result = fastlift.run(score=[30, 10], target=target, exposure=[top_exposure, 0.2], count=[5, 5], cutoffs=20)
    assert any(note.kind == "predicted_total" for note in result.record.notes) == is_noted
