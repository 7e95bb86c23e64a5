"""What a report says of the headline cut."""

from tests.report.story.saying import ROWS, SCORE, said


def test_the_headline_is_at_the_cutoff_unless_a_depth_is_typed():
    assert said(cutoffs=0.3).startswith("The cut-off score >= 0.3 selects")
    assert "peaks" not in said(cutoffs=0.3)
    assert said(cutoffs=0.3, at="10%").startswith("The top 10% holds")
    assert "selects all of the rows or none" in said(
        ROWS.with_columns(points=SCORE * 900), score=["points", "score"], cutoffs=560
    )
