"""Charts, the report and terminal text. They read the tables, never the rows."""
