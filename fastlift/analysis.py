"""`fastlift.run`: from a source, through the tally, to a `Result`."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fastlift.engines.engine import Engine
from fastlift.engines.inputs import Input, open_input
from fastlift.errors import FastliftError
from fastlift.options import Folder, Names, Numbers, Options
from fastlift.ranking.census import Census, NoLabelsError, take_census
from fastlift.ranking.narrow import Ranking, narrow
from fastlift.ranking.overlap import count_overlap
from fastlift.ranking.tally import POOLED, Tally
from fastlift.results.baseline import Baseline
from fastlift.results.record import Model, Record, SegmentColumn
from fastlift.results.result import Result
from fastlift.rows.plan import RowPlan
from fastlift.tables.curve import Curve
from fastlift.tables.edges import Bands, Edges
from fastlift.tables.frames import build_frames
from fastlift.tables.model import ModelTables
from fastlift.tables.notes import model_notes, row_notes
from fastlift.text import listed, quoted


def run(
    source: Any,
    *,
    score: Names = None,
    label: str | None = None,
    positive: Any = None,
    by: Names = None,
    rank: str = "within",
    bins: int | None = None,
    depths: Numbers = None,
    cutoffs: Numbers = None,
    cutoffs_from: Folder | Result | None = None,
    ties: str = "split",
    at: str | float = "10%",
    weight: str | None = None,
    count: str | None = None,
    exposure: str | None = None,
    amount: str | None = None,
    base_rate: str | float | None = None,
    cost: float | None = None,
    value: float | None = None,
    auc: bool = False,
    where: Names = None,
    outcomes: Any = None,
    id: str | None = None,
    unmatched: str = "missing",
    missing: str = "drop",
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    spark: str | None = None,
) -> Result:
    """Rank rows by score, cut them into bins, and measure gain and lift, pooled and per segment.

    `source` is a path, glob or URL (or a list of them), a Polars, pandas, Arrow or Spark table, or a dict
    of arrays. The keywords are the flags of `fastlift run`. Bad input raises `FastliftError`.
    """
    keywords = dict(locals())
    baseline = None if cutoffs_from is None else Baseline(cutoffs_from)
    if baseline:
        keywords |= {"cutoffs_from": baseline.name, "score": score or baseline.options.score}
    if id is not None and outcomes is None:
        raise FastliftError("--id names the column that joins --outcomes. Add --outcomes SOURCE, or remove --id")
    with open_input(source, Options.parse(keywords), outcomes, spark) as rows:
        return evaluate(rows, RowPlan(rows.source, rows.options), baseline)[0]


def evaluate(rows: Input, plan: RowPlan, baseline: Baseline | None) -> tuple[Result, Census]:
    engine = rows.engine(plan, [])
    census = take_census(engine, plan, bins=baseline.bins if baseline else plan.options.bin_count)
    if plan.label:
        _require_both_classes(census)
    all_bands, notes = baseline.bands(census) if baseline else (_typed_bands(census), [])
    models = _read_models(engine, census, all_bands)
    gains, summary, key_names = build_frames(census, models)
    notes = [*rows.source.notes, *row_notes(census), *notes, *model_notes(census, models)]
    result = Result(gains, summary, _record(rows, census, key_names, notes))
    result.baseline_folder = baseline.folder if baseline else None
    return result, census


def _read_models(engine: Engine, census: Census, all_bands: list[Bands]) -> list[ModelTables]:
    options, scores = census.plan.options, census.plan.scores
    all_edges = [Edges(options, census.totals.size, all_bands[i] if all_bands else None) for i in range(len(scores))]
    models = [
        ModelTables(ranking, edges, options, score.sign, census.groups)
        for ranking, edges, score in zip(_rank(engine, census, all_edges), all_edges, scores, strict=True)
    ]
    for model, bands in zip(models, all_bands, strict=False):
        model.add_bands(bands)
    if len(models) > 1 and census.plan.label:
        overlaps = count_overlap(engine, census, [model.headline_cutoff for model in models])
        for model, overlap in zip(models[1:], overlaps, strict=True):
            model.compare_with(models[0], overlap)
    return models


def _rank(engine: Engine, census: Census, all_edges: list[Edges]) -> list[Ranking]:
    all_cells, census.cells = census.cells, []
    if census.plan.options.rank == "within" or not census.plan.keys:
        return narrow(engine, census, all_cells, [edges.marks() for edges in all_edges])
    pooled = narrow(engine, census, [c.only(pooled=True) for c in all_cells], [e.marks() for e in all_edges])
    for edges, ranking in zip(all_edges, pooled, strict=True):
        edges.follow_pooled(Curve(ranking.tally, census.groups))
    segments = narrow(engine, census, [c.only(pooled=False) for c in all_cells], [e.marks() for e in all_edges])
    return [
        Ranking(Tally.concat([first.tally, second.tally]), first.placements + second.placements)
        for first, second in zip(pooled, segments, strict=True)
    ]


def _typed_bands(census: Census) -> list[Bands]:
    typed = census.plan.options.cutoffs
    all_cutoffs = [np.sort(score.signed(typed))[::-1] for score in census.plan.scores if typed]
    return [Bands(np.broadcast_to(cutoffs, (census.groups, len(typed)))) for cutoffs in all_cutoffs]


def _require_both_classes(census: Census) -> None:
    assert census.plan.label
    negatives, positives = census.totals["lines"][:, POOLED]
    if not (negatives and positives):
        held = listed([quoted(value) for value in census.findings.labels.values()])
        message = (
            f"Only one class is present: none of the rows evaluated is {'negative' if positives else 'positive'}, "
            f"and {quoted(census.plan.label.column)} holds {held or 'no value'}. Check --label, --positive and --where"
        )
        if positives:
            raise FastliftError(message)
        error = NoLabelsError(message)
        error.labels = frozenset(census.findings.labels.keys() - census.plan.label.wanted)
        raise error
    if not census.totals.size[POOLED]:
        raise FastliftError("Every exposure is 0, so there is no depth. Give --exposure another column")


def _record(rows: Input, census: Census, key_names: list[str], notes: list[str]) -> Record:
    plan, counts = census.plan, census.findings.counts
    found = {"score": tuple(score.spec for score in plan.scores), "by": tuple(key.spec for key in plan.keys)}
    wanted = plan.label.wanted if plan.label else set()
    return Record(
        options=replace(plan.options, **found, label=plan.label.column if plan.label else None),  # type: ignore[arg-type]
        sources=rows.source.names,
        outcomes=rows.outcome_names,
        from_files=rows.from_files,
        models=[Model(score.name, score.low, score.dtype == pl.Float32) for score in plan.scores],
        segment_columns=[SegmentColumn(name, key.period) for name, key in zip(key_names, plan.keys, strict=True)],
        positive=[str(value).strip() for name, value in sorted(census.findings.labels.items()) if name in wanted],
        labels=sorted(census.findings.labels),
        rows={name: counts[name] for name in ("read", "left_out", "counted", "without_score", "without_label")},
        notes=notes,
    )
