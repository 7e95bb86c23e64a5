"""Notes on how a score ranks the pooled rows and the segments."""

from fastlift import observations
from fastlift.measures.statistics import FEW_POSITIVES
from fastlift.notes import Note
from fastlift.report.notes.wording import counted_segments, note_on, score_name
from fastlift.report.sentences import template, with_and
from fastlift.report.vocabulary import Vocabulary
from fastlift.text import exact, percent, quantity, quoted

_LEAST = str(FEW_POSITIVES)
_GIVE_PROPENSITY = template("The right chance of treatment for each row, given with $option, would allow for that.")


# Of a score, on the pooled rows.


@note_on.register
def _few_positives(few: observations.FewPositives, vocabulary: Vocabulary) -> Note:
    values = {"least": _LEAST}
    if few.class_name:
        values["class_name"] = quoted(few.class_name)
    return Note("thin", vocabulary.few_positives, values, is_warning=True)


@note_on.register
def _few_heavy_rows(few: observations.FewHeavyRows, vocabulary: Vocabulary) -> Note:
    return Note("thin", vocabulary.few_heavy_rows, {"least": _LEAST}, is_warning=True)


@note_on.register
def _constant_score(constant: observations.ConstantScore, vocabulary: Vocabulary) -> Note:
    text = template("$name is the same in every row, so it ranks nothing.")
    return Note("constant", text, {"name": score_name(constant.score)}, is_warning=True)


@note_on.register
def _inverted_score(inverted: observations.InvertedScore, vocabulary: Vocabulary) -> Note:
    advice = [template("If a low score means more of it, use $option.")]
    if inverted.is_low:
        advice = [template("If a high score means more of it, use $option.")]
    if vocabulary.after_inverted:
        advice.append(vocabulary.after_inverted)
    return Note(
        "inverted",
        vocabulary.inverted,
        {"name": score_name(inverted.score)},
        " ".join(advice),
        option="score",
        setting=inverted.turned,
        is_warning=True,
    )


@note_on.register
def _two_values(two: observations.TwoValues, vocabulary: Vocabulary) -> Note:
    text = template("$name has only two values, like a predicted class. Rank by the predicted probability instead.")
    return Note("two_values", text, {"name": score_name(two.score)}, is_warning=True)


@note_on.register
def _like_confidence(confidence: observations.LikeConfidence, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name never falls below 0.5. If it is the confidence in the predicted class, as PyCaret writes, "
        "use the probability of the positive class instead."
    )
    return Note("confidence", text, {"name": score_name(confidence.score)}, is_warning=True)


@note_on.register
def _like_total(total: observations.LikeTotal, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name looks like a predicted total, not a rate: it rises with the exposure, and adds up to the target "
        "without it. That distorts the ranking and Gini. Divide it by the exposure."
    )
    return Note("predicted_total", text, {"name": score_name(total.score)}, is_warning=True)


@note_on.register
def _perfect_separation(perfect: observations.PerfectSeparation, vocabulary: Vocabulary) -> Note:
    text = template("$name separates the classes perfectly. Check that the label has not leaked into it.")
    return Note("perfect", text, {"name": score_name(perfect.score)}, is_warning=True)


@note_on.register
def _special_codes(special: observations.SpecialCodes, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name has $codes, far from its other scores. If that stands for a missing score, the ranking is wrong."
    )
    codes = [exact(code) for code in special.codes]
    values = {"name": score_name(special.score), "codes": with_and(codes, most=len(codes))}
    advice = template("Leave those rows out with $option.")
    return Note("special_codes", text, values, advice, option="where", setting=special.condition, is_warning=True)


@note_on.register
def _large_tie(tie: observations.LargeTie, vocabulary: Vocabulary) -> Note:
    values = {"name": score_name(tie.score), "tied": quantity(tie.rows)}
    if tie.is_split:
        text = template(
            "The headline cut lies inside a tie of $tied rows with the same $name. They are shared pro rata."
        )
        return Note("tie", text, values, template("$option takes them whole."), option="ties", setting="keep")
    text = template("The headline cut lies inside a tie of $tied rows with the same $name. All of them are taken.")
    return Note("tie", text, values)


@note_on.register
def _cutoffs_outside(outside: observations.CutoffsOutside, vocabulary: Vocabulary) -> Note:
    text = template("$name runs from $lowest to $highest, so a cut-off at $cutoffs selects all of the $rows or none.")
    values = {
        "name": score_name(outside.score),
        "cutoffs": with_and([exact(cutoff) for cutoff in outside.cutoffs]),
        "lowest": f"{outside.lowest:.4g}",
        "highest": f"{outside.highest:.4g}",
    }
    return Note("cutoffs_outside", text, values, is_warning=outside.are_all)


@note_on.register
def _not_randomized(uneven: observations.NotRandomized, vocabulary: Vocabulary) -> Note:
    text = template(
        "The treated share varies with $name beyond noise, from $lowest to $highest between bins. The campaign "
        "does not look randomized, so the uplift is not its effect."
    )
    values = {
        "name": score_name(uneven.score),
        "lowest": percent(uneven.lowest_share),
        "highest": percent(uneven.highest_share),
    }
    return Note("not_randomized", text, values, _GIVE_PROPENSITY, option="propensity", is_warning=True)


@note_on.register
def _arms_differ_by_segment(uneven: observations.ArmsDifferBySegment, vocabulary: Vocabulary) -> Note:
    text = template(
        "The treated share varies between the segments beyond noise, from $lowest to $highest. So the uplift of all "
        "$rows together would not be the campaign's effect."
    )
    values = {"lowest": percent(uneven.lowest_share), "highest": percent(uneven.highest_share)}
    return Note("not_randomized", text, values, _GIVE_PROPENSITY, option="propensity", is_warning=True)


@note_on.register
def _no_prediction(ranking: observations.NoPrediction, vocabulary: Vocabulary) -> Note:
    text = template("$name is no probability or predicted rate, so its calibration is left out.")
    return Note("no_prediction", text, {"name": score_name(ranking.score)})


@note_on.register
def _bin_out_of_order(bins: observations.BinOutOfOrder, vocabulary: Vocabulary) -> Note:
    text = template(
        "With $name, bin $later has a higher rate than bin $earlier, beyond noise: there the order is wrong."
    )
    values = {"name": score_name(bins.score), "later": str(bins.later), "earlier": str(bins.earlier)}
    return Note("out_of_order", text, values)


# Of segments.

_LACKING = {
    "no_positives": template("No $positives, so no gain or lift, in $segments."),
    "no_negatives": template("Only $positives, so nothing to rank, in $segments."),
    "no_treated": template("No treated $rows, so no uplift, in $segments."),
    "no_control": template("No control $rows, so no uplift, in $segments."),
    "not_randomized": template("The treated share varies with the score, so no uplift is given, in $segments."),
}
_SCORE_PROBLEMS = {
    "constant_score": template("$name is constant in $segments."),
    "inverted": template("$name ranks $positives last in $segments."),
    "large_tie": template("The headline cut lies inside a large tie of $name in $segments."),
}


@note_on.register
def _segments_lacking(lacking: observations.SegmentsLacking, vocabulary: Vocabulary) -> Note:
    values = {"segments": counted_segments(lacking.segments)}
    if lacking.status == "few_positives":
        return Note("segments", vocabulary.few_positives_in_segments, {"least": _LEAST, **values})
    return Note("segments", _LACKING[lacking.status], values)


@note_on.register
def _score_in_segments(local: observations.ScoreInSegments, vocabulary: Vocabulary) -> Note:
    values = {"name": score_name(local.score), "segments": counted_segments(local.segments)}
    return Note("segments", _SCORE_PROBLEMS[local.problem], values, is_warning=local.problem == "inverted")
