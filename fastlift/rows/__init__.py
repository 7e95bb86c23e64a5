"""Pick and check a source's columns, and turn batches of them into arrays."""
