"""The report as data: sentences, tables whose numbers are still numbers, and charts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fastlift.measures.measure import Format
from fastlift.ranking.tally import POOLED

Spec = dict[str, Any]  # Vega-Lite
Cells = Sequence[Sequence[Any]]  # the rows of a table, each with a cell per field


@dataclass(frozen=True)
class Text:
    """A paragraph. Like a table, it is *brief* if a terminal or a chat message gets it too, and not only the page."""

    text: str
    is_brief: bool = True


class Field(NamedTuple):
    """The header of a table's column or a chart's axis, and the format of its values."""

    header: str
    format: Format
    is_interval: bool = False  # its cells are `Bounds`


class Bounds(NamedTuple):
    """A cell that holds the two ends of a 95% interval."""

    low: float | None
    high: float | None


@dataclass(frozen=True)
class Mixed:
    """A cell with a format of its own, in a column whose rows hold different kinds of number."""

    value: float
    format: Format


@dataclass(frozen=True)
class Table:
    """A table whose cells are not yet formatted, so that a workbook can hold them as numbers."""

    name: str
    fields: Sequence[Field]
    rows: Cells
    footnote: str = ""
    is_brief: bool = True
    by_segment: dict[int, Cells] = field(default_factory=dict)  # by group, its rows once that segment is chosen
    name_by_segment: str = ""  # if a writer with no menu should give those rows a table of their own


class Lines(NamedTuple):
    """A chart's main lines, for a writer that draws its own charts."""

    x: Field
    y: Field
    points: dict[str, Sequence[tuple[Any, float]]]  # by the line's name, the x and y of each point
    guides: Sequence[str] = ()  # those of the lines that are drawn in grey: the first dashed, the second dotted


@dataclass(frozen=True)
class Figure:
    """A chart, with the words that stand above it. Its files are called by `name`."""

    name: str
    title: str
    caption: str
    spec: Spec
    lines: Lines | None = None
    is_brief: Literal[False] = False


Block = Text | Table | Figure


class Section(NamedTuple):
    """A heading, and the paragraphs, tables and charts under it."""

    heading: str
    blocks: Sequence[Block]

    @property
    def brief_blocks(self) -> list[Text | Table]:
        """The blocks that a terminal or a chat message shows."""
        return [block for block in self.blocks if isinstance(block, Text | Table) and block.is_brief]

    @property
    def has_several_brief_tables(self) -> bool:
        return sum(isinstance(block, Table) for block in self.brief_blocks) > 1


class Fact(NamedTuple):
    """An entry in the list of what was evaluated, such as the source or the label."""

    name: str
    text: str


@dataclass(frozen=True)
class Document:
    """All that a report says. A writer lays it out, and needs nothing else."""

    title: str
    headline: str
    outcome: str | None  # of a check
    warnings: Sequence[str]
    lead: Sequence[Text]  # the paragraphs under the headline
    facts: Sequence[Fact]
    sections: Sequence[Section]
    notes: Sequence[str]
    command: str  # that makes these results
    segments: dict[int, str] = field(default_factory=dict)  # by group, the names in the page's menu
    chosen: int = POOLED  # the group that the page opens on

    @property
    def blocks(self) -> list[Block]:
        """The blocks of all the sections, in order."""
        return [block for section in self.sections for block in section.blocks]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]


class DisplayLimits(NamedTuple):
    """The most that a writer shows of a run that has many bins or segments."""

    bins: int  # rows in a table of bins
    segments: int  # rows in a table of segments, failed tests or days
    choices: int = 0  # segments with curves and bins of their own. Without any, no chart is drawn
