"""The function that every note is registered with, and the phrases that several notes share."""

from collections.abc import Iterable
from functools import singledispatch

from fastlift.notes import Note
from fastlift.observations import ScoreName, SomeSegments
from fastlift.report.sentences import all_quoted, say, say_counted, with_commas
from fastlift.report.vocabulary import Vocabulary
from fastlift.text import quoted


@singledispatch
def note_on(observation: object, vocabulary: Vocabulary) -> Note:
    """Word one observation, with the function that is registered for its type."""
    raise LookupError(f"{type(observation).__name__} has no words")


def counted_rows(count: int) -> str:
    """Write a number of rows, as in "1 row" or "1,200 rows"."""
    return say_counted("$count row", "$count rows", count)


def counted_segments(segments: SomeSegments) -> str:
    """Say how many segments there are, and name the first few."""
    names = with_commas(all_quoted(segments.first_names), total=segments.total)
    return say_counted("$count segment: $names", "$count segments: $names", segments.total, names=names)


def score_name(score: ScoreName) -> str:
    """Name a model in quotation marks, with its class if it has one."""
    if score.class_name:
        return say("$model for $class_name", model=quoted(score.model), class_name=quoted(score.class_name))
    return quoted(score.model)


def other_values(values: Iterable[str], rare_values: int) -> str:
    """List the values of a column that were not singled out. The rare ones are only counted."""
    names = all_quoted(values)
    if rare_values and names:
        names.append(say_counted("$count rarer value", "$count rarer values", rare_values))
    elif rare_values:
        names.append(say_counted("$count rare value", "$count rare values", rare_values))
    return ", ".join(names)
