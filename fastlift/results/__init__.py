"""A run's results: in memory, in a folder, and as the baseline of a later run."""
