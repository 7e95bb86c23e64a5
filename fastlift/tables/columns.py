"""The registry of every column that a table can have, besides its keys."""

from fastlift.measures import MEASURES, comparison
from fastlift.measures.measure import Column

CHECK_COLUMNS = (
    Column("test", "Test", "text"),
    Column("baseline", "Baseline", "fine"),
    Column("current", "Now", "fine"),
    Column("limit", "Limit", "fine"),
    Column("current_low", "Now, low", "fine"),
    Column("current_high", "Now, high", "fine"),
    Column("p_value", "p", "p"),
    Column("outcome", "Outcome", "text"),
)
COLUMNS = {
    column.name: column
    for column in (
        *(column for measure in MEASURES for column in measure.columns),
        *comparison.COLUMNS,
        *CHECK_COLUMNS,
        Column("scored_share", "Share of scored $rows", "share", needs_outcomes=False),
        Column("as_of", "Day", "text", needs_outcomes=False),
    )
}
