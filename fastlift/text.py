"""Numbers and users' text, made fit for a message."""

import os
import re
import shlex
from collections.abc import Collection, Sequence
from typing import Any

# Control characters, line separators, changes of writing direction, and lone surrogates.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# In these patterns the groups are kept, and the rest of a match is the secret.
_URL_QUERY = re.compile(r"(https?://[^\s?#]*[?#])[^\s\"']+|(\w://[^\s?]*\?)[^\s\"']*=[^\s\"']*", re.IGNORECASE)
_URL_LOGIN = re.compile(r"(https?://)[^\s/?]+@|(\w://)[^\s/:@]+:[^\s@]+@", re.IGNORECASE)
_SPARK_CONNECT_TOKEN = re.compile(r"(;token=)[^\s;]+", re.IGNORECASE)
_SIGNATURE = re.compile(r"(\b(?:sig|signature|x-amz-signature|x-amz-security-token)=)[^\s&\"']+", re.IGNORECASE)

_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE)_.*(KEY|KEY_ID|SECRET|TOKEN|CONNECTION_STRING)")
_SHORTEST_SECRET = 12  # replacing a short placeholder key such as "test" would garble ordinary words

_LONGEST_QUOTE = 80
_LONGEST_ERROR = 600


def redact(text: str) -> str:
    """Remove URL signatures, URL logins and the cloud keys that the environment holds."""
    text = _URL_QUERY.sub(r"\1\2REDACTED", text)
    text = _URL_LOGIN.sub(r"\1\2REDACTED@", text)
    text = _SPARK_CONNECT_TOKEN.sub(r"\1REDACTED", text)
    text = _SIGNATURE.sub(r"\1REDACTED", text)
    for variable in filter(_SECRET_VARIABLE.fullmatch, os.environ):
        secret = os.environ[variable]
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "REDACTED")
    return text


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal."""
    return _CONTROL.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def shorten(text: str, width: int) -> str:
    """Cut a text to `width` characters. The middle goes, because long names tend to differ at either end."""
    if len(text) <= width:
        return text
    tail_length = width // 3
    head_length = width - tail_length - len("…")
    return f"{text[:head_length]}…{text[-tail_length:]}"


def quoted(value: object) -> str:
    """Put a user's name, path or value in quotes for a message. It is redacted, made printable and shortened."""
    text = printable(redact(str(value)))
    return f'"{shorten(text, _LONGEST_QUOTE)}"'


def as_argument(value: object) -> str:
    """Write a value in full, as it must be typed in a shell, so that a hint works when it is followed."""
    text = printable(redact(str(value)))
    if re.fullmatch(r"[\w.,:%/+-]+", text):
        return text
    if re.search(r'["$`\\!]', text):  # a shell would act on these even between double quotes
        return shlex.quote(text)
    return f'"{text}"'


def one_of(flag: str, values: Sequence[object], most: int = 8) -> str:
    """Spell out a flag with each of its choices, as in "--label a or --label b", so that a hint picks none."""
    choices = " or ".join(f"{flag} {as_argument(choice)}" for choice in values[:most])
    if len(values) > most:
        return f"{choices} and so on"
    return choices


def first_line(error: BaseException | str) -> str:
    """Return the first line of a library's error, without its full stop, to go inside one of our sentences."""
    line, _, _ = str(error).strip().partition("\n")
    return printable(line.rstrip(". "))[:_LONGEST_ERROR]


def listed(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """Join the first `most` items with commas, and count the rest, as in "a, b and 3 more".

    `total` is the length of the whole list, where `items` is only its start.
    """
    shown = ", ".join(items[:most])
    not_shown = (total or len(items)) - most
    if not_shown > 0:
        return f"{shown} and {not_shown:,} more"
    return shown


def segment_name(values: Sequence[Any], periods: Sequence[str | None]) -> str:
    """Name a segment by its value in each `by` column, as in "north / 2025 Q1".

    `periods` has each column's period, such as "month", or None if its values are not grouped by one.
    """
    return printable(" / ".join(map(_segment_value_name, values, periods)))


def _segment_value_name(segment_value: Any, period: str | None) -> str:
    if segment_value is None:
        return "(missing)"
    if segment_value == "":
        return "(empty)"
    if period == "quarter":
        quarter = (segment_value.month + 2) // 3
        return f"{segment_value.year} Q{quarter}"
    text = str(segment_value)
    if isinstance(segment_value, bool):
        text = text.lower()
    if period == "month":
        return text[: len("YYYY-MM")]
    if period == "year":
        return text[: len("YYYY")]
    return text


def free_name(name: str, taken: Collection[str], prefix: str = "by_") -> str:
    """Put `prefix` before a name as often as it takes to differ from those that are `taken`."""
    while name in taken:
        name = prefix + name
    return name


def counted(count: float, noun: str) -> str:
    """Write a count with its noun, as in "1 row" or "1,200 rows"."""
    plural_ending = "" if count == 1 else "s"
    return f"{quantity(count)} {noun}{plural_ending}"


def quantity(value: float | None) -> str:
    """Write a count, which ties and weights can make fractional. The larger it is, the fewer decimals it keeps."""
    if value is None:
        return "-"
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:,.1f}".removesuffix(".0")


def percent(share: float | None, *, trim: bool = False) -> str:
    """Write a share as a percentage with one decimal, or two significant digits below 1%. `trim` drops a ".0"."""
    if share is None:
        return "-"
    number_format = ".2g" if 0 < share < 0.01 else "z.1f"
    digits = format(share * 100, number_format)
    if trim:
        digits = digits.removesuffix(".0")
    return f"{digits}%"


def decimal(value: float | None, places: int = 2) -> str:
    """Write a number with thousands separators and fixed decimals. One that rounds to zero has no minus sign."""
    if value is None:
        return "-"
    return f"{value:z,.{places}f}"


def exact(value: float) -> str:
    """Write a cut-off in full, because a rounded one would select other rows."""
    return repr(value).removesuffix(".0")
