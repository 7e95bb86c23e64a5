"""Results of every shape that the charts treat differently."""

from functools import cache

import polars as pl

import fastlift
from tests.helpers import scored_rows

HOSTILE = [
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror='window.ran = 1'>",
    'a.b[0] "q" \\ \'',
    "[red]\x1b[2J",
    "北京",
    "__proto__",
    "Random",
    "long " * 60,
]
SCORE = pl.col("score")


def _rows(count=4000, **more):
    return scored_rows(count, **more).with_columns(
        rival=SCORE + pl.col("id") % 7 / 20,
        spend=pl.col("id") % 90,
        day=pl.date(2024, 1, 1) + pl.duration(days=pl.col("id") % 200),
    )


def _hostile(names):
    rows = _rows(regions=names).rename({"score": HOSTILE[0], "region": HOSTILE[1], "spend": HOSTILE[2]})
    return fastlift.run(rows, score=HOSTILE[0], by=HOSTILE[1], amount=HOSTILE[2], cost=9)


_MAKERS = {
    "pooled": lambda: fastlift.run(_rows(), amount="spend", cost=9),
    "few segments": lambda: fastlift.run(_rows(), by="region"),
    "dozens": lambda: fastlift.run(_rows(regions=range(40)), by="region"),
    "thousands": lambda: fastlift.run(_rows(100_000, regions=range(3000)), by="region", bins=100),
    "models": lambda: fastlift.run(_rows(), score=["score", "rival", "score:low"], by="region", cost=1, value=3),
    "many bins": lambda: fastlift.run(_rows(regions=range(70)), score=["score", "rival"], by="region", bins=5000),
    "dates": lambda: fastlift.run(_rows(), by="day:month", exposure="spend"),
    "overall": lambda: fastlift.run(_rows(regions=range(12)), by="region", rank="overall"),
    "check": lambda: fastlift.check(_rows().with_columns(SCORE * 2), baseline=result_of("few segments")),
    "inconclusive": lambda: fastlift.check(_rows(40), baseline=result_of("few segments")),
    "regions by date": lambda: fastlift.run(_rows(), by="region,day:quarter", calibration=True, cutoffs=[0.5, 0.2]),
    "target": lambda: fastlift.run(
        _rows(), score=["score", "rival"], target="spend", by="region", auc=True, calibration=True, double_lift=True
    ),
    "classes": lambda: fastlift.run(
        _rows().with_columns(north=SCORE, west="rival"), score="{class}", label="region", classes="north,west"
    ),
    "campaign": lambda: fastlift.run(
        _rows().with_columns(mailed=pl.col("id") % 2), treatment="mailed", by="region", auc=True, cost=1, value=90
    ),
    "customers": lambda: fastlift.run(
        _rows().with_columns(pl.col("id") % 900), score=["score", "rival"], by="day:month", at="40rows", cost=1, value=3
    ),
    "not randomized": lambda: fastlift.run(
        _rows().with_columns(mailed=pl.col("id") % 10 < SCORE * 20), treatment="mailed", by="region", cost=1, value=90
    ),
    "lone customers": lambda: fastlift.run(
        _rows().with_columns(mailed=pl.col("id") % 2, id=pl.col("id") // 50, who=pl.col("id") // 50 % 4000),
        treatment="mailed",
        by="who",
        cost=1,
        value=90,
    ),
    "points": lambda: fastlift.run(_rows(), score=["spend", "score"], by="region", calibration=True),
    "two rows": lambda: fastlift.run(
        {"score": [float("inf"), 0], "label": [1, 0], "g": [None, "a"]}, by="g", ties="keep"
    ),
    "hostile overlaid": lambda: _hostile(HOSTILE[:6]),
    "hostile picked": lambda: _hostile(HOSTILE),
}
SHAPES = list(_MAKERS)


@cache
def result_of(shape):
    return _MAKERS[shape]()
