"""Markdown, for a chat message or a pull request."""

import re

from fastlift.report.document import DisplayLimits, Document, Field, Section, Table, Text
from fastlift.report.numbers import as_text

LIMITS = DisplayLimits(bins=25, segments=40)
_MARKUP = re.compile(
    r"""
      [\\`*\[\]<>|#~&$@]           # what would start markup, a link, a mention or a formula anywhere
    | (?<![^\W_])_ | _(?![^\W_])   # an underscore, unless it has a letter or a digit on both sides
    | :(?=//|\w+:)                 # the colon of a URL, or of an :emoji:
    | (?<=www)\.                   # the dot that would make a link of a web address
    | ^[-+=]                       # the start of a list, or the line under a heading
    """,
    re.VERBOSE,
)


def write(document: Document) -> str:
    """Write the brief report, with its warnings and notes but without charts."""
    paragraphs = [f"## {_escaped(document.headline)}"]
    paragraphs += [f"> **Warning:** {_escaped(warning)}" for warning in document.warnings]
    paragraphs += [_escaped(paragraph.text) for paragraph in document.lead if paragraph.is_brief]
    for section in document.sections:
        paragraphs += _section_paragraphs(section)

    bullets = [f"- **{fact.name}:** {_escaped(fact.text)}" for fact in document.facts]
    bullets += [f"- {_escaped(note)}" for note in document.notes]
    paragraphs.append(f"### {_escaped(document.title)}: what was evaluated")
    paragraphs.append("\n".join(bullets))
    return "\n\n".join(paragraphs)


def _section_paragraphs(section: Section) -> list[str]:
    if not section.brief_blocks:
        return []
    paragraphs = [f"### {_escaped(section.heading)}"]
    for block in section.brief_blocks:
        if isinstance(block, Text):
            paragraphs.append(_escaped(block.text))
        else:
            paragraphs += _table_paragraphs(block, shows_name=section.has_several_brief_tables)
    return paragraphs


def _table_paragraphs(table: Table, *, shows_name: bool) -> list[str]:
    paragraphs = []
    if shows_name:
        paragraphs.append(f"**{_escaped(table.name)}**")
    paragraphs.append(_grid(table))
    if table.footnote:
        paragraphs.append(_escaped(table.footnote))
    return paragraphs


def _grid(table: Table) -> str:
    headers = [_escaped(field.header) for field in table.fields]
    alignments = ["---" if field.format == "text" else "--:" for field in table.fields]
    rows = [headers, alignments]
    for texts in as_text(table.fields, table.rows):
        rows.append([_escaped_cell(field, text) for field, text in zip(table.fields, texts, strict=True)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped_cell(field: Field, text: str) -> str:
    if field.format == "text":
        return _escaped(text)
    return text.replace("<", "\\<")  # as in "<0.001"


def _escaped(text: str) -> str:
    return _MARKUP.sub(_escaped_character, text)


def _escaped_character(match: re.Match[str]) -> str:
    character = match.group()
    if character == "@":
        return "@\u200b"  # a backslash does not stop a mention, but a zero-width space does
    return f"\\{character}"
