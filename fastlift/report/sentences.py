"""Where a template becomes text. A template is a whole sentence, clause or name, with `$named` placeholders.

Each is a literal inside `say`, `say_counted` or `template`, so that gettext's tools can collect them all:

    pybabel extract fastlift/report -k say -k say_counted:1,2 -k template
"""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from string import Template

from fastlift.text import quantity, quoted


def say(text: str, /, **values: object) -> str:
    """Users' text goes in `values`, where a `$` is only a `$`."""
    return _as_format(text).format_map(values)


@cache
def _as_format(text: str) -> str:
    """`str.format` fills a template several times as fast, and the charts' tooltips fill hundreds."""
    escaped = Template(text.replace("{", "{{").replace("}", "}}"))
    return escaped.substitute({name: "{" + name + "}" for name in escaped.get_identifiers()})


def say_counted(of_one: str, of_many: str, count: float, /, **values: object) -> str:
    """Both templates get `$count`."""
    return say(of_one if count == 1 else of_many, count=quantity(count), **values)


def template(text: str) -> str:
    """Mark a template that is filled in later."""
    return text


def after_lead_in(sentence: str) -> str:
    """A sentence as it is written after a lead-in, such as "Today,"."""
    return sentence[0].lower() + sentence[1:]


def with_commas(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """The first items, and how many more there are."""
    shown = ", ".join(items[:most])
    more = (total or len(items)) - most
    return say("$items and $count more", items=shown, count=f"{more:,}") if more > 0 else shown


def with_and(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """Like `with_commas`, but a list that is shown whole ends in "and"."""
    if 1 < (total or len(items)) <= most:
        return say("$items and $last", items=", ".join(items[:-1]), last=items[-1])
    return with_commas(items, most, total)


def with_or(items: Sequence[str]) -> str:
    return reduce(lambda earlier, item: say("$items or $last", items=earlier, last=item), items)


def all_quoted(names: Iterable[object]) -> list[str]:
    return [quoted(name) for name in names]
