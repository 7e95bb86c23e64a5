"""Quick versions of the simulations in scripts/."""

import pytest

from scripts.simulate_checks import BROKEN, HEALTHY, detection_rate, failure_rate, false_alarm_rate
from scripts.simulate_intervals import KINDS, coverage
from scripts.simulate_measures import CASES, false_winner_rate

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover(kind):
    assert 0.93 <= coverage(kind, positives=100, at=0.1, strength=1.5, trials=1500).at <= 0.97
    assert coverage(kind, positives=20, at=0.1, strength=1.5, trials=1500).worst_bin >= 0.9


@pytest.mark.parametrize(("segments", "trials"), [(1, 600), (50, 300)])
def test_unchanged_data_rarely_fails(segments, trials):
    assert false_alarm_rate(segments, 60, trials) <= 0.05


@pytest.mark.parametrize("change", HEALTHY)
def test_late_labels_rarely_fail(change):
    assert failure_rate(HEALTHY[change], 200) <= 0.05


@pytest.mark.parametrize("change", BROKEN)
def test_breakages_are_caught(change):
    assert failure_rate(BROKEN[change], 30) >= 0.9


@pytest.mark.parametrize("case", [case for case in CASES if "skewed" not in case])
def test_the_other_intervals_cover(case):
    assert all(0.93 <= share <= 0.97 for share in CASES[case](1500).values())


def test_equal_models_rarely_have_a_winner():
    assert false_winner_rate(1500) <= 0.05


def test_a_real_drop_is_caught():
    assert detection_rate(20) >= 0.9
