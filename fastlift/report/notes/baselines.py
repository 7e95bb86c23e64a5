"""Notes on the use of a baseline, on a check's labels, and on a selection."""

from fastlift import observations
from fastlift.notes import Note
from fastlift.report.notes.wording import counted_rows, counted_segments, note_on
from fastlift.report.sentences import say, template
from fastlift.report.vocabulary import Vocabulary
from fastlift.text import percent, quoted

# Of a baseline, and of a check's labels.


@note_on.register
def _other_weights(weights: observations.OtherWeights, vocabulary: Vocabulary) -> Note:
    return Note("other_weights", template("This run and its baseline are weighted differently, which can move PSI."))


@note_on.register
def _pooled_bands_stand_in(pooled: observations.PooledBandsStandIn, vocabulary: Vocabulary) -> Note:
    text = template("The baseline's pooled cut-offs and shares stand in for $segments.")
    return Note("pooled_cutoffs", text, {"segments": counted_segments(pooled.segments)})


@note_on.register
def _baseline_filtered(filtered: observations.BaselineFiltered, vocabulary: Vocabulary) -> Note:
    text = template("The baseline kept only rows where $where; this check keeps all.")
    return Note("wider", text, {"where": quoted(filtered.where)})


@note_on.register
def _rate_was_set(rate: observations.RateWasSet, vocabulary: Vocabulary) -> Note:
    return Note("rate_set", template("The baseline is reweighted to a base rate, so the overall rate was not judged."))


@note_on.register
def _partly_labelled(labelled: observations.PartlyLabelled, vocabulary: Vocabulary) -> Note:
    text = template("$share of the scored $rows have a label. The ranking is judged on those, and drift on all.")
    return Note("partly_labelled", text, {"share": percent(labelled.share)}, is_warning=labelled.is_pending)


_WHY_NO_LABELS = {
    "no_table": template("There is no table of outcomes."),
    "no_column": template("There is no column $name."),
    "no_match": template("No scored row has an outcome."),
    "no_values": template("There are no rows to evaluate: $name is missing in $count of $read."),
}


@note_on.register
def _no_labels(no_labels: observations.NoLabels, vocabulary: Vocabulary) -> Note:
    why = no_labels.why
    cause = _WHY_NO_LABELS[why.cause]
    values_of_cause = {"name": quoted(why.column), "count": counted_rows(why.missing), "read": f"{why.read:,}"}
    obstacle = no_labels.obstacle
    if obstacle is None:
        advice = template("If no labels are expected yet, use $option.")
        return Note("no_labels", cause, values_of_cause, advice, option="drift_only", is_warning=True)

    text = template("$cause The baseline had labels for only $share of its rows, so even drift cannot be judged.")
    if obstacle.is_reweighted:
        text = template("$cause The baseline is reweighted to a base rate, so even drift cannot be judged.")
    values = {"cause": say(cause, **values_of_cause), "share": percent(obstacle.labelled_share)}
    return Note("no_labels", text, values, is_warning=True)


# Of a selection.


@note_on.register
def _pooled_cutoff_stands_in(pooled: observations.PooledCutoffStandsIn, vocabulary: Vocabulary) -> Note:
    text = template("The baseline's pooled cut-off stands in for $segments.")
    return Note("pooled_cutoffs", text, {"segments": counted_segments(pooled.segments)})


@note_on.register
def _pooled_cutoff_applied(pooled: observations.PooledCutoffApplied, vocabulary: Vocabulary) -> Note:
    text = template("The baseline's pooled cut-off is applied.")
    return Note("pooled_cutoffs", text, advice=template("For each segment's own, add $option."), option="by")


@note_on.register
def _none_selected(none: observations.NoneSelected, vocabulary: Vocabulary) -> Note:
    text = template("No row is selected: none reaches the cut-off, or the depth is less than one whole row.")
    return Note("none_selected", text)
