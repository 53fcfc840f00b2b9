"""A table of rows to be labelled. The training data tells its layout, so that no row is lost to a guess.

One lost row would shift every later label onto another's row.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from mlbench.data.columns.coding import Coding
from mlbench.data.columns.numerals import folded, is_missing, is_number
from mlbench.data.files import File
from mlbench.data.formats import delimited, workbook
from mlbench.data.formats.grid import Grid, Row, has_header, numbers_the_columns, parse, separator_of
from mlbench.data.sheet import Sheet
from mlbench.errors import fold_name

_HEADING = re.compile(r"(text|message|sentence|comment|review|document|content|description)s?|(column|v|x)1")


def read(file: File, coding: Coding) -> Sheet:
    arrange = partial(_arranged, coding)
    if file.suffix in workbook.SUFFIXES:
        return delimited.from_grid(arrange(file.name, list(_with_gaps_filled(workbook.rows(file))), ""))
    separator = separator_of(file)
    if len(coding.used) == 1 and not _is_table(file, separator, coding):
        return delimited.from_grid(arrange(file.name, _lines(file), ""))
    # An empty line is no row of a table, but a line of empty cells is one.
    rows = ((line, cells) for line, cells in parse(file, separator, blank=True) if _is_row(cells, separator))
    return delimited.read_rows(file, rows, separator, arrange)


def _is_row(cells: Sequence[str], separator: str) -> bool:
    return any(cells) or (len(cells) > 1 and separator != " ")


def _with_gaps_filled(rows: Iterable[Row]) -> Iterator[Row]:
    last = None
    for line, cells in rows:
        yield from ((blank, []) for blank in range((last or line) + 1, line))
        yield line, cells
        last = line


def _is_table(file: File, separator: str, coding: Coding) -> bool:
    """Whether the separator parts columns, and not the words or clauses of a text."""
    rows = [cells for _, cells in islice(parse(file, separator), 20)]
    if not rows:
        return False
    if separator == " ":
        return not coding.vocabularies and len(rows[0]) > 1 and any(map(is_number, rows[-1]))
    if any(len(cells) > 1 and _has_names(cells, coding) for cells in rows):
        return True
    is_prose = any(f"{separator} " in line.partition('"')[0] for line in islice(file.lines(), 20))
    return not is_prose and all(len(cells) == len(rows[0]) > 1 for cells in rows)


def _lines(file: File) -> list[Row]:
    """A row for each line up to the last that is not empty. Quotes can join lines, as in a CSV file."""
    lines = file.text().rstrip("\n").split("\n")
    reader = csv.reader((line + "\n" for line in lines), delimiter="\x1f", strict=True)
    try:
        return [(reader.line_num, ["".join(cells).strip()]) for cells in reader]
    except csv.Error:  # so these are plain texts, one of which opens with a quotation mark
        return [(number, [line.strip()]) for number, line in enumerate(lines, 1)]


def _arranged(coding: Coding, source: str, rows: list[Row], separator: str) -> Grid:
    filled = [row for row in rows if any(row[1])]
    grid = Grid.of(source, filled, separator)
    first = filled[0][1]
    if _has_names(grid.rows[0], coding) or _is_numbering(grid) or _is_header(grid, first, coding):
        below = [row for row in rows if row[0] >= grid.lines[0]]
        return Grid.of_columns(source, below, grid.columns, separator, notices=grid.notices)
    columns = range(len(first)) if coding.by_position(len(first)) else grid.columns
    return Grid.of_columns(source, rows, columns, separator, start=0)


def _has_names(cells: Sequence[str], coding: Coding) -> bool:
    wanted = list(map(fold_name, coding.used))
    found = list(filter(set(wanted).__contains__, map(fold_name, cells)))
    # Under the names 0 and 1, the row 1,0 is data.
    return found == wanted if all(map(str.isdecimal, wanted)) else set(found) == set(wanted)


def _is_numbering(grid: Grid) -> bool:
    """pandas heads unnamed columns 0, 1, ..., which shows even in a narrow table if no row is like that."""
    first, *rest = grid.rows[:1000]
    names = first if first[0] else first[1:]
    if numbers_the_columns(grid.rows):
        return True
    if not rest or names != [str(j) for j in range(len(names))]:
        return False
    below = list(zip(*rest, strict=True))[-len(names) :]
    if len(names) == 1:
        return not any(map(is_number, below[0]))
    return not any(all(map(str.isdecimal, cells)) for cells in below)


def _is_header(grid: Grid, first: Sequence[str], coding: Coding) -> bool:
    """Whether a first row without the training data's names is a header all the same."""
    names = coding.by_position(len(first))
    if names is None:
        return has_header(grid.rows)
    cells = {name: folded(cell) for name, cell in zip(names, first, strict=True) if not is_missing(cell)}
    numeric = [cells[each.name] for each in coding.columns if each.levels is None and each.name in cells]
    if numeric:
        return not any(map(is_number, numeric)) and has_header(grid.rows)
    if any(cells.get(each.name, "") in map(folded, each.levels or ()) for each in coding.columns):
        return False
    if any(_HEADING.fullmatch(cell) for cell in cells.values()):
        return True
    # Where the training data has names, one unknown word is likelier to be another name, which is refused.
    is_text = any(
        " " in cells.get(name, "") or cells.get(name) in words for name, words in coding.vocabularies.items()
    )
    return bool(cells) and not is_text and not coding.is_unnamed
