"""The worked examples in the array helpers' docstrings are true."""

import doctest

from fastlift import arrays


def test_the_examples_run():
    failed, attempted = doctest.testmod(arrays)
    assert attempted > failed == 0
