"""Sizes past which a file is refused. All lie well above the public benchmark sets."""

import math
from collections.abc import Sequence

from mlbench.errors import InputError

MAX_BYTES = 2_000_000_000  # one file or matrix, unpacked
MAX_ROWS = 20_000_000
MAX_BLANK_LINES = 2_000_000  # Excel can pad a file to about a million
MAX_COLUMNS = 2_000_000
MAX_LABELS = 100_000
MAX_TEXT_CELLS = 100_000_000  # in a CSV, TSV or Excel file
MAX_LABEL_CELLS = 2_000_000_000  # rows x labels
MAX_XML_BYTES = 20_000_000
MAX_XML_DEPTH = 100
MAX_ARCHIVE_MEMBERS = 1_000
MAX_VARIABLES = 10_000  # with all fields of structs, and all matrices of cells
MAX_NESTING = 10  # of structs and cells

# The most repetitive benchmark file, genbase, shrinks 175-fold; a bomb shrinks about 1000-fold.
MAX_EXPANSION = 500
ANY_EXPANSION_BYTES = 100_000_000


def unpacked_limit(packed_bytes: int) -> int:
    """The most bytes that so many compressed bytes may unpack to."""
    return min(MAX_BYTES, max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes))


def require_at_most(limit: int, amount: int, unit: str, place: str) -> None:
    if amount > limit:
        raise InputError(f"{place}: {amount:,} {unit} is past the limit of {limit:,}.")


def require_shape(shape: Sequence[int], place: str, *, is_sparse: bool = False) -> None:
    """Check the shape that a binary file declares, before the matrix is read."""
    require_at_most(MAX_ROWS, max(shape, default=0), "rows or columns", place)
    if not is_sparse:
        require_at_most(MAX_BYTES, 8 * math.prod(shape), "bytes", place)


def require_labels(n_rows: int, n_labels: int, place: str) -> None:
    require_at_most(MAX_LABELS, n_labels, "labels", place)
    require_at_most(MAX_LABEL_CELLS, n_rows * n_labels, "label cells", place)
