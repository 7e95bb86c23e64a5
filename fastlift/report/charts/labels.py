"""Short names that stay distinct. Tooltips and tables give them whole."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

# Widths are in Latin characters. A Chinese one, for example, counts as two.
_LABEL_WIDTH = 26
_HEAD_WIDTH = 6  # of what comes before the "…" in a name that loses its middle
_PIXELS_PER_CHARACTER = 7
# How many characters a label shows, from the first one in which its name differs from the others.
_LEAST_DIFFERING = 4
_DIFFERING_AFTER_CUT = 8

# Vega keeps names as the keys of JavaScript objects, where these are taken. A tooltip treats the last two apart.
_SPECIAL_KEYS = {
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
    "__proto__",
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
    "title",
    "image",
}


def labels(names: Sequence[str], reserved: Iterable[str] = ()) -> list[str]:
    """Shorten names to fit a legend or an axis, and keep them distinct from each other and from `reserved`."""
    return distinct([_shortened(name, names) for name in names], reserved)


def label_of(name: str) -> str:
    """Shorten a name that has no others to be told apart from."""
    return labels([name])[0]


def distinct(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Make whole names safe to use as keys in a chart.

    A name that is reserved, or that came earlier, gets a number: "north (2)". One that JavaScript would treat
    specially, or reorder because it is an integer, gets a trailing space.
    """
    taken = set(reserved)
    distinct_names = []
    for name in names:
        candidate = name
        if name in _SPECIAL_KEYS or name.isdigit():
            candidate += " "
        copy_number = 1
        while candidate in taken:
            copy_number += 1
            candidate = f"{name} ({copy_number})"
        taken.add(candidate)
        distinct_names.append(candidate)
    return distinct_names


def widest_in_pixels(names: Iterable[str]) -> int:
    """Estimate how wide the widest of the names is drawn."""
    return _PIXELS_PER_CHARACTER * max(map(cell_len, names), default=0)


def _shortened(name: str, all_names: Sequence[str]) -> str:
    """Cut a long name, but keep the place where it first differs from the name most like it."""
    if cell_len(name) <= _LABEL_WIDTH:
        return name
    shared_length = max((_shared_length(name, other) for other in all_names if other != name), default=0)
    if cell_len(name[: shared_length + _LEAST_DIFFERING]) >= _LABEL_WIDTH:
        name = _without_middle(name, shown_up_to=shared_length + _DIFFERING_AFTER_CUT)
    if cell_len(name) <= _LABEL_WIDTH:
        return name
    return set_cell_size(name, _LABEL_WIDTH - 1).rstrip() + "…"


def _without_middle(name: str, shown_up_to: int) -> str:
    """Drop just enough after the head for the characters before index `shown_up_to` to fit in a label."""
    head = set_cell_size(name, _HEAD_WIDTH).rstrip()
    width_after_ellipsis = _LABEL_WIDTH - _HEAD_WIDTH - 1
    start = 0
    while cell_len(name[start:shown_up_to]) >= width_after_ellipsis:
        start += 1
    return f"{head}…{name[start:]}"


def _shared_length(first: str, second: str) -> int:
    """Count the characters that two names have in common at their start."""
    for index, (in_first, in_second) in enumerate(zip(first, second, strict=False)):
        if in_first != in_second:
            return index
    return min(len(first), len(second))
