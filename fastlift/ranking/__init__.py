"""The only step that scans rows: count them into cells, then sort the few cells that matter."""
