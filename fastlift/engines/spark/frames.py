"""A Spark DataFrame as a source. Only its DataFrame API is used, so Spark Connect works too."""

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_schema

from fastlift import limits
from fastlift.engines.engine import RESULT
from fastlift.engines.matches import Matching
from fastlift.engines.spark.engine import Batches, SparkEngine, collect, relay
from fastlift.options import Options
from fastlift.rows import ids
from fastlift.rows.joining import EVENT, KEY, Join, Outcomes
from fastlift.rows.plan import RowPlan
from fastlift.sources.arrow import from_arrow, schema_of
from fastlift.sources.opening import open_source
from fastlift.sources.source import HEAD_ROWS, Part, Source, regroup

_NAME = "pyspark.DataFrame"
_LOOSE = f"{KEY}loose"


class SparkFrame:
    """Spark joins the outcomes, by the keys that a local run would use."""

    def __init__(self, frame: DataFrame, options: Options, outcomes: Any, *, may_rename: bool) -> None:
        self._scores, self.options = frame, options
        self.source = _first_rows(frame)
        self.matching: Matching | None = None
        if outcomes is None:
            return
        self._outcomes = outcomes if hasattr(outcomes, "mapInArrow") else _uploaded(outcomes, options, frame)
        labels = _first_rows(self._outcomes.orderBy(functions.rand(0)))
        labels.untyped = not hasattr(outcomes, "mapInArrow")
        join = Join.resolve(self.source, labels, options, may_rename=may_rename)
        self.source, self.options = Outcomes(labels, join).joined_to(self.source), join.options
        keys = _keyed(self._outcomes, join, [], is_scores=False)
        repeated = keys.dropna(subset=[KEY]).groupBy(KEY).count().filter("count > 1")
        count, example = repeated.select(functions.count("*"), functions.min(KEY)).collect()[0]
        if count:
            raise join.repeated_outcomes(count, example)
        self.matching = Matching(join, self._outcomes.count(), partial(self._near_miss, join))

    def engine(self, plan: RowPlan, carried: list[str]) -> SparkEngine:
        rows = self._rows(list(dict.fromkeys([*plan.columns, *carried])))
        return SparkEngine(rows, partial(_read, plan, carried), cache(partial(self._survey, plan, rows)))

    def _rows(self, columns: list[str]) -> DataFrame:
        if not self.matching or not self.matching.join.added.keys() & set(columns):
            return only(self._scores, columns)
        join = self.matching.join
        left = _keyed(self._scores, join, [name for name in columns if name not in join.added], is_scores=True)
        right = _keyed(self._outcomes, join, [name for name in columns if name in join.columns], is_scores=False)
        right = right.withColumn(EVENT, functions.lit(True)) if EVENT in join.added.keys() - join.columns else right
        left = left.withColumnRenamed(KEY, f"{KEY}scored")
        return only(left.join(right, left[f"{KEY}scored"] == right[KEY], "left"), columns)

    def _survey(self, plan: RowPlan, rows: DataFrame) -> tuple[int, pl.DataFrame]:
        count = self._scores.count()
        sample = rows.sample(fraction=min(limits.SAMPLE_ROWS / max(count, 1), 1.0), seed=0)
        return count, plan.clean(plan.query(_to_polars(sample).lazy()).select(plan.ranked_roles).collect())

    def _near_miss(self, join: Join) -> tuple[str, str] | None:
        scores, outcomes = (
            _keyed(frame, join, [], is_scores=frame is self._scores, loosely=True)
            for frame in (self._scores, self._outcomes)
        )
        lost, lone = outcomes.join(scores, KEY, "left_anti"), scores.join(outcomes, KEY, "left_anti")
        near = lost.join(lone.withColumnRenamed(KEY, "scored"), _LOOSE).select(KEY, "scored").orderBy(KEY).first()
        return None if near is None else (near[0], near[1])


def only(frame: DataFrame, names: list[str]) -> DataFrame:
    return frame.select([_column(name) for name in names])


def arrow_schema(shape: types.StructType) -> Any:
    """Recent Spark releases must be told the timestamps' zone; earlier ones take no such argument."""
    zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_schema).parameters else {}
    return to_arrow_schema(shape, **zone)


def as_arrow(rows: pl.DataFrame, schema: Any) -> Iterator[pa.RecordBatch]:
    yield from rows.to_arrow(compat_level=pl.CompatLevel.oldest()).cast(schema).to_batches()


@dataclass
class _FirstRows(Part):
    frame: DataFrame

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        yield _to_polars(only(self.frame, columns).limit(HEAD_ROWS)).lazy()


def _first_rows(frame: DataFrame) -> Source:
    """This source serves only to resolve columns."""
    return Source([_FirstRows(_NAME, schema_of(arrow_schema(frame.schema)), frame)], [_NAME])


def _read(plan: RowPlan, carried: list[str], batches: Batches) -> Iterator[pl.DataFrame]:
    for rows in regroup(map(from_arrow, batches), limits.BATCH_ROWS):
        rows = plan.query(rows.lazy(), carried).collect()
        if rows.height:
            yield plan.clean(rows.rechunk())


def _keyed(frame: DataFrame, join: Join, columns: list[str], *, is_scores: bool, loosely: bool = False) -> DataFrame:
    id_names, key = (join.scores_id, join.scores_key) if is_scores else (join.outcomes_id, join.outcomes_key)
    keys = [key, ids.loosely(key).alias(_LOOSE)] if loosely else [key]
    added = [
        types.StructField(name, types.StringType() if join.is_text else types.LongType()) for name in (KEY, _LOOSE)
    ]
    shape = types.StructType([*(frame.schema[name] for name in columns), *added[: len(keys)]])
    key_schema = arrow_schema(types.StructType(added[: len(keys)]))

    def add_keys(batches: Iterable[pa.RecordBatch]) -> Batches:
        for batch in batches:
            found = from_arrow(batch, id_names).select(keys).to_arrow().cast(key_schema)
            arrays = [*(batch[name] for name in columns), *(values.combine_chunks() for values in found.columns)]
            yield pa.record_batch(arrays, names=shape.names)

    return only(frame, list(dict.fromkeys([*columns, *id_names]))).mapInArrow(add_keys, shape)


def _uploaded(outcomes: Any, options: Options, frame: DataFrame) -> DataFrame:
    """Outcomes that are not in Spark yet. Spark 3.5 takes no Arrow table, so they travel as bytes."""
    from pyspark.sql.pandas.types import from_arrow_schema

    source = open_source(outcomes, options)
    rows = source.collect([], lambda rows: rows, list(source.schema)).cast({pl.Categorical: pl.String})
    shape = from_arrow_schema(rows.clear().to_arrow(compat_level=pl.CompatLevel.oldest()).schema)
    schema = arrow_schema(shape)
    blocks = [(block.write_ipc(None).getvalue(),) for block in rows.iter_slices(limits.BATCH_ROWS)]

    def unpack(batches: Iterable[pa.RecordBatch]) -> Batches:
        for batch in batches:
            for content in batch["content"].to_pylist():
                yield from as_arrow(pl.read_ipc(content), schema)

    return frame.sparkSession.createDataFrame(blocks, "content binary").mapInArrow(unpack, shape)


def _to_polars(frame: DataFrame) -> pl.DataFrame:
    found = collect(relay(frame, lambda batches: ((RESULT, from_arrow(batch)) for batch in batches)))
    return pl.concat(found) if found else pl.DataFrame(schema=schema_of(arrow_schema(frame.schema)))


def _column(name: str) -> Column:
    return functions.col(f"`{name.replace('`', '``')}`")
