"""Columns of classes."""

import pytest

import fastlift
from tests.helpers import assert_same
from tests.report.story.saying import ID, LABEL, ROWS


def test_amounts_in_a_label_point_to_target():
    with pytest.raises(fastlift.FastliftError, match="--target"):
        fastlift.run(ROWS.with_columns(label=LABEL * ID * 1.5))


ARMS = ROWS.head(3000).rename({"region": "arm"})


@pytest.mark.parametrize("as_csv", [False, True])
def test_a_third_arm_is_left_out_with_a_note(as_csv, tmp_path):
    ARMS.write_csv(tmp_path / "arms.csv")
    source = tmp_path / "arms.csv" if as_csv else ARMS
    result = fastlift.run(source, treatment="arm", treated="north", control="south", missing="error")
    assert_same(result, fastlift.run(ARMS, treatment="arm", treated="north", where="arm <> 'west'"))
    left_out = (ARMS["arm"] == "west").sum()
    assert result.notes == [
        f'Left out {left_out:,} rows in which "arm" is neither the treated arm nor the control: "west".'
    ]


def test_the_control_may_be_several_values_and_may_be_named_alone():
    result = fastlift.run(ARMS, treatment="arm", control=["south", "west"])
    assert_same(result, fastlift.run(ARMS.with_columns(arm=ARMS["arm"] == "north"), treatment="arm"))
    assert result.record.treatment.wanted == ("north",)


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ({"treated": "north"}, "Say which is the control arm"),
        ({"control": "north"}, "Say which is the treated arm"),
        ({"treated": "north", "control": "east"}, '"east" never occurs'),
        ({"treated": "north", "control": "north"}, "is given for both"),
    ],
)
def test_unclear_arms_are_refused(arms, message):
    with pytest.raises(fastlift.FastliftError, match=message):
        fastlift.run(ARMS, treatment="arm", **arms)
