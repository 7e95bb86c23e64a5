"""What a reader should know before trusting the tables: rows left out, and the usual mistakes."""

from collections.abc import Iterator

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.ranking.census import Census
from fastlift.ranking.tally import POOLED
from fastlift.rows.scores import Score
from fastlift.tables.edges import HEADLINE
from fastlift.tables.model import FEW_POSITIVES, ModelTables
from fastlift.text import counted, listed, percent, quantity, quoted, segment_name

_SEGMENT_PROBLEMS = {
    "no_positives": "No positives, so no gain or lift,",
    "no_negatives": "No negatives, so nothing to rank,",
    "few_positives": f"Too few positives to judge (under {FEW_POSITIVES})",
}


def row_notes(census: Census) -> Iterator[str]:
    plan, counts = census.plan, census.findings.counts
    if counts["left_out"]:
        roles = [role for role in [*plan.numbers, "label"] if counts[role] and role != "amount"]
        causes = ", ".join(f"{counts[role]:,} without {quoted(plan.name_of(role))}" for role in roles)
        share = percent(counts["left_out"] / counts["read"])
        yield f"Left out {counted(counts['left_out'], 'row')} of {counts['read']:,} ({share}): {causes}."
    if counts["unmatched"]:
        fate = "count as negative" if plan.options.unmatched == "negative" else "are left out"
        yield f"Rows with no outcome {fate}: {counts['unmatched']:,} of {counts['read']:,}."
    if counts["amount"]:
        yield f"{quoted(plan.name_of('amount'))} is missing for {counted(counts['amount'], 'positive')}, taken as 0."
    if census.negative_weight != 1:
        yield f"Each negative counts {census.negative_weight:.4g} times, to reach the given base rate."


def model_notes(census: Census, models: list[ModelTables]) -> Iterator[str]:
    for score, model in zip(census.plan.scores, models, strict=True):
        yield from _score_notes(score, model, has_labels=census.plan.label is not None)
    if census.plan.label is None:
        return
    if models[0].has_few_positives[POOLED, 0]:
        yield f"There are too few positives to judge a model by (under {FEW_POSITIVES}). Mind the intervals."
    statuses = np.hstack([model.summary["status"] for model in models])
    problems = {text: (statuses == status).any(axis=1) for status, text in _SEGMENT_PROBLEMS.items()}
    for score, model, status in zip(census.plan.scores, models, statuses.T, strict=True):
        name = quoted(score.name)
        found = {
            f"{name} is constant": status == "constant_score",
            f"{name} ranks positives last": status == "inverted",
            f"The headline cut lies inside a large tie of {name}": _large_tie(model) > 0,
        }
        # What holds for all rows together has a note of its own.
        problems |= {text: groups for text, groups in found.items() if not groups[POOLED]}
    for text, groups in problems.items():
        if groups[1:].any():
            yield f"{text} in {name_segments(census, np.flatnonzero(groups[1:]))}."


def name_segments(census: Census, segments: Array) -> str:
    periods = [key.period for key in census.plan.keys]
    names = [quoted(segment_name(census.segments.row(int(row)), periods)) for row in segments[:5]]
    return f"{counted(len(segments), 'segment')}: {listed(names, total=len(segments))}"


def _score_notes(score: Score, model: ModelTables, *, has_labels: bool) -> Iterator[str]:
    curve, name = model.curve, quoted(score.name)
    lowest, highest = sorted(score.sign * end[POOLED, 0] for end in (curve.best_score, curve.worst_score))
    if lowest == highest:
        yield f"{name} is the same in every row, so it ranks nothing."
        return
    if model.summary["status"][POOLED, 0] == "inverted":
        flipped = score.name.removesuffix(":low") + ("" if score.low else ":low")
        yield (
            f"{name} looks inverted: positives gather at the bottom of the ranking. If a "
            f"{'high' if score.low else 'low'} score means positive, use --score {quoted(flipped)}. "
            "Otherwise check --positive."
        )
    # A group's best and worst scores each have an interval to themselves.
    if curve.runs.lengths[POOLED] == 2:
        yield f"{name} has only two values, like a predicted class. Rank by the predicted probability instead."
    elif lowest >= 0.5 and highest <= 1:
        yield (
            f"{name} never falls below 0.5. If it is the confidence in the predicted class, as PyCaret "
            "writes, use the probability of the positive class instead."
        )
    if has_labels and model.summary["ks"][POOLED, 0] > 1 - 1e-9:
        yield f"{name} separates the classes perfectly. Check that the label has not leaked into it."
    if tied := _large_tie(model)[POOLED]:
        is_split = model.cutting.cuts.share[POOLED, -1] < 1
        yield (
            f"The headline cut lies inside a tie of {quantity(tied)} rows with the same {name}. "
            + ("They are shared pro rata; --ties keep takes them whole." if is_split else "All of them are taken.")
        )


def _large_tie(model: ModelTables) -> Array:
    """Per group, the rows of the tie at the headline cut, if they are a fifth of what the cut selects."""
    cuts, depth = model.cutting.cuts[HEADLINE], model.cutting.depth[:, HEADLINE]
    tie = model.curve.tally.sums.only("lines", "rows", "size").take(cuts.interval)
    is_inside = (cuts.share % 1 > 0) | model.cutting.is_moved[:, HEADLINE]
    is_large = (ratio(tie.size, model.curve.totals.size) > depth / 5) & (tie.total("lines") > 1)
    return np.where(is_inside & is_large, tie.total("rows"), 0)[:, 0]
