"""Files, folders, URLs and frames, each opened as one table that Polars can scan."""
