"""ARFF, dense or sparse.

liac-arff splits the rows that hold quotes. The header is read here, because liac-arff refuses forms that
benchmark files use (tabs, `name{0,1}`, trailing comments), and so are plain rows, for speed.
"""

import logging
import math
import operator
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import arff
import numpy as np
from scipy import sparse

from mlbench.arrays import Matrix
from mlbench.data import limits
from mlbench.data.files import File
from mlbench.data.formats import clus
from mlbench.data.sheet import FREE_TEXT, Column, Sheet, at_lines
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_LEVEL = re.compile(rf"\s*({_QUOTED}|[^,]+)")
_MEKA_COUNT = re.compile(r"(?<![A-Za-z0-9])-[Cc]\s+(-?\d{1,9})")
_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}$")

_Line = tuple[int, str]
_Row = tuple[Sequence[int] | None, Sequence[str]]  # the columns of a sparse row, and the cells


class _Texts(dict[str, int]):
    """Numbers the texts of a column as they appear. A cell that a sparse row omits is the empty text."""

    def __call__(self, cell: str) -> float:
        return math.nan if cell.strip() == "?" else self.setdefault(_unquote(cell.strip()), len(self))


def read(file: File) -> Sheet:
    lines = _content_lines(file.text())
    relation, columns, hierarchies = _header(file.name, lines)
    rows = _without_endings(file.name, list(lines), len(columns))
    texts = {j: _Texts({"": 0}) for j, column in enumerate(columns) if column.unfit}
    converters = [texts.get(j) or _converter(column) for j, column in enumerate(columns)]
    values = _values(file.name, columns, converters, rows)
    columns = tuple(
        replace(each, levels=tuple(texts[j])) if j in texts else each for j, each in enumerate(columns)
    )
    locate = at_lines(file.name, [number for number, _ in rows])
    sheet = _with_meka_labels(Sheet(file.name, columns, values, locate), relation)
    return clus.with_classes_as_labels(sheet, hierarchies) if hierarchies else sheet


def _without_endings(source: str, rows: list[_Line], width: int) -> list[_Line]:
    """Drop the weight that Weka may put after a row, and the comma that MOA does."""
    weighted = 0
    for k, (number, line) in enumerate(rows):
        if line.endswith("}") and (weight := _WEIGHT.search(line, max(0, len(line) - 60))):
            rows[k], weighted = (number, line[: weight.start()].rstrip()), weighted + 1
        elif line.endswith(",") and line.count(",") >= width:
            rows[k] = number, line[:-1]
    if weighted:
        logger.info("%s: the weights of %d rows are ignored; all rows count alike.", source, weighted)
    return rows


def _content_lines(text: str) -> Iterator[_Line]:
    for number, line in enumerate(text.split("\n"), start=1):
        if "%" in line and (content := _BEFORE_COMMENT.match(line)):
            line = content[0]
        if line := line.strip():
            yield number, line


def _header(source: str, lines: Iterator[_Line]) -> tuple[str, tuple[Column, ...], dict[int, str]]:
    """The relation's line, the columns, and what each hierarchical column declares."""
    relation, hierarchies = "", {}
    columns: dict[str, Column] = {}
    for number, line in lines:
        place = f"{source}, line {number}"
        if line.lower().startswith("@relation"):
            relation = line
        elif attribute := _ATTRIBUTE.fullmatch(line):
            column = _column(place, _unquote(attribute[1]), attribute[2])
            if columns.setdefault(column.name, column) is not column:
                raise InputError(f"{place}: attribute {column.name!r} is declared twice.")
            limits.require_at_most(limits.MAX_COLUMNS, len(columns), "columns", place)
            if attribute[2].lower().startswith(clus.TYPE):
                hierarchies[len(columns) - 1] = attribute[2][len(clus.TYPE) :]
        elif line.lower() == "@data" and columns:
            return relation, tuple(columns.values()), hierarchies
        else:
            raise InputError(f"{place}: expected @relation or @attribute NAME TYPE, found {line[:40]!r}.")
    raise InputError(f"{source}: there is no @data line.")


def _column(place: str, name: str, kind: str) -> Column:
    if kind.startswith("{") and kind.endswith("}"):
        levels = (_unquote(level.strip()) for level in _LEVEL.findall(kind[1:-1].strip()))
        return Column(name, tuple(dict.fromkeys(levels)))
    word = kind.split()[0].lower()
    if word in ("numeric", "real", "integer"):
        return Column(name)
    if word in ("string", "date", clus.TYPE):
        return Column(name, (), unfit="holds dates" if word == "date" else FREE_TEXT)
    raise InputError(f"{place}: attribute {name!r} has the type {kind[:40]!r}, which cannot be read.")


def _unquote(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if re.fullmatch(_QUOTED, word) else word


def _with_meka_labels(sheet: Sheet, relation: str) -> Sheet:
    """MEKA's `-C n` in the relation's name: the first n columns, or with a minus sign the last."""
    found = _MEKA_COUNT.search(relation)
    # Weka appends its filters to the name. One that moved columns has left the count stale.
    if not found or re.search(r"attribute\.(Reorder|Remove)\b", relation[found.end() :]):
        return sheet
    count, width = int(found[1]), len(sheet.columns)
    if not 0 < abs(count) < width:
        return replace(sheet, label_doubt=f"its -C {count} does not fit its {width} attributes")
    return replace(sheet, labels=range(count) if count > 0 else range(width + count, width))


def _values(
    source: str,
    columns: Sequence[Column],
    converters: Sequence[Callable[[str], float]],
    lines: Sequence[_Line],
) -> Matrix:
    width = len(columns)
    is_sparse = any(line.startswith("{") for _, line in lines)
    rows = _split([line for _, line in lines], width)
    values, indices, starts = array("d"), array("i"), [0]
    for number, _ in lines:
        try:
            positions, cells = next(rows)
            if positions is None and len(cells) != width:
                raise ValueError(f"the row has {len(cells)} values, but {width} attributes are declared")
            own = converters if positions is None else map(converters.__getitem__, positions)
            positions = range(width) if positions is None else positions
            try:
                row = list(map(operator.call, own, cells))
            except (KeyError, ValueError):
                row = [
                    _cell(columns[j], converters[j], cell) for j, cell in zip(positions, cells, strict=True)
                ]
        except ValueError as error:
            raise InputError(f"{source}, line {number}: {error}.") from error
        values.extend(row)
        if is_sparse:
            indices.extend(positions)
            starts.append(len(values))
    if is_sparse:
        # An omitted cell is 0: for a nominal column, the position of its first level.
        return sparse.csr_array((values, indices, np.array(starts, np.int32)), shape=(len(lines), width))
    return np.array(values).reshape(len(lines), width)


def _converter(column: Column) -> Callable[[str], float]:
    if column.levels is None:
        return float
    codes = {level: code for code, level in enumerate(column.levels)}
    return ({f" {level}": code for level, code in codes.items()} | codes).__getitem__


def _cell(column: Column, convert: Callable[[str], float], cell: str) -> float:
    """Convert one cell of a row that has a missing value, stray space or a mistake."""
    cell = cell.strip()
    if cell == "?":
        return math.nan
    try:
        return convert(cell)
    except ValueError:
        raise ValueError(f"{cell[:40]!r} in column {column.name!r} is not a number") from None
    except KeyError:
        raise ValueError(f"{cell[:40]!r} is not a declared level of column {column.name!r}") from None


def _split(lines: Sequence[str], width: int) -> Iterator[_Row]:
    quoted = [line for line in lines if _has_quotes(line)]
    quoted_dense = _decode((line for line in quoted if not line.startswith("{")), width, arff.DENSE_GEN)
    quoted_sparse = _decode((line for line in quoted if line.startswith("{")), width, arff.LOD_GEN)
    for line in lines:
        if not line.startswith("{"):
            yield (
                None,
                _marked(next(quoted_dense))
                if _has_quotes(line)
                else line.split("," if "," in line else None),
            )
        elif _has_quotes(line):
            entries = next(quoted_sparse)
            yield list(entries), _marked(entries.values())
        else:
            yield _split_sparse(line, width)


def _split_sparse(line: str, width: int) -> _Row:
    words = line[1:-1].replace(",", " ").split()
    pairs = line.count(",") + 1 if words else 0
    if not line.endswith("}") or len(words) != 2 * pairs or not "0".join(["0", *words[::2]]).isdecimal():
        raise ValueError("a sparse row must read {index value, index value, ...}")
    positions = list(map(int, words[::2]))
    if max(positions, default=0) >= width:
        raise ValueError(f"index {max(positions)} is past the last attribute, {width - 1}")
    if len(set(positions)) < pairs:
        raise ValueError("the row gives an index twice")
    return positions, words[1::2]


def _has_quotes(line: str) -> bool:
    return "'" in line or '"' in line


def _marked(cells: Iterable[str | None]) -> list[str]:
    return ["?" if cell is None else cell for cell in cells]


def _decode(lines: Iterable[str], width: int, layout: int) -> Iterator:
    """Have liac-arff split rows into text cells."""
    header = ["@relation rows", *(f"@attribute a{j} string" for j in range(width)), "@data"]
    try:
        yield from arff.ArffDecoder().decode(chain(header, lines), return_type=layout)["data"]
    except (arff.ArffException, ValueError) as error:
        raise ValueError(
            f"the row does not split into the {width} declared attributes; check its quotes"
        ) from error
