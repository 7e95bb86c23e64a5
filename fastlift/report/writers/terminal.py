"""Plain text that can be pasted into a mail."""

from rich.cells import cell_len

from fastlift.report.charts.labels import labels
from fastlift.report.document import DisplayLimits, Document, Field, Section, Table, Text
from fastlift.report.numbers import as_text

LIMITS = DisplayLimits(bins=25, segments=20)
_FACT_NAME_WIDTH = 10
_NAME_COLUMNS = 3  # text in a table's first columns may be users' names, which are shortened


def write(document: Document) -> str:
    """Write the brief report, without the warnings and notes, which go to stderr."""
    passages = [
        [document.headline],
        [paragraph.text for paragraph in document.lead if paragraph.is_brief],
        [f"{fact.name:<{_FACT_NAME_WIDTH}} {fact.text}" for fact in document.facts],
    ]
    passages += [_section_lines(section) for section in document.sections]
    return "\n\n".join("\n".join(lines) for lines in passages if lines)


def _section_lines(section: Section) -> list[str]:
    if not section.brief_blocks:
        return []
    lines = [f"{section.heading}:"]
    for block in section.brief_blocks:
        if isinstance(block, Text):
            lines.append(block.text)
        else:
            lines += _table_lines(block, shows_name=section.has_several_brief_tables)
    return lines


def _table_lines(table: Table, *, shows_name: bool) -> list[str]:
    rows = as_text(table.fields, table.rows)
    columns = []
    for position, field in enumerate(table.fields):
        texts = [row[position] for row in rows]
        if field.format == "text" and position < _NAME_COLUMNS:
            texts = _shortened(texts)
        columns.append(_aligned(field, texts))

    lines = ["", table.name] if shows_name else []
    lines += ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if table.footnote:
        lines.append(table.footnote)
    return lines


def _shortened(names: list[str]) -> list[str]:
    """Shorten long names as a chart does, so that those which differ still do."""
    distinct = list(dict.fromkeys(names))
    label_by_name = dict(zip(distinct, labels(distinct), strict=True))
    return [label_by_name[name] for name in names]


def _aligned(field: Field, texts: list[str]) -> list[str]:
    """Pad a column's header and cells to one width on the screen, with text to the left and numbers to the right."""
    column = [field.header, *(text.rstrip() for text in texts)]
    width = max(map(cell_len, column))
    padded = []
    for text in column:
        padding = " " * (width - cell_len(text))
        padded.append(text + padding if field.format == "text" else padding + text)
    return padded
