"""What a run may ask for, and how much memory each step may take."""

MAX_BINS = 100_000
MAX_SEGMENTS = 500_000
MAX_TABLE_ROWS = 5_000_000  # segments x bins x models

# Tests shrink the budgets below, so that small inputs take every path.
BATCH_ROWS = 100_000
SAMPLE_ROWS = 65_536
SORT_WHOLE_ROWS = 30_000  # an input this small is sorted whole
ROWS_PER_CELL = 8
MAX_CELLS = 4096  # per group
COUNTER_SUMS = 4_000_000  # segments x cells x sums, per counting thread
SORT_ROWS = 2_000_000  # the most rows sorted at once
SELECT_ROWS = 1_500_000  # the most whole rows sorted at once
PIECE_BYTES = 128 * 2**20  # of a Parquet file, per Spark task
MEMORY_BYTES = 192 * 2**20  # set-aside rows beyond this go to a temporary file
