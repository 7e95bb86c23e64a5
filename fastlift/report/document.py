"""The report as data: sentences, tables whose numbers are still numbers, and charts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fastlift.measures.measure import Format

Spec = dict[str, Any]  # Vega-Lite
Cells = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Text:
    text: str
    is_brief: bool = True  # a terminal or a chat message gets it too


class Field(NamedTuple):
    header: str
    format: Format
    is_interval: bool = False  # its cells are pairs


@dataclass(frozen=True)
class Mixed:
    """A cell in a column whose rows hold different kinds of number."""

    value: float
    format: Format


@dataclass(frozen=True)
class Table:
    name: str
    fields: Sequence[Field]
    rows: Cells
    footnote: str = ""
    is_brief: bool = True
    by_segment: dict[int, Cells] = field(default_factory=dict)  # its rows once a segment is chosen
    name_by_segment: str = ""  # if a writer with no menu should give those rows a table of their own


class Lines(NamedTuple):
    """A chart's main lines, for a writer that draws its own charts."""

    x: Field
    y: Field
    points: dict[str, Sequence[tuple[Any, float]]]
    guides: Sequence[str] = ()  # those of the lines that are drawn in grey: the first dashed, the second dotted


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    spec: Spec
    lines: Lines | None = None
    is_brief: Literal[False] = False


class Section(NamedTuple):
    heading: str
    blocks: Sequence[Text | Table | Figure]


@dataclass(frozen=True)
class Document:
    title: str
    headline: str
    outcome: str | None  # of a check
    warnings: Sequence[str]
    lead: Sequence[Text]
    facts: Sequence[tuple[str, str]]
    sections: Sequence[Section]
    notes: Sequence[str]
    command: str
    segments: dict[int, str] = field(default_factory=dict)  # those that can be chosen, by group
    chosen: int = 0

    @property
    def figures(self) -> list[Figure]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]

    @property
    def tables(self) -> list[Table]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Table)]


class Room(NamedTuple):
    """How much a writer can show."""

    bins: int
    segments: int  # rows of a table
    choices: int = 0  # segments with curves and bins of their own. Without any, no chart is drawn
