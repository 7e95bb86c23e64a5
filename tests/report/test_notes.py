"""Each note: where it must be made, and where it must not."""

import io

import polars as pl
import pytest

import fastlift
from tests.helpers import cli, pooled, scored_rows
from tests.report.story.saying import ID, LABEL, ROWS, SCORE


@pytest.mark.parametrize(
    ("score", "note"),
    [
        (-SCORE, 'use score="score:low"'),
        (SCORE > 0.3, "only two values"),
        (0.5 + SCORE / 2, "PyCaret"),
        (SCORE / 2 + pl.col("label"), "separates the classes perfectly"),
        (SCORE.clip(0, 0.3), "headline cut lies inside a tie"),
        (pl.lit(1), "same in every row"),
    ],
)
def test_usual_mistakes(rows, score, note):
    assert any(note in found for found in fastlift.run(rows.with_columns(score=score)).notes)


def test_sound_scores_get_no_note(rows):
    assert fastlift.run(rows, by="region").notes == []


def test_too_few_positives(rows):
    assert "too few positives" in fastlift.run(rows.head(30)).notes[0]


def test_many_segments_share_one_note():
    notes = fastlift.run(scored_rows(1500, regions=range(50)), by="region").notes
    assert len(notes) == 1
    assert notes[0].endswith('in 50 segments: "0", "1", "2", "3", "4" and 45 more.')


def test_a_bin_out_of_order_is_noted():
    assert fastlift.run(ROWS).notes == []
    (note,) = fastlift.run(ROWS.with_columns(label=pl.when(SCORE < 0.03).then(ID % 4 == 0).otherwise(LABEL == 1))).notes
    assert "bin 10 has a higher rate than bin 9" in note


def test_notes_name_keywords_in_python_and_flags_in_the_shell(in_tmp):
    ROWS.with_columns(-SCORE).write_parquet("rows.parquet")
    assert 'score="score:low"' in fastlift.run("rows.parquet").notes[0]
    done = cli("run", "rows.parquet", "--report", "md", "--format", "csv")
    assert "--score score:low" in done.stderr
    page = (in_tmp / "fastlift-out/report.md").read_text()
    assert page.index("looks inverted") < page.index("|")
    assert pl.read_csv(io.StringIO(done.stdout))["rows"].sum() == pooled(fastlift.run(ROWS))["rows"]
