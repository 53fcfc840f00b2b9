"""Files of named matrices (.mat and .npz): which are the features and labels, and which way round."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense
from mlbench.data.sheet import Column, Sheet, at_rows, from_matrices, side_by_side, stack
from mlbench.errors import InputError, fold_name

logger = logging.getLogger(__name__)

# Each variable is read only when it is asked for.
Variables: TypeAlias = Mapping[str, Callable[[], Any]]

_FEATURES = "x|data|features?|fea|inputs?"
_LABELS = "y|targets?|labels?|gnd"
_CANDIDATES = "(candidate|partial)(labels?|targets?)|candidates"
_PARTS = {"full": "", "train": "train|training|trn|tr|app", "test": "test|testing|tst|te|ts|gen"}


def matrix(source: str, variables: Variables, name: str) -> Matrix:
    """One variable, which must be a real matrix."""
    value = variables[name]()
    is_array = isinstance(value, np.ndarray) or sparse.issparse(value)
    if not is_array or value.dtype.kind not in "biuf" or value.ndim not in (1, 2) or 0 in value.shape:
        raise InputError(f"{source}: variable {name!r} is not a matrix of real numbers.")
    if sparse.issparse(value):
        return sparse.csr_array(value, dtype=np.float64)
    return value.reshape(len(value), -1).astype(np.float64, copy=False)


def to_sheet(
    source: str, variables: Variables, label_variable: str | None = None, groups: str | None = None
) -> Sheet:
    """The file's features and labels, with its candidate labels and the variable `groups` as a column."""
    candidates = _find(source, variables, _CANDIDATES, "full")
    apart = {candidates, groups} - {label_variable}
    rest = {name: value for name, value in variables.items() if name not in apart}
    sheet = _features_and_labels(source, rest, label_variable)
    if candidates and candidates != label_variable and sheet.labels:
        marks = _beside(sheet, variables, candidates, len(sheet.labels))
        if not np.isin(marks, (-1, 0, 1)).all():
            raise InputError(f"{source}: variable {candidates!r} must hold 0/1 or -1/+1.")
        sheet = replace(sheet, candidates=marks == 1)
    if groups and groups in variables:
        values = side_by_side([sheet.values, _beside(sheet, variables, groups, 1)])
        sheet = replace(sheet, columns=(*sheet.columns, Column(groups)), values=values)
    return sheet


def _beside(sheet: Sheet, variables: Variables, name: str, width: int) -> Array:
    """A variable that has an entry for each of the sheet's rows, turned that way round."""
    values, shape = dense(matrix(sheet.source, variables, name)), (sheet.rows, width)
    if shape not in (values.shape, values.T.shape):
        found = " x ".join(map(str, values.shape))
        raise InputError(f"{sheet.source}: variable {name!r} is {found}, not {sheet.rows} x {width}.")
    return values if values.shape == shape else values.T


def _features_and_labels(source: str, variables: Variables, label_variable: str | None) -> Sheet:
    """The train and test variables as a given split, or else the variables of the whole set."""
    pairs: dict[str, tuple[str | None, str | None]]
    if label_variable is not None:
        others = [name for name in variables if name != label_variable]
        features = others[0] if len(others) == 1 else _find(source, variables, _FEATURES, "full")
        pairs = {"full": (features, label_variable)}
    else:
        pairs = {
            part: (_find(source, variables, _FEATURES, part), _find(source, variables, _LABELS, part))
            for part in _PARTS
        }
    complete = {part: (x, y) for part, (x, y) in pairs.items() if x and y}
    if "train" in complete and "test" in complete:
        if "full" in complete:
            logger.info("%s: reading the train and test variables, not %s and %s.", source, *complete["full"])
        return stack(*_sheets(source, variables, [complete["train"], complete["test"]]))
    if "full" in complete or (len(complete) == 1 and sum(map(any, pairs.values())) == 1):
        return _sheets(source, variables, [complete.get("full") or next(iter(complete.values()))])[0]
    if len(variables) == 1:
        X = matrix(source, variables, next(iter(variables)))
        return from_matrices(source, X, X[:, :0], at_rows(source))
    raise InputError(
        f"{source}: cannot tell features and labels among the variables {', '.join(variables) or '(none)'}. "
        "Name them X and Y (or train_data, train_target, test_data and test_target), "
        "or give --labels the name of the labels' variable."
    )


def _find(source: str, variables: Variables, kind: str, part: str) -> str | None:
    pattern = f"({_PARTS[part]})({kind})|({kind})({_PARTS[part]})"
    found = [name for name in variables if re.fullmatch(pattern, fold_name(name))]
    if len(found) > 1:
        raise InputError(
            f"{source}: the variables {' and '.join(found)} could both be meant. Keep one of them."
        )
    return found[0] if found else None


def _sheets(source: str, variables: Variables, pairs: list[tuple[str, str]]) -> list[Sheet]:
    parts = [(matrix(source, variables, x), matrix(source, variables, y)) for x, y in pairs]
    flip_x, flip_y = _orientation(source, pairs, [(X.shape, Y.shape) for X, Y in parts])
    return [
        from_matrices(source, X.T if flip_x else X, Y.T if flip_y else Y, at_rows(f"{source}, {x} and {y}"))
        for (X, Y), (x, y) in zip(parts, pairs, strict=True)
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
    raise InputError(f"{source}: features and labels do not fit together: {sizes}.")
