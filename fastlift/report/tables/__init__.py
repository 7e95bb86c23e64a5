"""The tables that people read: a choice of the saved columns, under the reader's own words."""
