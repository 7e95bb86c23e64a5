"""Each status and each usual mistake, just on either side of its bar."""

import numpy as np
import pytest

import fastlift
from tests.helpers import pooled

SCORES = list(np.linspace(0.01, 0.9, 100))


def status(**columns):
    return pooled(fastlift.run(**columns))["status"]


def noted(kind, **columns):
    return [note for note in fastlift.run(**columns).record.notes if note.kind == kind]


@pytest.mark.parametrize(("positives", "expected"), [(19, "few_positives"), (20, "ok")])
def test_twenty_positives_are_enough_however_they_are_weighted(positives, expected):
    columns = {"score": SCORES, "label": [0] * (100 - positives) + [1] * positives}
    assert status(**columns) == status(**columns, weight=[0.1] * 100) == expected
    assert bool(noted("thin", **columns)) == (expected != "ok")


def test_effective_counts_are_kishs():
    row = pooled(fastlift.run(score=[3, 2, 1], target=[4, 1, 0], weight=[1, 2, 3], exposure=[2, 1, 1]))
    assert (row["effective_rows"], row["effective_positives"]) == pytest.approx((7**2 / 17, 6**2 / 20))


@pytest.mark.parametrize(
    ("options", "has_them"),
    [({"label": [1, 0]}, False), ({"target": [1, 0]}, True), ({"label": [1, 0], "exposure": [1, 1]}, True)],
)
def test_effective_counts_come_only_where_they_can_differ(options, has_them):
    assert ("effective_rows" in pooled(fastlift.run(score=[2, 1], **options))) == has_them


@pytest.mark.parametrize(("in_top_half", "expected"), [(84, "inverted"), (86, "ok")])
def test_inverted_means_three_standard_errors_under_half(in_top_half, expected):
    """Of 200 positives in 400 rows, a random half holds 100, give or take 5."""
    counts = [in_top_half, 200 - in_top_half, 200 - in_top_half, in_top_half]
    assert status(score=[2, 2, 1, 1], label=[1, 0, 1, 0], count=counts) == expected


@pytest.mark.parametrize(("shift", "expected"), [(11, "inverted"), (10, "ok")])
def test_a_tie_across_the_middle_leaves_less_to_chance(shift, expected):
    """With half of the rows in that tie, the standard error falls from 5 to 3.54."""
    counts = [50 - shift, 50 + shift, 100, 100, 50 + shift, 50 - shift]
    assert status(score=[3, 3, 2, 2, 1, 1], label=[1, 0] * 3, count=counts) == expected


@pytest.mark.parametrize(
    ("positives", "expected"),
    [([28, 50, 58, 50], "inverted"), ([30, 50, 58, 50], "ok"), ([0, 9, 10, 0], "few_positives")],
)
def test_a_campaign_is_inverted_if_the_bottom_half_gains_more(positives, expected):
    """Each half has 100 rows per arm. At rates near a half, three standard errors are 0.29."""
    counts = [count for found in positives for count in (found, 100 - found)]
    columns = {"score": [2] * 4 + [1] * 4, "treatment": [1, 1, 0, 0] * 2, "label": [1, 0] * 4}
    assert status(**columns, count=counts) == expected


@pytest.mark.parametrize(("lowest", "highest", "is_noted"), [(0.5, 1, True), (0.49, 1, False), (0.5, 1.01, False)])
def test_a_confidence_lies_between_a_half_and_1(lowest, highest, is_noted):
    assert bool(noted("confidence", score=[lowest, 0.7, highest], label=[0, 1, 0])) == is_noted


@pytest.mark.parametrize(
    ("scores", "codes"),
    [
        ([*SCORES, -1], "-1"),
        ([*SCORES, 2], "2"),
        ([*SCORES, 1], None),
        ([*SCORES, 2.5], None),
        ([*SCORES, -9, 998, 999], "-9, 998 and 999"),
        ([0, 0.2, 0.4, 7], "7"),
        ([0.2, 0.4, 7], None),
        ([0.2, 0.3, 0.4, 7], "7"),
        ([*range(500, 601), 901], "901"),
        ([*range(500, 601), 900], None),
        ([*range(500, 601), 199], "199"),
        ([*range(500, 601), 200], None),
        ([*np.linspace(1, 1.9, 20), 99], "99"),
        ([*np.linspace(1, 1.9, 20), 98], None),
        ([*np.linspace(0.5, 1.5, 20), 98], None),
        ([*np.linspace(-0.5, 0.5, 20), 98], None),
    ],
)
def test_special_codes_are_whole_and_far_from_the_rest(scores, codes):
    notes = noted("special_codes", score=np.array(scores, float), label=np.arange(len(scores)) % 2)
    assert [note.values["codes"] for note in notes] == ([codes] if codes else [])


@pytest.mark.parametrize(
    ("tie", "ties", "is_noted"),
    [
        (range(90, 111), "split", True),
        (range(85, 110), "keep", True),
        (range(90, 109), "split", False),
        (range(70, 100), "split", False),
    ],
)
def test_a_large_tie_is_a_fifth_of_the_cut_and_lies_across_it(tie, ties, is_noted):
    score = [-(tie[0] if place in tie else place) for place in range(1000)]
    assert bool(noted("tie", score=score, label=np.arange(1000) % 2, ties=ties)) == is_noted


@pytest.mark.parametrize(("lines", "is_noted"), [(1, False), (2, True)])
def test_one_heavy_row_is_no_tie(lines, is_noted):
    columns = {"score": [9] * lines + [2, 1], "label": [1] * lines + [0, 1], "weight": [50] * lines + [1, 1]}
    assert bool(noted("tie", **columns)) == is_noted


def test_only_a_ks_of_1_is_perfect():
    counts = {"score": [3, 2, 1], "label": [1, 0, 1]}
    assert [bool(noted("perfect", **counts, count=[999, 999, missed])) for missed in (0, 1)] == [True, False]


@pytest.mark.parametrize(("harmed", "expected"), [(19, "inverted"), (18, "ok")])
def test_a_campaigns_tie_across_the_middle_counts_by_its_share_squared(harmed, expected):
    """Per arm, each half has 100 rows and half of a tie of 200. Three standard errors are just under 0.19."""
    positives = [50 - harmed, 50, 100, 100, 50 + harmed, 50]
    rows = [100, 100, 200, 200, 100, 100]
    counts = [count for found, size in zip(positives, rows, strict=True) for count in (found, size - found)]
    columns = {"score": [3] * 4 + [2] * 4 + [1] * 4, "treatment": [1, 1, 0, 0] * 3, "label": [1, 0] * 6}
    assert status(**columns, count=counts) == expected


def test_a_class_that_never_occurs_is_not_also_called_thin():
    result = fastlift.run({"p_1": SCORES, "p_2": SCORES, "label": [0, 1] * 50}, score="p_{class}", classes="1,2")
    assert [note.kind for note in result.record.notes] == ["other_classes", "absent_classes"]
