"""Numbers as people read them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from fastlift.findings.finding import Estimate
from fastlift.measures.measure import Format
from fastlift.report.document import Cells, Field, Mixed
from fastlift.report.sentences import say
from fastlift.text import decimal, percent, quantity


def times(lift: float | None) -> str:
    return "-" if lift is None else f"{lift:,.{1 if lift >= 2 else 2}f}x"


def whole_percent(share: float | None) -> str:
    """Rounded, unless that would turn "nearly all" into "all" or blur a small share."""
    return percent(share, trim=True) if share is None or not 0.1 <= share <= 0.99 else f"{share:.0%}"


def depth(share: float | None) -> str:
    return percent(share, trim=True)


def money(value: float | None) -> str:
    return decimal(value, 0 if value is None or abs(value) >= 1000 or value == round(value) else 2)


def significant(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value) or not 1e-6 <= abs(value) < 1e15:
        return "-" if value is None else f"{value:.{digits}g}"
    return decimal(value, max(digits - 1 - math.floor(math.log10(abs(value))), 0))


def about(value: float) -> str:
    return quantity(float(f"{value:.3g}"))


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else decimal(value, 3)


SHOW: dict[Format, Callable[[Any], str]] = {
    "whole": lambda value: f"{value:,.0f}",
    "count": quantity,
    "share": percent,
    "rate": significant,
    "lift": decimal,
    "fine": lambda value: decimal(value, 3),
    "money": money,
    "score": lambda value: significant(value, 4),
    "p": p_value,
    "text": str,
}


def span(low: float | None, high: float | None, show: Callable[[Any], str] = decimal) -> str:
    return "-" if low is None or high is None else say("$low to $high", low=show(low), high=show(high))


def interval(estimate: Estimate, show: Callable[[Any], str] = decimal) -> str:
    return span(estimate.low, estimate.high, show)


def as_text(fields: Sequence[Field], rows: Cells) -> list[list[str]]:
    """A table's cells, with one number of decimals down each column."""
    columns = [_column(field, values) for field, values in zip(fields, zip(*rows, strict=True), strict=bool(rows))]
    return [list(row) for row in zip(*columns, strict=True)]


def _column(field: Field, values: Sequence[Any]) -> list[str]:
    show = SHOW[field.format]
    if field.is_interval:
        return [span(low, high, show) for low, high in values]
    known = [value for value in values if value is not None]
    if known and isinstance(known[0], Mixed):
        return ["-" if own is None else SHOW[own.format](own.value) for own in values]
    if field.format == "score":
        show = _distinct_scores(known).__getitem__
    elif field.format == "count" and max(map(abs, known), default=0) >= 1:
        # With a decimal throughout if ties or weights split a small count.
        places = int(max(known) < 1000 and any(abs(value - round(value)) >= 0.05 for value in known))
        return [decimal(value, places) for value in values]
    return ["-" if value is None else show(value) for value in values]


def _distinct_scores(scores: Sequence[float]) -> dict[float, str]:
    """The scores with aligned decimals, as few as tell them apart."""
    values = set(map(float, scores))
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    is_whole = all(value.is_integer() for value in values)
    fewest = 0 if is_whole or not largest else max(3 - math.floor(math.log10(largest)), 1)
    fixed = [f".{places}f" for places in range(fewest, 9)] if largest < 1e12 else []
    for form in [*fixed, *(f".{digits}g" for digits in range(4, 18))]:
        texts = {value: format(value, form) for value in values}
        if len(set(texts.values())) == len(values):
            break
    return texts
