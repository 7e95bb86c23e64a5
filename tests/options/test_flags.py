"""The options' declarations agree with their fields."""

from dataclasses import fields

import pytest

from fastlift.options import Delivery, Options, Selection


@pytest.mark.parametrize("option_set", [Options, Selection, Delivery])
def test_an_option_that_holds_several_values_is_repeatable(option_set):
    holding_several = {field.name for field in fields(option_set) if field.default == ()}
    repeatable = {name for name, flag in option_set.flags().items() if flag.is_repeatable}
    assert holding_several
    assert holding_several <= repeatable
