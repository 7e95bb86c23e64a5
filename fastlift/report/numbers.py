"""Numbers as people read them. An unknown number is written as a dash."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from fastlift.findings.finding import Estimate
from fastlift.measures.measure import Format
from fastlift.report.document import Cells, Field, Mixed
from fastlift.report.sentences import say
from fastlift.text import decimal, percent, quantity

_UNKNOWN = "-"
_LARGE = 1000  # from here up, money and counts have no decimals
_LEAST_VISIBLE_FRACTION = 0.05  # a smaller one is lost at one decimal

# Outside this range, a number is written with an exponent.
_SMALLEST_PLAIN = 1e-6
_LARGEST_PLAIN = 1e15

_LEAST_SCORE_DIGITS = 4
_MOST_SCORE_DIGITS = 17  # enough to tell any two floats apart
_MOST_SCORE_PLACES = 8
_LARGEST_PLAIN_SCORE = 1e12


def times(lift: float | None) -> str:
    """Write a lift as a multiple, as in "1.25x" or "3.4x"."""
    if lift is None:
        return _UNKNOWN
    places = 1 if lift >= 2 else 2
    return f"{lift:,.{places}f}x"


def whole_percent(share: float | None) -> str:
    """Round a share to a whole percentage, unless that would turn "nearly all" into "all" or blur a small share."""
    if share is not None and 0.1 <= share <= 0.99:
        return f"{share:.0%}"
    return percent(share, trim=True)


def depth(share: float | None) -> str:
    """Write how far down the ranking a cut lies, as in "10%" or "12.5%"."""
    return percent(share, trim=True)


def money(value: float | None) -> str:
    """Write a sum of money with two decimals, or with none if it is large or whole."""
    if value is None:
        return _UNKNOWN
    if abs(value) >= _LARGE or value == round(value):
        return decimal(value, 0)
    return decimal(value, 2)


def significant(number: float | None, digits: int = 3) -> str:
    """Write a number with some significant digits. The digits before the point are all kept."""
    if number is None:
        return _UNKNOWN
    if not _SMALLEST_PLAIN <= abs(number) < _LARGEST_PLAIN:
        return f"{number:.{digits}g}"
    return decimal(number, max(_places_for(number, digits), 0))


def about(number: float) -> str:
    """Round an estimate to three significant digits, as in "12,300"."""
    return quantity(float(f"{number:.3g}"))


def p_value(probability: float) -> str:
    """Write a p-value with three decimals, but never as 0."""
    return "<0.001" if probability < 0.001 else decimal(probability, 3)


# How a lone number of each format is written.
SHOW: dict[Format, Callable[[Any], str]] = {
    "whole": lambda count: f"{count:,.0f}",
    "count": quantity,
    "share": percent,
    "rate": significant,
    "lift": decimal,
    "fine": lambda number: decimal(number, 3),
    "money": money,
    "score": lambda score: significant(score, _LEAST_SCORE_DIGITS),
    "p": p_value,
    "text": str,
}


def span(low: float | None, high: float | None, show: Callable[[Any], str] = decimal) -> str:
    """Write a range, as in "1.20 to 1.45". `show` writes each end."""
    if low is None or high is None:
        return _UNKNOWN
    return say("$low to $high", low=show(low), high=show(high))


def interval(estimate: Estimate, show: Callable[[Any], str] = decimal) -> str:
    """Write an estimate's 95% interval as a range."""
    return span(estimate.low, estimate.high, show)


def has_visible_fraction(count: float) -> bool:
    """Tell whether a count, which ties and weights can split, differs from a whole number at one decimal."""
    return abs(count - round(count)) >= _LEAST_VISIBLE_FRACTION


def as_text(fields: Sequence[Field], rows: Cells) -> list[list[str]]:
    """Write a table's cells, row by row. Scores and counts get one number of decimals down each column."""
    if not rows:
        return []
    columns = zip(*rows, strict=True)
    written_columns = [_column_as_text(field, cells) for field, cells in zip(fields, columns, strict=True)]
    return [list(row) for row in zip(*written_columns, strict=True)]


def _column_as_text(field: Field, cells: Sequence[Any]) -> list[str]:
    if field.is_interval:
        return [span(bounds.low, bounds.high, SHOW[field.format]) for bounds in cells]
    show = _formatter_of_column(field, [cell for cell in cells if cell is not None])
    return [_UNKNOWN if cell is None else show(cell) for cell in cells]


def _formatter_of_column(field: Field, known_cells: Sequence[Any]) -> Callable[[Any], str]:
    if not known_cells:
        return SHOW[field.format]
    if isinstance(known_cells[0], Mixed):
        return lambda cell: SHOW[cell.format](cell.value)
    if field.format == "score":
        text_by_score = _distinct_scores(known_cells)
        return lambda score: text_by_score[score]
    if field.format == "count" and max(map(abs, known_cells)) >= 1:
        # With a decimal throughout if ties or weights split a small count.
        needs_decimal = max(known_cells) < _LARGE and any(map(has_visible_fraction, known_cells))
        places = 1 if needs_decimal else 0
        return lambda count: decimal(count, places)
    return SHOW[field.format]


def _distinct_scores(scores: Sequence[float]) -> dict[float, str]:
    """Write the scores with aligned decimals, as few as tell them apart."""
    distinct = set(map(float, scores))
    for format_spec in _score_formats(distinct):
        text_by_score = {score: format(score, format_spec) for score in distinct}
        if len(set(text_by_score.values())) == len(distinct):
            break
    return text_by_score


def _score_formats(scores: set[float]) -> list[str]:
    """List the formats to try: ever more decimals, and then ever more significant digits."""
    by_digits = [f".{digits}g" for digits in range(_LEAST_SCORE_DIGITS, _MOST_SCORE_DIGITS + 1)]
    largest = max((abs(score) for score in scores if math.isfinite(score)), default=0)
    if largest >= _LARGEST_PLAIN_SCORE:
        return by_digits
    if largest == 0 or all(score.is_integer() for score in scores):
        fewest_places = 0
    else:
        fewest_places = max(_places_for(largest, _LEAST_SCORE_DIGITS), 1)
    by_places = [f".{places}f" for places in range(fewest_places, _MOST_SCORE_PLACES + 1)]
    return by_places + by_digits


def _places_for(number: float, digits: int) -> int:
    """Count the decimals that give a number so many significant digits. A large number needs fewer than none."""
    return digits - 1 - math.floor(math.log10(abs(number)))
