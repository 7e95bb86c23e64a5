"""What a run may ask for, and how much memory each step may take."""

MAX_BINS = 100_000
MAX_SEGMENTS = 500_000
MAX_TABLE_ROWS = 5_000_000  # segments x bins x models
MAX_LABELS = 1000
MAX_THREADS = 16

# Tests shrink the budgets below, so that small inputs take every path.
BATCH_ROWS = 250_000
BATCH_BYTES = 16 * 2**20  # of rows that carry all their columns
TEXT_BYTES = 4 * 2**20  # of a text file, parsed at once
ROW_GROUP_BYTES = 96 * 2**20  # select decodes a larger Parquet row group a batch at a time
SAMPLE_ROWS = 65_536
PLAIN_ROWS = 30_000  # an input this small is sorted whole
MANY_NAMES = 30_000  # of segments, in one batch
MAX_CELLS = 8192  # per group
CELLS_PER_ROOT = 4.5  # a segment of n rows gets up to this many cells per square root of n
USUAL_SEGMENTS = 25  # so many keep the pooled group's cells, which spares counting it apart
LEAST_CELLS = 80  # with fewer, nearly all would be open, so a segment gets one
COUNTER_CELLS = 500_000  # segments x cells, in one table; more would not fit the processor's cache
COUNTER_SUMS = 8_000_000  # segments x cells x sums, over all counting threads
SORT_ROWS = 2_000_000  # sorted at once, over all threads
TABLE_ROWS = 32_768  # of the gains table, worked out at once
SELECT_BYTES = 96 * 2**20  # of whole rows, sorted at once
PIECE_BYTES = 128 * 2**20  # of a Parquet file, per Spark task
MEMORY_BYTES = 64 * 2**20  # set-aside rows beyond this go to a temporary file
