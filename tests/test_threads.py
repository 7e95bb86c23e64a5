"""Work on several threads gives what it would give on one."""

import threading

import pytest

from fastlift import limits
from fastlift.threads import in_parallel

PATIENCE = 30  # seconds


@pytest.mark.parametrize("count", [0, 1, 100])
def test_outputs_keep_the_order_of_the_items(count):
    assert in_parallel(str, range(count)) == list(map(str, range(count)))


def test_work_that_waits_gets_every_thread():
    all_waiting = threading.Barrier(limits.MAX_THREADS, timeout=PATIENCE)
    arrivals = in_parallel(lambda _: all_waiting.wait(), range(limits.MAX_THREADS), waits=True)
    assert sorted(arrivals) == list(range(limits.MAX_THREADS))


def test_the_earliest_items_error_is_raised_even_if_it_comes_last():
    later_has_failed = threading.Event()

    def work(number):
        if number == 1:
            later_has_failed.wait(PATIENCE)
            raise ValueError("earlier")
        if number == 2:
            later_has_failed.set()
            raise ValueError("later")

    with pytest.raises(ValueError, match="earlier"):
        in_parallel(work, range(3), waits=True)
