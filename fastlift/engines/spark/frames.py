"""A Spark DataFrame as a source. Only its DataFrame API is used, so Spark Connect works too."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import polars as pl
from pyspark.sql import Column, DataFrame, functions

from fastlift import limits
from fastlift.engines.engine import EngineMaker
from fastlift.engines.spark.engine import Batches, SparkEngine
from fastlift.engines.spill import regroup
from fastlift.options import Options
from fastlift.rows.outcomes import EVENT, MATCHED, Outcomes, duplicate_ids
from fastlift.rows.plan import RowPlan
from fastlift.sources.opening import open_source
from fastlift.sources.source import HEAD_ROWS, Part, Source

_KEY = "\x1fid"


def open_frame(frame: DataFrame, options: Options, outcomes: Any) -> tuple[Source, Options, EngineMaker]:
    if outcomes is not None:
        frame, options = _with_outcomes(frame, outcomes, options)

    def head(columns: list[str]) -> pl.LazyFrame:
        return _to_polars(only(frame, columns).limit(HEAD_ROWS)).lazy()

    def make_engine(plan: RowPlan, carried: list[str]) -> SparkEngine:
        rows = only(frame, list(dict.fromkeys([*plan.columns, *carried])))
        return SparkEngine(rows, partial(_read, plan, carried), cache(partial(_survey, plan, frame)))

    # The source serves only to resolve columns, so its scan gives just the first rows.
    name = "pyspark.DataFrame"
    return Source([Part(name, _schema(frame), head)], [name]), options, make_engine


def only(frame: DataFrame, names: list[str]) -> DataFrame:
    return frame.select([_column(name) for name in names])


def _read(plan: RowPlan, carried: list[str], batches: Batches) -> Iterator[pl.DataFrame]:
    for rows in regroup(map(pl.DataFrame, batches), limits.BATCH_ROWS):
        rows = plan.query(rows.lazy(), carried).collect()
        if rows.height:
            yield plan.clean(rows.rechunk())


def _survey(plan: RowPlan, frame: DataFrame) -> tuple[int, pl.DataFrame]:
    rows = frame.count()
    columns = [score.column for score in plan.scores] + (plan.where.columns if plan.where else [])
    share = min(limits.SAMPLE_ROWS / max(rows, 1), 1.0)
    sample = _to_polars(only(frame, list(dict.fromkeys(columns))).sample(fraction=share, seed=0)).lazy()
    scores = {name: score.values for name, score in zip(plan.score_names, plan.scores, strict=True)}
    return rows, plan.parse_numbers((plan.where.apply(sample) if plan.where else sample).select(**scores).collect())


def _with_outcomes(scores: DataFrame, outcomes: Any, options: Options) -> tuple[DataFrame, Options]:
    if not hasattr(outcomes, "mapInArrow"):
        local = open_source(outcomes, options)
        with local.explaining_errors():
            table = local.scan([], optional=list(local.schema)).collect()
        outcomes = scores.sparkSession.createDataFrame(table.to_arrow(compat_level=pl.CompatLevel.oldest()))
    join = Outcomes(_schema(scores), _to_polars(outcomes.limit(HEAD_ROWS)), options)

    def key(name: str) -> Column:
        if join.id_pattern is None:
            return _column(name).cast("long").alias(_KEY)
        text = functions.regexp_replace(functions.trim(_column(name).cast("string")), join.id_pattern, "$1")
        return functions.when(text != "", text).alias(_KEY)

    marks = [functions.lit(True).alias(name) for name in (MATCHED, EVENT)[: 1 + join.lists_events]]
    right = outcomes.select(key(join.outcomes_id), *marks, *map(_column, join.columns))
    repeated = right.dropna(subset=[_KEY]).groupBy(_KEY).count().filter("count > 1")
    count, example = repeated.select(functions.count("*"), functions.min(_KEY)).collect()[0]
    if count:
        raise duplicate_ids(join.outcomes_id, count, example)
    own = [name for name in scores.columns if name.casefold() != join.label.casefold()]
    left = scores.select(key(join.scores_id), *map(_column, own))
    return left.join(right, _KEY, "left").drop(_KEY), replace(options, label=join.label)


def _schema(frame: DataFrame) -> dict[str, pl.DataType]:
    return dict(_to_polars(frame.limit(0)).schema)


def _to_polars(frame: DataFrame) -> pl.DataFrame:
    return pl.DataFrame(frame.toArrow())


def _column(name: str) -> Column:
    return functions.col(f"`{name.replace('`', '``')}`")
