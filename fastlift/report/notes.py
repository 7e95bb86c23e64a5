"""The words for each observation. A note keeps its template, since `$rows` and `$positives` can be renamed later."""

from collections.abc import Iterable
from functools import singledispatch

from fastlift import observations as seen
from fastlift.measures.statistics import FEW_POSITIVES
from fastlift.notes import Note
from fastlift.observations import Observation
from fastlift.outcomes import Outcome
from fastlift.report.sentences import all_quoted, say, say_counted, template, with_and, with_commas
from fastlift.report.vocabulary import Vocabulary, vocabulary_of
from fastlift.text import exact, percent, quantity, quoted

_LEAST = {"least": str(FEW_POSITIVES)}


def as_notes(observations: Iterable[Observation], outcome: Outcome) -> tuple[Note, ...]:
    """Several models may give the same note, which is then made once."""
    notes: list[Note] = []
    for observation in observations:
        note = note_on(observation, vocabulary_of(outcome))
        if note not in notes:
            notes.append(note)
    return tuple(notes)


def other_values(values: Iterable[str], rare_values: int) -> str:
    """The values of a column that were not singled out. The rare ones are only counted."""
    names = all_quoted(values)
    if rare_values and names:
        names.append(say_counted("$count rarer value", "$count rarer values", rare_values))
    elif rare_values:
        names.append(say_counted("$count rare value", "$count rare values", rare_values))
    return ", ".join(names)


def _rows(count: int) -> str:
    return say_counted("$count row", "$count rows", count)


def _name(score: seen.ScoreName) -> dict[str, str]:
    if score.class_name:
        return {"name": say("$model for $class_name", model=quoted(score.model), class_name=quoted(score.class_name))}
    return {"name": quoted(score.model)}


def _segments(segments: seen.SomeSegments) -> dict[str, str]:
    names = with_commas(all_quoted(segments.first_names), total=segments.total)
    return {"segments": say_counted("$count segment: $names", "$count segments: $names", segments.total, names=names)}


@singledispatch
def note_on(observation: object, vocabulary: Vocabulary) -> Note:
    raise LookupError(f"{type(observation).__name__} has no words")


# Of the files, and of joining the outcomes.


@note_on.register
def _(passed: seen.PassedOver, vocabulary: Vocabulary) -> Note:
    values = {
        "files": say_counted("$count file", "$count files", len(passed.files)),
        "names": with_commas(all_quoted(passed.files), most=3),
    }
    return Note("passed_over", template("Passed over $files, as empty, uncommitted or no table: $names."), values)


@note_on.register
def _(part: seen.WiderPart, vocabulary: Vocabulary) -> Note:
    text = template("$name has more columns than other parts. Its rows are read with theirs.")
    return Note("uneven_parts", text, {"name": quoted(part.file)})


@note_on.register
def _(lone: seen.LoneOutcomes, vocabulary: Vocabulary) -> Note:
    values = {"lost": f"{lone.lone:,}", "all": f"{lone.outcomes:,}", "share": percent(lone.lone / lone.outcomes)}
    return Note("lone_outcomes", template("Outcomes that match no scored row: $lost of $all ($share)."), values)


@note_on.register
def _(shared: seen.SharedOutcomes, vocabulary: Vocabulary) -> Note:
    values = {"outcomes": say_counted("$count outcome", "$count outcomes", shared.outcomes)}
    return Note("repeated_ids", template("Counted $outcomes more than once, for rows that share an id."), values)


@note_on.register
def _(unmatched: seen.Unmatched, vocabulary: Vocabulary) -> Note:
    text = template("Rows with no outcome are left out: $count of $read.")
    if unmatched.are_kept:
        text = vocabulary.unmatched_kept
    return Note("unmatched", text, {"read": f"{unmatched.read:,}", "count": f"{unmatched.rows:,}"})


# Of the rows' values.


@note_on.register
def _(left_out: seen.LeftOut, vocabulary: Vocabulary) -> Note:
    causes = [say("$count without $name", count=f"{rows:,}", name=quoted(column)) for column, rows in left_out.gaps]
    values = {
        "read": f"{left_out.read:,}",
        "count": _rows(left_out.rows),
        "share": percent(left_out.rows / left_out.read),
        "causes": ", ".join(causes),
    }
    text = template("Left out $count of $read ($share): $causes.")
    return Note("left_out", text, values, is_warning=left_out.are_many)


@note_on.register
def _(filled: seen.TakenAsZero, vocabulary: Vocabulary) -> Note:
    count = _rows(filled.rows)
    if filled.only_of_events:
        count = say_counted("$count positive", "$count positives", filled.rows)
    values = {"name": quoted(filled.column), "count": count}
    return Note("no_amount", template("$name is missing for $count, taken as 0."), values)


@note_on.register
def _(negative: seen.NegativeTarget, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name is below 0 in $count, so gain, lift and Gini are not shares of a whole. The rates still hold."
    )
    values = {"name": quoted(negative.column), "count": _rows(negative.rows)}
    return Note("negative_target", text, values, is_warning=True)


@note_on.register
def _(reweighted: seen.Reweighted, vocabulary: Vocabulary) -> Note:
    text = template("Each negative counts $weight times, to reach the given base rate.")
    return Note("reweighted", text, {"weight": f"{reweighted.negative_weight:.4g}"})


@note_on.register
def _(days: seen.DaysInZone, vocabulary: Vocabulary) -> Note:
    values = {"name": quoted(days.column), "zone": days.given_zone or "UTC"}
    advice = "" if days.given_zone else template("For another zone, use $option.")
    return Note("time_zone", template("The days of $name are those of $zone."), values, advice, option="time_zone")


@note_on.register
def _(outside: seen.OutsideClasses, vocabulary: Vocabulary) -> Note:
    text = template("$name is none of the classes in $count, which count against every class: $others.")
    values = {
        "name": quoted(outside.column),
        "others": other_values(outside.values, outside.rare_values),
        "count": _rows(outside.rows),
    }
    return Note("other_classes", text, values)


@note_on.register
def _(absent: seen.AbsentClasses, vocabulary: Vocabulary) -> Note:
    text = template("No row is of the class $classes, so it has no gain or lift.")
    return Note("absent_classes", text, {"classes": with_commas(all_quoted(absent.classes))})


# By the column's role: the note, and whether it is a warning.
_SEVERAL_OTHERS = {
    "label": (template("Several values of $name were taken as negative: $others."), False),
    "treatment": (template("Several values of $name were taken as the control: $others."), True),
}


@note_on.register
def _(others: seen.SeveralOthers, vocabulary: Vocabulary) -> Note:
    text, is_warning = _SEVERAL_OTHERS[others.role]
    values = {"name": quoted(others.column), "others": other_values(others.values, others.rare_values)}
    advice = template("To leave some out, use $option.")
    return Note("several_others", text, values, advice, option="where", is_warning=is_warning)


# Of a score, on the pooled rows.


@note_on.register
def _(few: seen.FewPositives, vocabulary: Vocabulary) -> Note:
    values = _LEAST | ({"class_name": quoted(few.class_name)} if few.class_name else {})
    return Note("thin", vocabulary.few_positives, values, is_warning=True)


@note_on.register
def _(few: seen.FewHeavyRows, vocabulary: Vocabulary) -> Note:
    return Note("thin", vocabulary.few_heavy_rows, _LEAST, is_warning=True)


@note_on.register
def _(constant: seen.ConstantScore, vocabulary: Vocabulary) -> Note:
    text = template("$name is the same in every row, so it ranks nothing.")
    return Note("constant", text, _name(constant.score), is_warning=True)


@note_on.register
def _(inverted: seen.InvertedScore, vocabulary: Vocabulary) -> Note:
    advice = [template("If a low score means more of it, use $option.")]
    if inverted.is_low:
        advice = [template("If a high score means more of it, use $option.")]
    if vocabulary.after_inverted:
        advice.append(vocabulary.after_inverted)
    return Note(
        "inverted",
        vocabulary.inverted,
        _name(inverted.score),
        " ".join(advice),
        option="score",
        setting=inverted.turned,
        is_warning=True,
    )


@note_on.register
def _(two: seen.TwoValues, vocabulary: Vocabulary) -> Note:
    text = template("$name has only two values, like a predicted class. Rank by the predicted probability instead.")
    return Note("two_values", text, _name(two.score), is_warning=True)


@note_on.register
def _(confidence: seen.LikeConfidence, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name never falls below 0.5. If it is the confidence in the predicted class, as PyCaret writes, "
        "use the probability of the positive class instead."
    )
    return Note("confidence", text, _name(confidence.score), is_warning=True)


@note_on.register
def _(total: seen.LikeTotal, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name looks like a predicted total, not a rate: it rises with the exposure, and adds up to the target "
        "without it. That distorts the ranking and Gini. Divide it by the exposure."
    )
    return Note("predicted_total", text, _name(total.score), is_warning=True)


@note_on.register
def _(perfect: seen.PerfectSeparation, vocabulary: Vocabulary) -> Note:
    text = template("$name separates the classes perfectly. Check that the label has not leaked into it.")
    return Note("perfect", text, _name(perfect.score), is_warning=True)


@note_on.register
def _(special: seen.SpecialCodes, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name has $codes, far from its other scores. If that stands for a missing score, the ranking is wrong."
    )
    values = _name(special.score) | {"codes": with_and(list(map(exact, special.codes)), most=len(special.codes))}
    advice = template("Leave those rows out with $option.")
    return Note("special_codes", text, values, advice, option="where", setting=special.condition, is_warning=True)


@note_on.register
def _(tie: seen.LargeTie, vocabulary: Vocabulary) -> Note:
    values = _name(tie.score) | {"tied": quantity(tie.rows)}
    if tie.is_split:
        text = template(
            "The headline cut lies inside a tie of $tied rows with the same $name. They are shared pro rata."
        )
        return Note("tie", text, values, template("$option takes them whole."), option="ties", setting="keep")
    text = template("The headline cut lies inside a tie of $tied rows with the same $name. All of them are taken.")
    return Note("tie", text, values)


@note_on.register
def _(outside: seen.CutoffsOutside, vocabulary: Vocabulary) -> Note:
    text = template("$name runs from $lowest to $highest, so a cut-off at $cutoffs selects all of the $rows or none.")
    values = _name(outside.score) | {
        "cutoffs": with_and(list(map(exact, outside.cutoffs))),
        "lowest": f"{outside.lowest:.4g}",
        "highest": f"{outside.highest:.4g}",
    }
    return Note("cutoffs_outside", text, values, is_warning=outside.are_all)


@note_on.register
def _(uneven: seen.NotRandomized, vocabulary: Vocabulary) -> Note:
    text = template(
        "The treated share varies with $name beyond noise, from $lowest to $highest between bins. The campaign "
        "does not look randomized, so the uplift is not its effect."
    )
    values = _name(uneven.score) | {"lowest": percent(uneven.lowest_share), "highest": percent(uneven.highest_share)}
    return Note("not_randomized", text, values, is_warning=True)


@note_on.register
def _(bins: seen.BinOutOfOrder, vocabulary: Vocabulary) -> Note:
    text = template(
        "With $name, bin $later has a higher rate than bin $earlier, beyond noise: there the order is wrong."
    )
    return Note("out_of_order", text, _name(bins.score) | {"later": str(bins.later), "earlier": str(bins.earlier)})


# Of segments.

_LACKING = {
    "no_positives": template("No $positives, so no gain or lift, in $segments."),
    "no_negatives": template("Only $positives, so nothing to rank, in $segments."),
    "no_treated": template("No treated $rows, so no uplift, in $segments."),
    "no_control": template("No control $rows, so no uplift, in $segments."),
}
_SCORE_PROBLEMS = {
    "constant_score": template("$name is constant in $segments."),
    "inverted": template("$name ranks $positives last in $segments."),
    "large_tie": template("The headline cut lies inside a large tie of $name in $segments."),
}


@note_on.register
def _(lacking: seen.SegmentsLacking, vocabulary: Vocabulary) -> Note:
    if lacking.status == "few_positives":
        return Note("segments", vocabulary.few_positives_in_segments, _LEAST | _segments(lacking.segments))
    return Note("segments", _LACKING[lacking.status], _segments(lacking.segments))


@note_on.register
def _(local: seen.ScoreInSegments, vocabulary: Vocabulary) -> Note:
    values = _name(local.score) | _segments(local.segments)
    return Note("segments", _SCORE_PROBLEMS[local.problem], values, is_warning=local.problem == "inverted")


# Of a baseline, and of a check's labels.


@note_on.register
def _(weights: seen.OtherWeights, vocabulary: Vocabulary) -> Note:
    return Note("other_weights", template("This run and its baseline are weighted differently, which can move PSI."))


@note_on.register
def _(pooled: seen.PooledBandsStandIn, vocabulary: Vocabulary) -> Note:
    text = template("The baseline's pooled cut-offs and shares stand in for $segments.")
    return Note("pooled_cutoffs", text, _segments(pooled.segments))


@note_on.register
def _(filtered: seen.BaselineFiltered, vocabulary: Vocabulary) -> Note:
    text = template("The baseline kept only rows where $where; this check keeps all.")
    return Note("wider", text, {"where": quoted(filtered.where)})


@note_on.register
def _(rate: seen.RateWasSet, vocabulary: Vocabulary) -> Note:
    return Note("rate_set", template("The baseline is reweighted to a base rate, so the overall rate was not judged."))


@note_on.register
def _(labelled: seen.PartlyLabelled, vocabulary: Vocabulary) -> Note:
    text = template("$share of the scored $rows have a label. The ranking is judged on those, and drift on all.")
    return Note("partly_labelled", text, {"share": percent(labelled.share)}, is_warning=labelled.is_pending)


_WHY_NO_LABELS = {
    "no_table": template("There is no table of outcomes."),
    "no_column": template("There is no column $name."),
    "no_match": template("No scored row has an outcome."),
    "no_values": template("There are no rows to evaluate: $name is missing in $count of $read."),
}


@note_on.register
def _(no_labels: seen.NoLabels, vocabulary: Vocabulary) -> Note:
    why, obstacle = no_labels.why, no_labels.obstacle
    cause = _WHY_NO_LABELS[why.cause]
    values = {"name": quoted(why.column), "count": _rows(why.missing), "read": f"{why.read:,}"}
    if obstacle is None:
        advice = template("If no labels are expected yet, use $option.")
        return Note("no_labels", cause, values, advice, option="drift_only", is_warning=True)
    text = template("$cause The baseline had labels for only $share of its rows, so even drift cannot be judged.")
    if obstacle.is_reweighted:
        text = template("$cause The baseline is reweighted to a base rate, so even drift cannot be judged.")
    values = {"cause": say(cause, **values), "share": percent(obstacle.labelled_share)}
    return Note("no_labels", text, values, is_warning=True)


# Of a selection.


@note_on.register
def _(pooled: seen.PooledCutoffStandsIn, vocabulary: Vocabulary) -> Note:
    text = template("The baseline's pooled cut-off stands in for $segments.")
    return Note("pooled_cutoffs", text, _segments(pooled.segments))


@note_on.register
def _(pooled: seen.PooledCutoffApplied, vocabulary: Vocabulary) -> Note:
    text = template("The baseline's pooled cut-off is applied.")
    return Note("pooled_cutoffs", text, advice=template("For each segment's own, add $option."), option="by")


@note_on.register
def _(none: seen.NoneSelected, vocabulary: Vocabulary) -> Note:
    text = template("No row is selected: none reaches the cut-off, or the depth is less than one whole row.")
    return Note("none_selected", text)
