"""What goes to stdout: plain text that can be pasted into a mail, or JSON."""

import json
from typing import Any

import polars as pl
from rich.cells import cell_len

from fastlift.render import story, tables
from fastlift.render.view import View
from fastlift.results.result import Result
from fastlift.text import shorten

_MOST_BINS, _MOST_SEGMENTS, _MOST_FAILURES, _WIDEST_CELL = 25, 20, 20, 36


def as_text(result: Result) -> str:
    view = View(result)
    blocks = [[f"{name:<10} {text}" for name, text in story.evaluated(view)]]
    if result.checks is not None:
        blocks += [[story.finding(view, model) for model in range(len(view.models))]]
        blocks += [[story.verdict(view), *story.unjudged(view)]]
        blocks += [] if result.passed else [_lines(tables.failure_table(view, _MOST_FAILURES))]
    else:
        for model in range(len(view.models)):
            blocks += [[story.finding(view, model), *story.details(view, model)]]
            blocks += [_lines(tables.bin_table(view, model, _MOST_BINS))]
        if len(view.models) > 1:
            blocks += [[tables.model_heading(view) + ":", *_lines(tables.model_table(view))]]
        if view.segment_count:
            blocks += [[tables.segment_heading(view) + ":", *_lines(tables.segment_table(view, _MOST_SEGMENTS))]]
    return "\n\n".join("\n".join(block) for block in blocks)


def as_json(result: Result) -> str:
    """Strict JSON, so an infinite score is null."""
    record = result.record.to_json()
    head: dict[str, Any] = {name: record[name] for name in ("sources", "options", "positive", "rows", "notes")}
    frames: dict[str, pl.DataFrame] = {"summary": result.summary, "gains": result.gains}
    if result.checks is not None:
        head = {"passed": result.passed, "verdict": story.verdict(View(result)), **head}
        frames = {"checks": result.checks, "summary": result.summary}
    members = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in head.items()]
    members += [f'"{name}": {frame.write_json()}' for name, frame in frames.items()]
    return "{" + ", ".join(members) + "}"


def _lines(table: tables.Table) -> list[str]:
    rows = [[shorten(cell, _WIDEST_CELL) for cell in row] for row in (table.headers, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place in table.text_columns else gap + cell

    lines = ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
    return [*lines, table.footnote] if table.footnote else lines
