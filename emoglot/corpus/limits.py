"""What a reader refuses, so that no file can take unbounded time or memory."""

MAX_RECORD_CHARS = 8_000_000
MAX_NESTING = 64
MAX_COLUMNS = 2_000
MAX_CONTAINERS = 4  # archives and compression inside one another
MAX_ARCHIVE_FILES = 200_000
MAX_SHARED_STRINGS_BYTES = 1024 << 20  # a workbook's table of strings is held in memory
MAX_WORKBOOK_PART_BYTES = 32 << 20  # its styles and its list of sheets
ZSTD_WINDOW_LOG = 31

# An input may unpack to EXPANSION_FLOOR_BYTES plus MAX_EXPANSION times its size.
MAX_EXPANSION = 200
EXPANSION_FLOOR_BYTES = 64 << 20

TOO_LONG = f"the record is longer than the limit of {MAX_RECORD_CHARS:,} characters"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_NESTING} levels"
