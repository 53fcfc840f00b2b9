"""Files of named matrices (.mat and .npz): which are the features and labels, and which way round."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense, side_by_side
from mlbench.data import limits
from mlbench.data.columns.subjects import holds_subjects, names_subjects
from mlbench.data.copies import first_equal
from mlbench.data.sheet import (
    Column,
    Sheet,
    at_rows,
    from_matrices,
    listed_names,
    matching,
    some,
    stack,
)
from mlbench.errors import InputError, fold_name

logger = logging.getLogger(__name__)

# Each variable is read only when it is asked for. A cell gives a list.
Variables: TypeAlias = Mapping[str, Callable[[], Any]]

FEATURES = "x|data|features?|fea|inputs?"
LABELS = "y|targets?|labels?|gnd"
_CANDIDATES = "(candidate|partial)(labels?|targets?)|candidates"
_PARTS = {
    "full": "",
    "train": "train|training|trn|tr|app",
    "validation": "validation|valid|val|dev",
    "test": "test|testing|tst|te|ts|gen",
}


class _Pair(NamedTuple):
    """The variables of one part of a data set."""

    features: Sequence[str]
    labels: str

    def __str__(self) -> str:
        return f"{', '.join(self.features)} and {self.labels}"


def matrix(source: str, variables: Variables, name: str) -> Matrix:
    """One variable, which must be a real matrix."""
    return _real(source, name, variables[name]())


def chosen(source: str, variables: Variables, spec: str | Sequence[str] | None) -> list[str]:
    """The variables that --features names. Where it names none, it is meant for columns."""
    names = list(variables)
    found = {
        asked: [asked] if asked in variables else [names[j] for j in matching(asked, names)]
        for asked in listed_names(spec or (), variables)
    }
    absent = [asked for asked, matches in found.items() if not matches]
    if absent and (len(absent) < len(found) or not all(re.match(r"x[\d*?\[]", asked) for asked in absent)):
        raise InputError(
            f"{source}: there is no variable {absent[0]!r}, which --features names; there are {some(names)}."
        )
    return list(dict.fromkeys(name for matches in found.values() for name in matches))


def to_sheet(
    source: str,
    variables: Variables,
    label_variable: str | None = None,
    groups: str | None = None,
    features: Sequence[str] = (),
) -> Sheet:
    """The file's features and labels, with its candidate labels and the variable `groups` as a column."""
    candidates = _find(source, variables, _CANDIDATES, "")
    apart = {candidates, groups} - {label_variable}
    rest: Variables = {name: value for name, value in variables.items() if name not in apart}
    if label_variable is None and not features:
        rest = _with_pairs_opened(source, rest)
    sheet = _features_and_labels(source, rest, label_variable, [name for name in features if name in rest])
    if candidates and candidates != label_variable and sheet.labels:
        marks = _beside(sheet, variables, candidates, len(sheet.labels))
        if not _is_binary(marks) or np.isnan(marks).any():
            raise InputError(f"{source}: variable {candidates!r} must hold 0/1 or -1/+1.")
        logger.info("%s: %s is trained on only under --condition candidates.", source, candidates)
        sheet = replace(sheet, candidates=marks == 1)
    if groups and groups in variables:
        return sheet.beside(_as_column(sheet, variables, groups))
    for name in filter(names_subjects, variables if sheet.labels and not groups else ()):
        with suppress(InputError):  # it is no vector with a number for each row
            if holds_subjects(column := _as_column(sheet, variables, name), 0):
                sheet = sheet.beside(column)
    return sheet


def _as_column(sheet: Sheet, variables: Variables, name: str) -> Sheet:
    return replace(sheet, columns=(Column(name),), values=_beside(sheet, variables, name, 1))


def one_side(source: str, variables: Variables, kind: str, names: Sequence[str] = ()) -> Sheet:
    """The features alone, or the labels alone, of a file that need not have both."""
    found = next(iter(variables)) if len(variables) == 1 else _find(source, variables, kind, "")
    if not (names := names or ([found] if found else [])):
        advice = "labels. Name it Y" if kind == LABELS else "features. Name it X, or give --features"
        raise InputError(f"{source}: cannot tell which of {some(variables)} holds the {advice}.")
    _say_unread(source, variables, names)
    X = _joined(source, variables, names)
    return from_matrices(source, X, X[:, :0], at_rows(source))


def _real(source: str, name: str, value: Any) -> Matrix:
    if not _is_real(value):
        raise InputError(f"{source}: variable {name!r} is not a matrix of real numbers. Convert it to one.")
    limits.require_shape(value.shape, f"{source}, variable {name!r}", is_sparse=sparse.issparse(value))
    if sparse.issparse(value):
        return sparse.csr_array(value, dtype=np.float64)
    return value.reshape(len(value), -1).astype(np.float64, copy=False)


def _is_real(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) or sparse.issparse(value)
    return is_array and value.dtype.kind in "biuf" and value.ndim in (1, 2) and 0 not in value.shape


def _is_binary(value: Any) -> bool:
    values = value.data if sparse.issparse(value) else value
    return bool((np.isin(values, (-1, 0, 1)) | np.isnan(values)).all())


def _beside(sheet: Sheet, variables: Variables, name: str, width: int) -> Array:
    """A variable that has an entry for each of the sheet's rows, turned that way round."""
    values, shape = dense(matrix(sheet.source, variables, name)), (sheet.rows, width)
    if shape not in (values.shape, values.T.shape):
        found = " x ".join(map(str, values.shape))
        raise InputError(f"{sheet.source}: variable {name!r} is {found}, not {sheet.rows} x {width}.")
    return values if values.shape == shape else values.T


def _with_pairs_opened(source: str, variables: Variables) -> Variables:
    """Where no variable is named as labels, a cell {X, Y} counts as a struct with those fields."""
    if any(_find(source, variables, LABELS, part) for part in _PARTS.values()):
        return variables
    opened = {}
    for name, read in variables.items():
        items = read() if len(variables) <= len(_PARTS) else None
        if not (isinstance(items, list) and len(items) == 2 and all(map(_is_real, items))):
            opened[name] = read
            continue
        x, y = (1, 0) if _is_binary(items[0]) and not _is_binary(items[1]) else (0, 1)
        logger.info("%s: %s{%d} is read as features, and %s{%d} as labels.", source, name, x + 1, name, y + 1)
        opened |= {f"{name}.X": partial(items.__getitem__, x), f"{name}.Y": partial(items.__getitem__, y)}
    return opened


def _features_and_labels(
    source: str, variables: Variables, label_variable: str | None, features: Sequence[str]
) -> Sheet:
    outermost = {name: read for name, read in variables.items() if "." not in name}
    pairs = _pairs(source, outermost, label_variable, features) or _pairs(
        source, variables, label_variable, features
    )
    if pairs:
        parts = _parts_to_read(source, variables, pairs)
        _say_unread(source, variables, [name for pair in parts for name in (*pair.features, pair.labels)])
        first, *later = _sheets(source, variables, parts)
        for sheet in later:  # all but the last part are trained on
            first = stack(first, sheet)
        return first
    if len(variables) == 1 or features:
        return one_side(source, variables, FEATURES, features)
    raise InputError(
        f"{source}: cannot tell features and labels among the variables {some(variables)}. "
        "Name them X and Y (or train_data, train_target, test_data and test_target), "
        "or give their names to --features and --labels."
    )


def _pairs(
    source: str, variables: Variables, label_variable: str | None, features: Sequence[str]
) -> dict[str, _Pair]:
    """The features and labels of each part that has both. Nothing, if a half has gone astray."""
    if label_variable is not None:
        others = [name for name in features or variables if name != label_variable]
        if not features and len(others) != 1:
            others = list(filter(None, [_find(source, variables, FEATURES, "")]))
        return {"full": _Pair(others, label_variable)} if others else {}
    labels = {part: _find(source, variables, LABELS, words) for part, words in _PARTS.items()}
    parts = [part for part in _PARTS if labels[part]]
    pairs, n_halves = {}, 0
    for part, words in _PARTS.items():
        if features:
            own = [name for name in features if _part_of(name, parts) == part and name not in labels.values()]
        else:
            own = list(filter(None, [_find(source, variables, FEATURES, words)]))
        if own and (name := labels[part]):
            pairs[part] = _Pair(own, name)
        else:
            n_halves += bool(own or labels[part])
    return pairs if "full" in pairs or {"train", "test"} <= pairs.keys() or not n_halves else {}


def _part_of(name: str, parts: Sequence[str]) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)
    named = (part for part in parts if any(re.fullmatch(_PARTS[part], word.lower()) for word in words))
    return next(named, "full")


def _parts_to_read(source: str, variables: Variables, pairs: dict[str, _Pair]) -> list[_Pair]:
    """The whole set, or else the parts of a given split with the test part last."""
    whole, train, validation, test = map(pairs.get, _PARTS)
    if test is None and validation and not whole:
        logger.info("%s: %s are read as the test part.", source, validation)
        validation, test = None, validation
    if test and not train:
        train = _unnamed_training_part(source, variables, pairs, test)
    if not (train and test):
        return [whole or next(iter(pairs.values()))]
    if validation:
        logger.info("%s: %s are read as part of the training rows.", source, validation)
    return list(filter(None, [train, validation, test]))


def _unnamed_training_part(
    source: str, variables: Variables, pairs: dict[str, _Pair], test: _Pair
) -> _Pair | None:
    """Beside a test part, one other pair is the training part, unless it is the whole set."""
    taken = {name for pair in pairs.values() for name in (*pair.features, pair.labels)}
    rest = {name: read for name, read in variables.items() if name not in taken}
    marks = {
        re.escape(match[1])
        for name in rest
        for pattern in (f"(.+?)(?:{LABELS})", f"(?:{LABELS})(.+)")
        if (match := re.fullmatch(pattern, fold_name(name).replace(".", "")))
    }
    found = [(_find(source, rest, FEATURES, mark), _find(source, rest, LABELS, mark)) for mark in marks]
    others = [pairs["full"]] if "full" in pairs else [_Pair([x], y) for x, y in found if x and y]
    if len(others) != 1:
        return None
    both = stack(*_sheets(source, variables, [others[0], test]))
    keys = first_equal(both.values).tolist()
    if set(keys[both.train_rows :]) <= set(keys[: both.train_rows]):
        pairs["full"] = others[0]
        return None
    logger.info("%s: %s are read as the training part, and %s as the test part.", source, others[0], test)
    return others[0]


def _say_unread(source: str, variables: Variables, used: Sequence[str]) -> None:
    if unread := [name for name in variables if name not in used]:
        logger.info("%s: reading %s, and not %s.", source, some(used), some(unread))


def _find(source: str, variables: Variables, kind: str, part: str) -> str | None:
    """The variable of this kind and part. The structs around it count only where they name a part."""
    pattern, any_part = f"({part})({kind})|({kind})({part})", "|".join(filter(None, _PARTS.values()))
    found = []
    for name in variables:
        *structs, field = map(fold_name, name.split("."))
        telling = [struct for struct in structs if re.fullmatch(f"({any_part})(set|data)?", struct)]
        spelt = [re.sub("(set|data)$", "", struct) for struct in telling] + [field]
        if re.fullmatch(pattern, "".join(spelt)) or re.fullmatch(pattern, "".join([*structs[-1:], field])):
            found.append(name)
    found = [name for name in found if "." not in name] or found
    if len(found) > 1:
        advice = "Keep one of them, or give --features and --labels the names to read."
        raise InputError(f"{source}: the variables {' and '.join(found)} could both be meant. {advice}")
    return found[0] if found else None


def _joined(source: str, variables: Variables, names: Sequence[str], lengths: Sequence[int] = ()) -> Matrix:
    """Variables and the views in cells, side by side. `lengths` has what the number of rows could be."""
    views = []
    for name in names:
        if isinstance(value := variables[name](), list) and value:
            logger.info(
                "%s: the %d matrices in %s are read as views, side by side.", source, len(value), name
            )
        views += [
            _real(source, name, view) for view in (value if isinstance(value, list) and value else [value])
        ]
    if len(views) == 1:
        return views[0]
    shapes = [view.shape for view in views]
    shared = [n for n in shapes[0] if all(n in shape for shape in shapes) and n in (lengths or [n])]
    if not shared:
        sizes = ", ".join(f"{rows} x {columns}" for rows, columns in shapes[:10])
        raise InputError(
            f"{source}: the views in {', '.join(names)} ({sizes}) do not have a row for each example."
        )
    views = [view if view.shape[0] == shared[0] else view.T for view in views]
    shape = shared[0], sum(view.shape[1] for view in views)
    limits.require_shape(shape, source, is_sparse=any(map(sparse.issparse, views)))
    return side_by_side(views)


def _sheets(source: str, variables: Variables, pairs: list[_Pair]) -> list[Sheet]:
    labels = [matrix(source, variables, pair.labels) for pair in pairs]
    parts = [
        (_joined(source, variables, pair.features, Y.shape), Y) for pair, Y in zip(pairs, labels, strict=True)
    ]
    names = [(", ".join(pair.features), pair.labels) for pair in pairs]
    flip_x, flip_y = _orientation(source, names, [(X.shape, Y.shape) for X, Y in parts])
    return [
        from_matrices(source, X.T if flip_x else X, Y.T if flip_y else Y, at_rows(f"{source}, {pair}"))
        for (X, Y), pair in zip(parts, pairs, strict=True)
    ]


def _orientation(source: str, pairs: list[tuple[str, str]], shapes: list[tuple[Any, Any]]) -> tuple[int, int]:
    """The axis along which the features, and the labels, list their rows. All parts must agree."""

    def fits(x_axis: int, y_axis: int) -> bool:
        widths = {(x[1 - x_axis], y[1 - y_axis]) for x, y in shapes}
        return len(widths) == 1 and all(x[x_axis] == y[y_axis] for x, y in shapes)

    sizes = ", ".join(
        f"{name} is {shape[0]} x {shape[1]}"
        for names, both in zip(pairs, shapes, strict=True)
        for name, shape in zip(names, both, strict=True)
    )
    for x_axis in (0, 1):
        y_axes = [y_axis for y_axis in (0, 1) if fits(x_axis, y_axis)]
        if len(y_axes) == 2 and shapes[0][1] != (1, 1):
            raise InputError(
                f"{source}: {sizes}, so the labels could lie either way round. "
                "Save one matrix with the labels as its last columns, and give --labels their count."
            )
        if y_axes:
            if x_axis:
                logger.info("%s: %s, so each column of the features is read as a row.", source, sizes)
            return x_axis, y_axes[0]
    raise InputError(
        f"{source}: features and labels do not fit together: {sizes}. --features can name others."
    )
