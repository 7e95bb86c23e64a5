"""From a tally to the gains table, the summary and the notes. Nothing here reads rows."""
