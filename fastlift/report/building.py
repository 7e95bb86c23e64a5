"""Put a run's document together, around the answer to its reader's question."""

from collections.abc import Iterator
from dataclasses import replace

from fastlift.checks.conclusion import check_outcome
from fastlift.report import tables
from fastlift.report.charts import figures
from fastlift.report.document import Document, Figure, Room, Section, Table, Text
from fastlift.report.sentences import say, template
from fastlift.report.story.answer import answer
from fastlift.report.story.facts import facts
from fastlift.report.story.segments import segment_paragraphs
from fastlift.report.view import MOST_SERIES, View
from fastlift.tables.run import Run
from fastlift.text import printable

Block = Text | Table | Figure


def document_of(run: Run, room: Room, title: str | None = None) -> Document:
    view, names = View(run, room), run.record.options.names
    headline, *lead = answer(view)
    drawn = figures(view) if room.choices else {}
    sections = [Section(heading, [own for own in blocks if own]) for heading, blocks in _sections(view, drawn)]
    return Document(
        title=printable(title or say(template("Model check") if run.record.check else view.vocabulary.title)),
        headline=headline,
        outcome=check_outcome(run) if run.record.check else None,
        warnings=[note.plain(names) for note in run.record.notes if note.is_warning],
        lead=list(map(Text, lead)),
        facts=facts(view),
        sections=[section for section in sections if section.blocks],
        notes=[note.plain(names) for note in run.record.notes if not note.is_warning],
        command=printable(run.record.command()),
        segments={group: view.name(group) for group in (0, *view.choices)} if view.choices else {},
        chosen=view.chosen,
    )


def _sections(view: View, drawn: dict[str, Figure]) -> Iterator[tuple[str, list[Block | None]]]:
    options, shown = view.options, view.series[:MOST_SERIES]
    if view.record.check:
        yield "The tests", [tables.check_table(view), drawn.get("checks"), drawn.get("drift")]
    if len(view.series) > 1 and view.has_outcomes:
        pairs = tables.comparison_tables(view) if len(view.models) > 1 and not view.record.check else []
        heading = "Classes" if len(view.models) == 1 else f"Models on the same {view.words.items}"
        yield f"{heading}, in {view.cut_name}", [_brief_unless_check(view, tables.model_table(view)), *pairs]
    yield (
        "Down the ranking",
        [drawn.get(name) for name in ("profit", "gains", "lift", "incremental", "uplift", "amount")],
    )
    if options.calibration:
        per_bin = [tables.calibration_table(view, own) for own in shown]
        yield "Predicted against observed", [tables.calibration_summary(view), drawn.get("calibration"), *per_bin]
    if view.run.double_lift is not None:
        yield "Where the two predictions disagree", [drawn.get("double_lift"), tables.double_lift_table(view)]
    if options.cutoffs_from and not view.record.check:
        yield "Drift", [drawn.get("drift")]
    kind = (
        "one of the baseline's bands of scores, so their sizes differ"
        if options.cutoffs_from
        else "one slice of the ranking"
    )
    meaning = Text(f'A bin is {kind}. "So far" sums from the top, down to the end of that bin.', False)
    bins = [_brief_unless_check(view, tables.bin_table(view, own)) for own in shown]
    yield "Bin by bin", [meaning, *bins, drawn.get("bins"), drawn.get("ks")]
    if view.has_outcomes and view.run.has_column("rest_rate") and view.run.bins > 1 and not view.record.check:
        meaning = Text(
            f"Each line selects the {view.words.items} from the top of the ranking down to its cut-off.", False
        )
        yield (
            "Choosing a cut-off",
            [meaning, *(tables.strategy_table(view, own) for own in (shown if options.cutoffs else [view.lead]))],
        )
    if view.segment_count:
        where = "" if not view.has_outcomes else ", at each cut-off" if options.cutoffs else f", in {view.cut_name}"
        found = [Text(line, not view.record.check) for line in segment_paragraphs(view)]
        yield (
            f"By {view.segment_title}{where}",
            [*found, drawn.get("segments"), _brief_unless_check(view, tables.segment_table(view))],
        )


def _brief_unless_check(view: View, table: Table) -> Table:
    return replace(table, is_brief=False) if view.record.check else table
