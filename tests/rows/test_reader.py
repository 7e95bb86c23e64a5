"""What only a whole scan can show."""

import pickle

import pytest

import fastlift
from fastlift import FastliftError


def test_the_refusal_of_rows_without_labels_can_leave_a_worker_process():
    with pytest.raises(FastliftError, match='"label" is missing in 2 rows of 2') as raised:
        fastlift.run(score=[2, 1], label=[None, None])
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.why) == (str(raised.value), raised.value.why)
