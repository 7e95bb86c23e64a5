"""Numbers and users' text, made fit for a message."""

import os
import re
import shlex
from collections.abc import Collection, Sequence
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_URL_QUERY = re.compile(r"(https?://[^\s?#]*[?#])[^\s\"']+|(\w://[^\s?]*\?)[^\s\"']*=[^\s\"']*", re.IGNORECASE)
_URL_LOGIN = re.compile(r"(https?://)[^\s/?]+@|(\w://)[^\s/:@]+:[^\s@]+@", re.IGNORECASE)
_CONNECT_TOKEN = re.compile(r"(;token=)[^\s;]+", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE)_.*(KEY|KEY_ID|SECRET|TOKEN|CONNECTION_STRING)")
_SIGNATURE = re.compile(r"(\b(?:sig|signature|x-amz-signature|x-amz-security-token)=)[^\s&\"']+", re.IGNORECASE)


def redact(text: str) -> str:
    """Remove URL signatures, URL logins and the cloud keys that the environment holds."""
    text = _URL_QUERY.sub(r"\1\2REDACTED", text)
    text = _URL_LOGIN.sub(r"\1\2REDACTED@", text)
    text = _CONNECT_TOKEN.sub(r"\1REDACTED", text)
    text = _SIGNATURE.sub(r"\1REDACTED", text)
    for name in filter(_SECRET_VARIABLE.fullmatch, os.environ):
        # Short placeholder keys such as "test" would garble ordinary words.
        if len(os.environ[name]) >= 12:
            text = text.replace(os.environ[name], "REDACTED")
    return text


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shorten(text: str, width: int) -> str:
    """Cut from the middle, because long names tend to differ at either end."""
    if len(text) <= width:
        return text
    tail = width // 3
    return f"{text[: width - tail - 1]}…{text[-tail:]}"


def quoted(value: object) -> str:
    return f'"{shorten(printable(redact(str(value))), 80)}"'


def as_argument(value: object) -> str:
    """In full, as it must be typed in a shell, so that a hint works when it is followed."""
    text = printable(redact(str(value)))
    if re.fullmatch(r"[\w.,:%/+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def one_of(flag: str, values: Sequence[object], most: int = 8) -> str:
    """Every choice spelled out, so that a hint picks none for the user."""
    choices = " or ".join(f"{flag} {as_argument(value)}" for value in values[:most])
    return choices + (" and so on" if len(values) > most else "")


def first_line(error: BaseException | str) -> str:
    return printable(str(error).strip().partition("\n")[0].rstrip(". "))[:600]


def listed(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    shown, more = ", ".join(items[:most]), (total or len(items)) - most
    return f"{shown} and {more:,} more" if more > 0 else shown


def segment_name(values: Sequence[Any], periods: Sequence[str | None]) -> str:
    def name(value: Any, period: str | None) -> str:
        if value is None or value == "":
            return "(missing)" if value is None else "(empty)"
        if period == "quarter":
            return f"{value.year} Q{(value.month + 2) // 3}"
        return (str(value).lower() if isinstance(value, bool) else str(value))[
            : {"month": 7, "year": 4}.get(period or "")
        ]

    return printable(" / ".join(map(name, values, periods)))


def free_name(name: str, taken: Collection[str], prefix: str = "by_") -> str:
    while name in taken:
        name = prefix + name
    return name


def counted(count: float, noun: str) -> str:
    return f"{quantity(count)} {noun}{'' if count == 1 else 's'}"


def quantity(value: float | None) -> str:
    """A count, which ties and weights can make fractional."""
    if value is None:
        return "-"
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:,.1f}".removesuffix(".0")


def percent(share: float | None, *, trim: bool = False) -> str:
    if share is None:
        return "-"
    text = f"{share * 100:.2g}" if 0 < share < 0.01 else f"{share * 100:z.1f}"
    return f"{text.removesuffix('.0') if trim else text}%"


def decimal(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{value:z,.{places}f}"


def exact(value: float) -> str:
    """A cut-off in full: a rounded one would select other rows."""
    return repr(value).removesuffix(".0")
