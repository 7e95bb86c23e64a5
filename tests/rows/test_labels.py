"""Columns of classes."""

import pytest

import fastlift
from tests.report.story.saying import ID, LABEL, ROWS


def test_amounts_in_a_label_point_to_target():
    with pytest.raises(fastlift.FastliftError, match="--target"):
        fastlift.run(ROWS.with_columns(label=LABEL * ID * 1.5))
