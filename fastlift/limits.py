"""What a run may ask for, and how much memory each step may take.

Tests shrink the budgets, so that small inputs take every path. So read one as `limits.NAME` when it is needed, and
do not import the name itself.
"""

_MEBIBYTE = 2**20

# What a run may ask for
MAX_BINS = 100_000
MAX_SEGMENTS = 500_000
MAX_TABLE_ROWS = 5_000_000  # segments x bins x series
MAX_LABELS = 1000  # different values in a column of classes
MAX_THREADS = 16

# Budgets for reading
BATCH_ROWS = 250_000  # the rows in one batch
BATCH_BYTES = 16 * _MEBIBYTE  # the size of one batch, where its rows carry all their columns
TEXT_BYTES = 4 * _MEBIBYTE  # how much of a text file is parsed at once
ROW_GROUP_BYTES = 96 * _MEBIBYTE  # select decodes a larger Parquet row group a batch at a time
PIECE_BYTES = 128 * _MEBIBYTE  # how much of a Parquet file one Spark task reads
MANY_NAMES = 30_000  # with more segments in one batch, the rows are set aside rather than read again
MEMORY_BYTES = 64 * _MEBIBYTE  # set-aside rows beyond this go to a temporary file

# Budgets for ranking
PLAIN_ROWS = 30_000  # an input this small is sorted whole
SAMPLE_ROWS = 65_536  # about this many scores shape the cells
MAX_CELLS = 8192  # the cells of one group
CELLS_PER_ROOT = 4.5  # a segment of n rows gets up to this many cells per square root of n
USUAL_SEGMENTS = 25  # up to this many segments keep the pooled group's cells, which spares counting it apart
LEAST_CELLS = 80  # with fewer, nearly all of a segment's cells would be open, so it gets just one
COUNTER_CELLS = 500_000  # segments x cells, in one table; more would not fit the processor's cache
COUNTER_SUMS = 8_000_000  # segments x cells x sums, over all counting threads
SORT_ROWS = 2_000_000  # the rows that are sorted at once, over all threads

# Budgets for clusters and the forecast
EXACT_ID_ROWS = 10_000_000  # up to this many rows, all are read to see whether an id repeats
SAMPLED_IDS = 500_000  # past that, about this many of its values are followed through a scan
FOLD_SUMS = 12_000_000  # groups x zones x folds x sums, in one thread; segments that need more are not judged
CLUSTERED_BINS = 1000  # with more bins, only the summary's intervals allow for clusters
FORECAST_SEGMENTS = 2000  # with more, only the pooled rows get a forecast

# Budgets for the output
TABLE_ROWS = 32_768  # the rows of the gains table that are worked out at once
SELECT_BYTES = 96 * _MEBIBYTE  # the size of the whole rows that select sorts at once
