"""How small and how large a table may be."""

# A test needs this many rows, and two more for each conditioning column.
MIN_ROWS = 10
# Each level is a regression term and a feature, so time grows with the square of their number.
MAX_LEVELS = 256
# A table takes 8 bytes a cell, and the work on it several times that. A search also holds arrays
# of columns by columns.
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5_000_000, 5_000, 50_000_000
# Up to this many distinct values, a column may be a code or a scale rather than a measurement.
FEW_LEVELS = 12


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits, from its shape alone."""
    for what, count, limit, remedy in (
        ("columns", columns, MAX_COLUMNS, "Choose among the columns"),
        ("rows", rows, MAX_ROWS, "Take a sample of the rows"),
        ("cells", rows * columns, MAX_CELLS, "Take a sample of the rows, or fewer columns"),
    ):
        if count > limit:
            raise ValueError(f"the table has more than the limit of {limit:,} {what}. {remedy}")
