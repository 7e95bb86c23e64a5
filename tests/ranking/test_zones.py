"""The table of zones, against counting the bounds."""

import numpy as np
import pytest

from fastlift.ranking.zones import Zones


@pytest.mark.parametrize(
    "values",
    [np.linspace(0, 1, 41), [-np.inf, -1e308, 0, 1e308, np.inf], [0.5], [0, 5e-324, 1e-323], 1 + np.arange(9) * 2e-16],
)
def test_every_score_gets_the_zone_of_its_group(values):
    random = np.random.default_rng(0)
    bounds = random.choice([*values, np.nan], (5, 4))
    scores = random.choice([*values, -3.0, 7.0], 500)
    group = random.integers(0, 5, 500)
    zones = Zones(bounds)
    of_rows = np.fmax(bounds[group], -np.inf)
    expected = 2 * (of_rows > scores[:, None]).sum(axis=1) + (of_rows == scores[:, None]).any(axis=1)
    assert zones.of_rows(group, scores, zones.bucket_of(scores)).tolist() == (9 * group + expected).tolist()
