"""The words for each observation. A note keeps its template, since `$rows` and `$positives` can be renamed later."""

from collections.abc import Iterable

from fastlift.notes import Note
from fastlift.observations import Observation
from fastlift.outcomes import Outcome
from fastlift.report.notes import baselines, inputs, scores  # noqa: F401 (each registers its notes with `note_on`)
from fastlift.report.notes.wording import note_on
from fastlift.report.vocabulary import vocabulary_of

__all__ = ["as_notes", "note_on"]


def as_notes(observations: Iterable[Observation], outcome: Outcome) -> tuple[Note, ...]:
    """Word each observation as a note. Several models may give the same note, which is then made once."""
    notes: list[Note] = []
    for observation in observations:
        note = note_on(observation, vocabulary_of(outcome))
        if note not in notes:
            notes.append(note)
    return tuple(notes)
