"""Put a run's document together, around the answer to its reader's question."""

from collections.abc import Iterator
from dataclasses import replace

from fastlift.checks.conclusion import check_outcome
from fastlift.ranking.tally import POOLED
from fastlift.report import charts
from fastlift.report.document import Block, DisplayLimits, Document, Figure, Section, Table, Text
from fastlift.report.sentences import say
from fastlift.report.story.answer import answer
from fastlift.report.story.facts import facts
from fastlift.report.story.segments import segment_paragraphs
from fastlift.report.tables.bins import bin_table, calibration_table, cutoff_table, double_lift_table
from fastlift.report.tables.check import check_table
from fastlift.report.tables.comparisons import comparison_tables
from fastlift.report.tables.summaries import calibration_summary, model_table, segment_table
from fastlift.report.view import MOST_SERIES, View
from fastlift.tables.run import Run
from fastlift.text import printable

_CHARTS_DOWN_THE_RANKING = ("profit", "gains", "lift", "incremental", "uplift", "amount")


def document_of(run: Run, limits: DisplayLimits, title: str | None = None) -> Document:
    """Put together the report of a run or a check, within the limits of the writer that will show it."""
    view = View(run, limits)
    record = run.record
    names = record.options.names
    headline, *lead = answer(view)
    figures = charts.figures(view) if view.limits.choices else {}
    sections = [section for section in _sections(view, figures) if section.blocks]
    return Document(
        title=printable(title or _default_title(view)),
        headline=headline,
        outcome=check_outcome(run) if record.check else None,
        warnings=[note.plain(names) for note in record.notes if note.is_warning],
        lead=[Text(paragraph) for paragraph in lead],
        facts=facts(view),
        sections=sections,
        notes=[note.plain(names) for note in record.notes if not note.is_warning],
        command=printable(record.command()),
        segments=_menu_of_groups(view),
        chosen=view.chosen,
    )


def _default_title(view: View) -> str:
    return say("Model check") if view.record.check else say(view.vocabulary.title)


def _menu_of_groups(view: View) -> dict[int, str]:
    if not view.choices:
        return {}
    return {group: view.name(group) for group in (POOLED, *view.choices)}


def _sections(view: View, figures: dict[str, Figure]) -> Iterator[Section]:
    """Yield the sections in their order. One that holds only charts is empty if none of them was drawn."""
    is_check = view.record.check is not None
    if is_check:
        yield _section(say("The tests"), check_table(view), figures.get("checks"), figures.get("drift"))
    if view.has_several_series and view.has_outcomes and view.looks_randomized:
        yield _series_section(view)
    yield _section(say("Down the ranking"), *(figures.get(name) for name in _CHARTS_DOWN_THE_RANKING))
    if view.options.calibration:
        yield _calibration_section(view, figures)
    if view.run.double_lift is not None:
        yield _section(say("Where the two predictions disagree"), figures.get("double_lift"), double_lift_table(view))
    if view.options.cutoffs_from and not is_check:
        yield _section(say("Drift"), figures.get("drift"))
    yield _bins_section(view, figures)
    if view.has_outcomes and view.run.has_column("rest_rate") and view.run.bins > 1 and not is_check:
        yield _cutoffs_section(view)
    if view.segment_count:
        yield _segments_section(view, figures)


def _section(heading: str, *blocks: Block | None) -> Section:
    """Make a section of those blocks that exist."""
    return Section(heading, [block for block in blocks if block is not None])


def _series_section(view: View) -> Section:
    tables = [_brief_unless_check(view, model_table(view))]
    if len(view.models) == 1:
        return Section(say("Classes, in $cut", cut=view.cut_name), tables)
    if not view.record.check:
        tables += comparison_tables(view)
    return Section(say("Models on the same $items, in $cut", items=view.words.items, cut=view.cut_name), tables)


def _calibration_section(view: View, figures: dict[str, Figure]) -> Section:
    predictions = [series_index for series_index in view.series if view.summary(series_index)["expected"] is not None]
    tables = [calibration_table(view, series_index) for series_index in predictions[:MOST_SERIES]]
    return _section(say("Predicted against observed"), calibration_summary(view), figures.get("calibration"), *tables)


def _bins_section(view: View, figures: dict[str, Figure]) -> Section:
    if view.options.cutoffs_from:
        meaning = say(
            "A bin is one of the baseline's bands of scores, so their sizes differ. "
            '"So far" sums from the top, down to the end of that bin.'
        )
    else:
        meaning = say('A bin is one slice of the ranking. "So far" sums from the top, down to the end of that bin.')
    tables = [_brief_unless_check(view, bin_table(view, series_index)) for series_index in view.series[:MOST_SERIES]]
    return _section(say("Bin by bin"), Text(meaning, is_brief=False), *tables, figures.get("bins"), figures.get("ks"))


def _cutoffs_section(view: View) -> Section:
    meaning = say(
        "Each line selects the $items from the top of the ranking down to its cut-off.", items=view.words.items
    )
    shown_series = view.series[:MOST_SERIES] if view.options.cutoffs else [view.lead]
    tables = [cutoff_table(view, series_index) for series_index in shown_series]
    return _section(say("Choosing a cut-off"), Text(meaning, is_brief=False), *tables)


def _segments_section(view: View, figures: dict[str, Figure]) -> Section:
    if not view.has_outcomes:
        heading = say("By $columns", columns=view.segment_title)
    elif view.options.cutoffs:
        heading = say("By $columns, at each cut-off", columns=view.segment_title)
    else:
        heading = say("By $columns, in $cut", columns=view.segment_title, cut=view.cut_name)
    paragraphs = [Text(paragraph, is_brief=not view.record.check) for paragraph in segment_paragraphs(view)]
    table = _brief_unless_check(view, segment_table(view))
    return _section(heading, *paragraphs, figures.get("segments"), table)


def _brief_unless_check(view: View, table: Table) -> Table:
    """The brief report of a check keeps to its tests."""
    return replace(table, is_brief=False) if view.record.check else table
