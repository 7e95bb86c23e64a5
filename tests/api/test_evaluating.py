"""Rows that leave nothing to rank are refused, and so are guessed columns that the rows contradict."""

import pytest

import fastlift
from fastlift import FastliftError


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": [0, 0]}, 'one class is present: .* is positive, and "label" holds "0". Check --label, --positive'),
        ({"label": [1, 1]}, "one class is present: .* is negative,"),
        ({"label": [1, 0], "treatment": [0, 0]}, "one arm is present: .* is treated, .* Check --treatment, --treated"),
        ({"target": [3, 5], "treatment": [1, 1]}, "one arm is present: .* is control,"),
        ({"target": [0, 0]}, '"target" is 0 in every row. Check --target'),
    ],
)
def test_nothing_to_rank(columns, message):
    with pytest.raises(FastliftError, match=message):
        fastlift.run(score=[2, 1], **columns)


def test_a_target_may_be_other_than_0_in_every_row():
    assert fastlift.run(score=[2, 1], target=[3, 5]).summary["total"][0] == 8


PREDICTED = {"label": [0] * 10 + [1] * 10, "truth": [0, 1] * 10}
CONFIDENCE = PREDICTED | {"score": [0.6, 0.7, 0.8, 0.9] * 5}
SEPARATING = PREDICTED | {"score": [place / 20 for place in range(20)]}


@pytest.mark.parametrize(
    ("rows", "named", "sign"),
    [
        (CONFIDENCE, {}, "never falls below 0.5"),
        (CONFIDENCE, {"label": "label"}, "never falls below 0.5"),
        (CONFIDENCE, {"score": "score"}, "never falls below 0.5"),
        (SEPARATING, {"score": "score"}, "separates its classes perfectly"),
    ],
)
def test_a_guess_that_the_rows_contradict_is_refused(rows, named, sign):
    with pytest.raises(FastliftError, match=f'contradicts the guess: "score" {sign}.*"truth" could be the true label'):
        fastlift.run(rows, **named)


@pytest.mark.parametrize(
    ("rows", "named"), [(CONFIDENCE, {"label": "label", "score": "score"}), (SEPARATING, {"label": "label"})]
)
def test_columns_that_were_named_are_taken(rows, named):
    assert fastlift.run(rows, **named).summary["positives"][0] == 10
