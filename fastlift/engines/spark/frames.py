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
from fastlift.engines.matches import Matching
from fastlift.engines.spark.engine import NO_PART, Batches, Record, SparkEngine, collect, run_tasks
from fastlift.options import Options
from fastlift.rows import ids
from fastlift.rows.joining import EVENT, KEY, Join, OutcomeTable
from fastlift.rows.plan import RowPlan
from fastlift.sources.arrow import from_arrow, schema_of
from fastlift.sources.opening import open_source
from fastlift.sources.source import HEAD_ROWS, Part, Source, regroup

_SOURCE_NAME = "pyspark.DataFrame"
_LOOSE_KEY = f"{KEY}loose"  # the key without its letter case and padding
_SCORED_KEY = f"{KEY}scored"  # the scored row's key, where the outcome's stands beside it


class SparkFrame:
    """Gives a Spark frame the members of an `Input`. Spark joins the outcomes, by the keys of a local run."""

    def __init__(self, frame: DataFrame, options: Options, outcomes: Any, *, may_rename: bool) -> None:
        """The arguments are those of `open_input`. The outcomes may be a Spark frame or any local source."""
        self._scores = frame
        self.options = options
        self.source = _first_rows(frame)
        self.matching: Matching | None = None
        if outcomes is not None:
            self._join(outcomes, may_rename=may_rename)

    def engine(self, plan: RowPlan, carried: list[str]) -> SparkEngine:
        """Make the engine that scans the plan's columns, and the `carried` ones with them."""
        rows = self._rows(list(dict.fromkeys([*plan.columns, *carried])))
        return SparkEngine(rows, partial(_read_partition, plan, carried), cache(partial(self._survey, plan, rows)))

    def _join(self, outcomes: Any, *, may_rename: bool) -> None:
        is_in_spark = hasattr(outcomes, "mapInArrow")
        self._outcomes = outcomes if is_in_spark else _uploaded(outcomes, self.options, self._scores)
        some_outcomes = _first_rows(self._outcomes.orderBy(functions.rand(0)))
        some_outcomes.untyped = not is_in_spark
        join = Join.resolve(self.source, some_outcomes, self.options, may_rename=may_rename)
        self.source = OutcomeTable(some_outcomes, join).joined_to(self.source)
        self.options = join.options
        self._refuse_repeated_outcomes(join)
        self.matching = Matching(join, self._outcomes.count(), partial(self._near_miss, join))

    def _refuse_repeated_outcomes(self, join: Join) -> None:
        keys = _keyed(self._outcomes, join, [], is_scores=False)
        repeated = keys.dropna(subset=[KEY]).groupBy(KEY).count().filter("count > 1")
        count, example = repeated.select(functions.count("*"), functions.min(KEY)).collect()[0]
        if count:
            raise join.repeated_outcomes(count, example)

    def _rows(self, columns: list[str]) -> DataFrame:
        """The outcomes are joined on only if some of the columns come from them."""
        if not self.matching or self.matching.join.added.keys().isdisjoint(columns):
            return only(self._scores, columns)
        join = self.matching.join
        score_columns = [name for name in columns if name not in join.added]
        outcome_columns = [name for name in columns if name in join.columns]
        scores = _keyed(self._scores, join, score_columns, is_scores=True).withColumnRenamed(KEY, _SCORED_KEY)
        outcomes = _keyed(self._outcomes, join, outcome_columns, is_scores=False)
        if EVENT in join.added and EVENT not in join.columns:  # the outcomes list only the events
            outcomes = outcomes.withColumn(EVENT, functions.lit(True))
        return only(scores.join(outcomes, scores[_SCORED_KEY] == outcomes[KEY], "left"), columns)

    def _survey(self, plan: RowPlan, rows: DataFrame) -> tuple[int, pl.DataFrame]:
        row_count = self._scores.count()
        fraction = min(limits.SAMPLE_ROWS / max(row_count, 1), 1.0)
        sample = _to_polars(rows.sample(fraction=fraction, seed=0))
        return row_count, plan.clean(plan.query(sample.lazy()).select(plan.ranked_roles).collect())

    def _near_miss(self, join: Join) -> tuple[str, str] | None:
        """An outcome's key and a scored row's that both match nothing, but would match each other loosely."""
        scores = _keyed(self._scores, join, [], is_scores=True, with_loose_key=True)
        outcomes = _keyed(self._outcomes, join, [], is_scores=False, with_loose_key=True)
        unmatched_outcomes = outcomes.join(scores, KEY, "left_anti")
        unmatched_scores = scores.join(outcomes, KEY, "left_anti").withColumnRenamed(KEY, _SCORED_KEY)
        near_miss = unmatched_outcomes.join(unmatched_scores, _LOOSE_KEY).select(KEY, _SCORED_KEY).orderBy(KEY).first()
        if near_miss is None:
            return None
        return near_miss[KEY], near_miss[_SCORED_KEY]


def only(frame: DataFrame, names: list[str]) -> DataFrame:
    """Select columns by their exact names, which may hold dots and backticks."""
    return frame.select([_column(name) for name in names])


def arrow_schema(spark_schema: types.StructType) -> Any:
    """Return the Arrow schema in which Spark's tasks take and give rows of this Spark schema."""
    # Recent Spark releases must be told the timestamps' zone; earlier ones take no such argument.
    zone: dict[str, Any] = {}
    if "timezone" in inspect.signature(to_arrow_schema).parameters:
        zone["timezone"] = "UTC"
    return to_arrow_schema(spark_schema, **zone)


def as_arrow(rows: pl.DataFrame, schema: Any) -> Iterator[pa.RecordBatch]:
    """Convert rows to the batches that a task gives Spark. `schema` comes from `arrow_schema`."""
    yield from rows.to_arrow(compat_level=pl.CompatLevel.oldest()).cast(schema).to_batches()


@dataclass
class _FirstRows(Part):
    """The first rows of a Spark frame, fetched to the driver when they are asked for."""

    frame: DataFrame

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        yield _to_polars(only(self.frame, columns).limit(HEAD_ROWS)).lazy()


def _first_rows(frame: DataFrame) -> Source:
    """This source serves only to resolve columns."""
    schema = schema_of(arrow_schema(frame.schema))
    return Source([_FirstRows(_SOURCE_NAME, schema, frame)], [_SOURCE_NAME])


def _read_partition(plan: RowPlan, carried: list[str], batches: Batches) -> Iterator[pl.DataFrame]:
    for rows in regroup(map(from_arrow, batches), limits.BATCH_ROWS):
        rows = plan.query(rows.lazy(), carried).collect()
        if rows.height:
            yield plan.clean(rows.rechunk())


def _keyed(
    frame: DataFrame, join: Join, columns: list[str], *, is_scores: bool, with_loose_key: bool = False
) -> DataFrame:
    """Some columns of the scores or of the outcomes, and then each row's key, which Polars works out in the tasks."""
    id_names = join.scores_id if is_scores else join.outcomes_id
    key = join.scores_key if is_scores else join.outcomes_key
    key_type = types.StringType() if join.is_text else types.LongType()
    keys = [key]
    key_fields = [types.StructField(KEY, key_type)]
    if with_loose_key:
        keys.append(ids.loosely(key).alias(_LOOSE_KEY))
        key_fields.append(types.StructField(_LOOSE_KEY, key_type))
    key_schema = arrow_schema(types.StructType(key_fields))
    spark_schema = types.StructType([frame.schema[name] for name in columns] + key_fields)

    def add_keys(batches: Iterable[pa.RecordBatch]) -> Batches:
        for batch in batches:
            key_table = from_arrow(batch, id_names).select(keys).to_arrow().cast(key_schema)
            arrays = [batch[name] for name in columns]
            arrays += [key_column.combine_chunks() for key_column in key_table.columns]
            yield pa.record_batch(arrays, names=spark_schema.names)

    return only(frame, list(dict.fromkeys([*columns, *id_names]))).mapInArrow(add_keys, spark_schema)


def _uploaded(outcomes: Any, options: Options, scores: DataFrame) -> DataFrame:
    """Copy local outcomes into the scores' Spark session. Spark 3.5 takes no Arrow table, so they travel as bytes."""
    from pyspark.sql.pandas.types import from_arrow_schema

    source = open_source(outcomes, options)
    rows = source.collect([], lambda rows: rows, list(source.schema)).cast({pl.Categorical: pl.String})
    spark_schema = from_arrow_schema(rows.clear().to_arrow(compat_level=pl.CompatLevel.oldest()).schema)
    schema = arrow_schema(spark_schema)
    packed_batches = [(batch.write_ipc(None).getvalue(),) for batch in rows.iter_slices(limits.BATCH_ROWS)]

    def unpack(batches: Iterable[pa.RecordBatch]) -> Batches:
        for batch in batches:
            for content in batch["content"].to_pylist():
                yield from as_arrow(pl.read_ipc(content), schema)

    return scores.sparkSession.createDataFrame(packed_batches, "content binary").mapInArrow(unpack, spark_schema)


def _to_polars(frame: DataFrame) -> pl.DataFrame:
    def convert(batches: Batches) -> Iterator[Record]:
        for batch in batches:
            yield Record(NO_PART, from_arrow(batch))

    frames: list[pl.DataFrame] = [record.content for record in collect(run_tasks(frame, convert))]
    if not frames:
        return pl.DataFrame(schema=schema_of(arrow_schema(frame.schema)))
    return pl.concat(frames)


def _column(name: str) -> Column:
    escaped = name.replace("`", "``")
    return functions.col(f"`{escaped}`")
