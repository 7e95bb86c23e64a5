"""The nested types in which models store a probability for each class."""

from typing import NamedTuple

import polars as pl

# The values of a Spark ML vector's field "type".
_SPARSE = 0
_DENSE = 1

# The usual names of the two fields of a pair, in order of preference.
_LABEL_FIELDS = ("label", "class", "class_name", "classname", "category", "name", "tag", "key")
_PROBABILITY_FIELDS = ("prob", "probability", "score", "confidence", "p", "value")


class PairFields(NamedTuple):
    """The names of the fields in a list of structs that each pair a class with its probability."""

    label: str
    probability: str


def pair_fields(dtype: pl.DataType) -> PairFields | None:
    """Recognise a list of pairs, such as BigQuery ML's `{label, prob}` or a map. Return None for any other type."""
    if not (isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct)):
        return None
    spellings = {field.name.lower(): field.name for field in dtype.inner.fields}
    labels = [spellings[name] for name in _LABEL_FIELDS if name in spellings]
    probabilities = [spellings[name] for name in _PROBABILITY_FIELDS if name in spellings]
    if labels and probabilities:
        return PairFields(labels[0], probabilities[0])
    return None


def is_vector(dtype: pl.DataType) -> bool:
    """Say whether a type's elements are known by position, as in a list, an array or a Spark ML vector."""
    if isinstance(dtype, pl.List | pl.Array):
        return pair_fields(dtype) is None
    return is_spark_vector(dtype)


def is_spark_vector(dtype: pl.DataType) -> bool:
    """Say whether a type is the struct in which Spark ML stores a vector."""
    return isinstance(dtype, pl.Struct) and set(dtype.to_schema()) == {"type", "size", "indices", "values"}


def vector_length(vectors: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Count the elements of each row's vector."""
    if is_spark_vector(dtype):
        return pl.coalesce(vectors.struct["size"], vectors.struct["values"].list.len())  # a dense one has no size
    if isinstance(dtype, pl.Array):
        return vectors.arr.len()
    return vectors.list.len()


def vector_element(vectors: pl.Expr, dtype: pl.DataType, position: int) -> pl.Expr:
    """Pick the element at a position, counted from 0, of each row's vector."""
    if is_spark_vector(dtype):
        return _spark_element(vectors, position)
    if isinstance(dtype, pl.Array):
        vectors = vectors.arr.to_list()
    return vectors.list.get(position, null_on_oob=True)


def _spark_element(vectors: pl.Expr, position: int) -> pl.Expr:
    """A dense vector lists every element. A sparse one lists those other than 0, in ascending position."""
    elements = vectors.struct["values"]
    if_dense = elements.list.get(position, null_on_oob=True)

    positions = vectors.struct["indices"].cast(pl.List(pl.Int64))
    listed_before = positions.list.eval(pl.element() < position).list.sum()
    is_listed = positions.list.get(listed_before, null_on_oob=True) == position
    if_sparse = pl.when(is_listed).then(elements.list.get(listed_before, null_on_oob=True)).otherwise(0.0)

    storage = vectors.struct["type"]
    return pl.when(storage == _DENSE).then(if_dense).when(storage == _SPARSE).then(if_sparse)
