"""Notes on what was read: the files, the join of the outcomes, and the rows' values."""

from fastlift import observations
from fastlift.notes import Note
from fastlift.options.analysis import NO_CLUSTER
from fastlift.report.notes.wording import counted_rows, note_on, other_values
from fastlift.report.sentences import all_quoted, say, say_counted, template, with_commas
from fastlift.report.vocabulary import Vocabulary
from fastlift.text import percent, quoted

_MOST_NAMED_FILES = 3


# Of the files, and of joining the outcomes.


@note_on.register
def _passed_over(passed_over: observations.PassedOver, vocabulary: Vocabulary) -> Note:
    values = {
        "files": say_counted("$count file", "$count files", len(passed_over.files)),
        "names": with_commas(all_quoted(passed_over.files), most=_MOST_NAMED_FILES),
    }
    return Note("passed_over", template("Passed over $files, as empty, uncommitted or no table: $names."), values)


@note_on.register
def _wider_part(part: observations.WiderPart, vocabulary: Vocabulary) -> Note:
    text = template("$name has more columns than other parts. Its rows are read with theirs.")
    return Note("uneven_parts", text, {"name": quoted(part.file)})


@note_on.register
def _lone_outcomes(lone: observations.LoneOutcomes, vocabulary: Vocabulary) -> Note:
    values = {"lost": f"{lone.lone:,}", "all": f"{lone.outcomes:,}", "share": percent(lone.lone / lone.outcomes)}
    return Note("lone_outcomes", template("Outcomes that match no scored row: $lost of $all ($share)."), values)


@note_on.register
def _shared_outcomes(shared: observations.SharedOutcomes, vocabulary: Vocabulary) -> Note:
    values = {"outcomes": say_counted("$count outcome", "$count outcomes", shared.outcomes)}
    return Note("repeated_ids", template("Counted $outcomes more than once, for rows that share an id."), values)


@note_on.register
def _unmatched(unmatched: observations.Unmatched, vocabulary: Vocabulary) -> Note:
    text = template("Rows with no outcome are left out: $count of $read.")
    if unmatched.are_kept:
        text = vocabulary.unmatched_kept
    return Note("unmatched", text, {"read": f"{unmatched.read:,}", "count": f"{unmatched.rows:,}"})


# Of the rows' values.


@note_on.register
def _left_out(left_out: observations.LeftOut, vocabulary: Vocabulary) -> Note:
    causes = [say("$count without $name", count=f"{rows:,}", name=quoted(column)) for column, rows in left_out.gaps]
    values = {
        "read": f"{left_out.read:,}",
        "count": counted_rows(left_out.rows),
        "share": percent(left_out.rows / left_out.read),
        "causes": ", ".join(causes),
    }
    text = template("Left out $count of $read ($share): $causes.")
    return Note("left_out", text, values, is_warning=left_out.are_many)


@note_on.register
def _taken_as_zero(filled: observations.TakenAsZero, vocabulary: Vocabulary) -> Note:
    count = counted_rows(filled.rows)
    if filled.only_of_events:
        count = say_counted("$count positive", "$count positives", filled.rows)
    values = {"name": quoted(filled.column), "count": count}
    return Note(f"no_{filled.role}", template("$name is missing for $count, taken as 0."), values)


@note_on.register
def _negative_target(negative: observations.NegativeTarget, vocabulary: Vocabulary) -> Note:
    text = template(
        "$name is below 0 in $count, so gain, lift and Gini are not shares of a whole. The rates still hold."
    )
    values = {"name": quoted(negative.column), "count": counted_rows(negative.rows)}
    return Note("negative_target", text, values, is_warning=True)


@note_on.register
def _reweighted(reweighted: observations.Reweighted, vocabulary: Vocabulary) -> Note:
    text = template("Each negative counts $weight times, to reach the given base rate.")
    return Note("reweighted", text, {"weight": f"{reweighted.negative_weight:.4g}"})


@note_on.register
def _days_in_zone(days: observations.DaysInZone, vocabulary: Vocabulary) -> Note:
    values = {"name": quoted(days.column), "zone": days.given_zone or "UTC"}
    advice = "" if days.given_zone else template("For another zone, use $option.")
    return Note("time_zone", template("The days of $name are those of $zone."), values, advice, option="time_zone")


@note_on.register
def _outside_classes(outside: observations.OutsideClasses, vocabulary: Vocabulary) -> Note:
    text = template("$name is none of the classes in $count, which count against every class: $others.")
    values = {
        "name": quoted(outside.column),
        "others": other_values(outside.values, outside.rare_values),
        "count": counted_rows(outside.rows),
    }
    return Note("other_classes", text, values)


@note_on.register
def _absent_classes(absent: observations.AbsentClasses, vocabulary: Vocabulary) -> Note:
    text = template("No row is of the class $classes, so it has no gain or lift.")
    return Note("absent_classes", text, {"classes": with_commas(all_quoted(absent.classes))})


@note_on.register
def _several_others(others: observations.SeveralOthers, vocabulary: Vocabulary) -> Note:
    text = template("Several values of $name were taken as negative: $others.")
    values = {"name": quoted(others.column), "others": other_values(others.values, others.rare_values)}
    return Note("several_others", text, values, template("To leave some out, use $option."), option="where")


@note_on.register
def _other_arms(arms: observations.OtherArms, vocabulary: Vocabulary) -> Note:
    text = template("Left out $count in which $name is neither the treated arm nor the control: $others.")
    values = {
        "name": quoted(arms.column),
        "others": other_values(arms.values, arms.rare_values),
        "count": counted_rows(arms.rows),
    }
    return Note("other_arms", text, values)


@note_on.register
def _clustered(clustered: observations.Clustered, vocabulary: Vocabulary) -> Note:
    text = template("Intervals and tests allow for $rows that share a value of $name, and so are not independent.")
    advice = template("If they are, use $option.")
    return Note("clustered", text, {"name": quoted(clustered.column)}, advice, option="cluster", setting=NO_CLUSTER)


@note_on.register
def _few_clusters(few: observations.FewClusters, vocabulary: Vocabulary) -> Note:
    text = template("$name has only a few values, or one that holds much of the $rows, so little can be judged.")
    advice = template("If it does not name a customer, use $option.")
    values = {"name": quoted(few.column)}
    return Note("thin", text, values, advice, option="cluster", setting=NO_CLUSTER, is_warning=True)


@note_on.register
def _cluster_lost(lost: observations.ClusterLost, vocabulary: Vocabulary) -> Note:
    text = template(
        "The baseline allowed for repeats of $name, which today's $rows lack. They are taken for independent, "
        "so if customers repeat, a test may fail by chance."
    )
    advice = template("If the column has another name now, give it with $option.")
    return Note("cluster_lost", text, {"name": quoted(lost.column)}, advice, option="cluster", is_warning=True)


@note_on.register
def _unreadable_ids(unreadable: observations.UnreadableIds, vocabulary: Vocabulary) -> Note:
    text = template("$names could not be read, so the $rows are taken for independent, even if customers repeat.")
    advice = template("To see why, name the column with $option.")
    values = {"names": with_commas(all_quoted(unreadable.columns))}
    return Note("unreadable_ids", text, values, advice, option="cluster", is_warning=True)


@note_on.register
def _placeholder_id(placeholder: observations.PlaceholderId, vocabulary: Vocabulary) -> Note:
    text = template(
        "One value of $name holds over a fifth of the $rows, like a placeholder for unknown customers. "
        "Those are taken for independent."
    )
    return Note("placeholder_id", text, {"name": quoted(placeholder.column)})


_TOO_MANY = {
    "segments": template("There are too many segments to allow for $name in each, so none has intervals or is judged."),
    "bins": template("There are too many bins to allow for $name in each, so only the summary has intervals."),
}


@note_on.register
def _too_many_for_clusters(too_many: observations.TooManyForClusters, vocabulary: Vocabulary) -> Note:
    advice = template("Use fewer with $option.")
    option = "by" if too_many.what == "segments" else "bins"
    values = {"name": quoted(too_many.column)}
    return Note("too_many_for_clusters", _TOO_MANY[too_many.what], values, advice, option=option, is_warning=True)
