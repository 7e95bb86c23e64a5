"""The words that depend on the kind of outcome. A label's come first, and each other kind replaces some."""

from fastlift.outcomes import Outcome
from fastlift.report.sentences import template


class Vocabulary:
    """The templates for a run with a label. Each subclass replaces those that do not suit its kind of outcome."""

    # Headings, tables and charts.
    title = template("Gains and lift")
    series_table = template("Models")
    series_header = template("Model")
    series_header_of_models = template("Model")  # if there are several models
    series_footnote = template("Gain and lift are of $cut. The columns after the interval are of the whole ranking.")
    segments_shown = template("Showing $shown of $count segments: the largest, and those of lowest lift.")
    segments_legend = template("Bars: 95% intervals. Solid line: $pooled. Dashed: a random pick.")
    thin_legend = template("Grey: under $least $positives, too few to judge.")
    thin_caution = template("few $positives")
    response_heading = template("Label")
    response_fact = template("$column; $sides")

    # Findings.
    effect_of_less = template("Treating $cut causes about $count fewer $positives.")
    effect_of_less_with_share = template(
        "Treating $cut causes about $count fewer $positives, $share of what treating everyone would."
    )
    acting = template("Acting on $cut")  # the subject of a sentence on profit
    profit_of_all = template("Acting on all would earn $profit.")
    costs_with_value = template("Each costs $cost, against earnings of $value for each of the $positives.")
    costs_without_value = template("Each costs $cost, against earnings of the $amount of each of the $positives.")
    too_small_to_check = template("there are too few rows, or under $least of a class")

    # Notes.
    unmatched_kept = template("Rows with no outcome count as negative: $count of $read.")
    few_positives = template("There are too few $positives to judge a model by (under $least). Mind the intervals.")
    few_heavy_rows = template(
        "A few rows hold nearly all the weight (under $least effective ones), so even the intervals are unsure."
    )
    few_positives_in_segments = template("Too few $positives to judge (under $least) in $segments.")
    inverted = template("$name looks inverted: $positives gather at the bottom of the ranking.")
    after_inverted: str | None = template("Otherwise check which class is the event.")  # ends its advice


class _OfClasses(Vocabulary):
    """With `--classes`, a series is one class of a model."""

    series_table = template("Classes")
    series_header = template("Class")
    series_header_of_models = template("Model / class")
    response_fact = template("$column; each of $classes against the rest")
    few_positives = template(
        "There are too few $positives of $class_name to judge a model by (under $least). Mind the intervals."
    )


class _OfTarget(Vocabulary):
    """With `--target`, the outcome is a quantity, so there are no positives to count."""

    thin_legend = template("Grey: rests on a few rows, too few to judge.")
    thin_caution = template("rests on a few rows")
    response_heading = template("Target")
    response_fact = template("$column")
    effect_of_less = template("Treating $cut causes about $count less $positives.")
    effect_of_less_with_share = template(
        "Treating $cut causes about $count less $positives, $share of what treating everyone would."
    )
    costs_with_value = template("Each costs $cost, against earnings of $value per unit of $positives.")
    costs_without_value = template("Each costs $cost, against earnings of $positives.")
    too_small_to_check = template("there are too few rows, or no total above 0")
    unmatched_kept = template("Rows with no outcome count as 0: $count of $read.")
    few_positives = template(
        "The total rests on a few rows (under $least effective ones), so even the intervals are unsure."
    )
    few_heavy_rows = few_positives
    few_positives_in_segments = template("The total rests on a few rows (under $least effective ones) in $segments.")
    inverted = template("$name looks inverted: the target gathers at the bottom of the ranking.")
    after_inverted: str | None = None


class _OfCampaign(Vocabulary):
    """With `--treatment`, rows are treated, and a ranking is judged by uplift."""

    title = template("Uplift")
    series_footnote = template("Uplift is of $cut. The columns after the interval are of the whole ranking.")
    segments_shown = template("Showing $shown of $count segments: the largest, and those of lowest uplift.")
    segments_legend = template("Bars: 95% intervals. Solid line: $pooled. Dashed: no effect.")
    acting = template("Treating $cut")
    profit_of_all = template("Treating all would earn $profit.")
    costs_with_value = template("Each costs $cost, against earnings of $value for each of the extra $positives.")
    inverted = template("$name looks inverted: the effect is largest at the bottom of the ranking.")
    after_inverted: str | None = template("Otherwise check which arm is the treated one.")


class _OfCampaignWithTarget(_OfTarget, _OfCampaign):
    """A campaign with `--target` has the words of both. Where both replace a template, the target's is used."""


# By the outcome's name, and the role of its response.
_VOCABULARIES = {
    ("label", "label"): Vocabulary(),
    ("classes", "label"): _OfClasses(),
    ("target", "target"): _OfTarget(),
    ("campaign", "label"): _OfCampaign(),
    ("campaign", "target"): _OfCampaignWithTarget(),
}


def vocabulary_of(outcome: Outcome) -> Vocabulary:
    """Return the templates that suit a kind of outcome."""
    return _VOCABULARIES[outcome.name, outcome.response.role]
