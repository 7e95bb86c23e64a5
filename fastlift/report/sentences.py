"""Where a template becomes text. A template is a whole sentence, clause or name, with `$named` placeholders.

Each is a literal inside `say`, `say_counted` or `template`, so that gettext's tools can collect them all:

    pybabel extract fastlift/report -k say -k say_counted:1,2 -k template
"""

from collections.abc import Iterable, Sequence
from functools import cache
from string import Template

from fastlift.text import quantity, quoted

_MOST_LISTED = 5


def say(text: str, /, **values: object) -> str:
    """Fill in a template. Users' text goes in `values`, where a `$` is only a `$`."""
    return _as_format(text).format_map(values)


@cache
def _as_format(text: str) -> str:
    """Rewrite `$name` as `{name}`.

    `str.format` is several times as fast as `Template`, and the charts' tooltips fill in hundreds of templates.
    """
    escaped = Template(text.replace("{", "{{").replace("}", "}}"))
    return escaped.substitute({name: "{" + name + "}" for name in escaped.get_identifiers()})


def say_counted(of_one: str, of_many: str, count: float, /, **values: object) -> str:
    """Fill in the singular or the plural template, as `count` requires. Either may show it as `$count`."""
    return say(of_one if count == 1 else of_many, count=quantity(count), **values)


def template(text: str) -> str:
    """Mark a template that is filled in later, so that it is collected with the others."""
    return text


def after_lead_in(sentence: str) -> str:
    """Put a sentence's first letter in lower case, so that it can follow a lead-in such as "Today,"."""
    return sentence[0].lower() + sentence[1:]


def with_commas(names: Sequence[str], most: int = _MOST_LISTED, total: int | None = None) -> str:
    """List the first `most` names, and count the rest. Give `total` if `names` holds only the first few.

    Error messages use `text.listed` instead, whose words are not a template and so cannot be translated.
    """
    shown = ", ".join(names[:most])
    unnamed = (total or len(names)) - most
    if unnamed > 0:
        return say("$items and $count more", items=shown, count=f"{unnamed:,}")
    return shown


def with_and(names: Sequence[str], most: int = _MOST_LISTED, total: int | None = None) -> str:
    """List names as `with_commas` does, but put "and" before the last if all are shown."""
    count = total or len(names)
    if 1 < count <= most:
        return say("$items and $last", items=", ".join(names[:-1]), last=names[-1])
    return with_commas(names, most, total)


def with_or(names: Sequence[str]) -> str:
    """List one or more names, with "or" between each two."""
    text = names[0]
    for name in names[1:]:
        text = say("$items or $last", items=text, last=name)
    return text


def all_quoted(names: Iterable[object]) -> list[str]:
    """Make each of a user's names safe to show, and put it in quotation marks."""
    return [quoted(name) for name in names]
