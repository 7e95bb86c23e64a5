"""Quick versions of the simulations in scripts/."""

import pytest

from scripts.simulate_checks import detection_rate, false_alarm_rate
from scripts.simulate_intervals import KINDS, coverage


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover(kind):
    assert 0.93 <= coverage(kind, positives=100, at=0.1, strength=1.5, trials=1500).at <= 0.97
    assert coverage(kind, positives=20, at=0.1, strength=1.5, trials=1500).worst_bin >= 0.9


@pytest.mark.parametrize(("segments", "trials"), [(1, 200), (50, 100), (1000, 20)])
def test_unchanged_data_rarely_fails(segments, trials):
    assert false_alarm_rate(segments, 60, trials) <= 0.05


def test_a_real_drop_is_caught():
    assert detection_rate(20) >= 0.9
