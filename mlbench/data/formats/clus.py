"""Clus's hierarchical attribute, whose cells list a row's most specific classes: `01/02@03`.

A tree is declared by its paths (`01, 01/02`), and a graph by its edges (`root/a, a/b`). Every class becomes
a label, and a row has the ancestors of its classes too.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mlbench.arrays import Array, side_by_side
from mlbench.data import limits
from mlbench.data.sheet import Column, Sheet
from mlbench.errors import InputError

TYPE = "hierarchical"


def with_classes_as_labels(sheet: Sheet, hierarchies: dict[int, str]) -> Sheet:
    if len(hierarchies) > 1:
        raise InputError(f"{sheet.source}: more than one attribute is hierarchical.")
    [(position, declared)] = hierarchies.items()
    parents = _parents([path.strip() for path in declared.split(",") if path.strip()], sheet.source)
    limits.require_labels(sheet.rows, len(parents), sheet.source)
    rest = sheet.take([j for j in range(len(sheet.columns)) if j != position])
    columns = (*rest.columns, *map(Column, parents))
    values = side_by_side([rest.values, _memberships(sheet, position, parents)])
    return replace(rest, columns=columns, values=values, labels=range(len(rest.columns), len(columns)))


def _parents(paths: list[str], source: str) -> dict[str, set[str]]:
    parents: dict[str, set[str]] = defaultdict(set)
    is_graph = all(path.count("/") == 1 for path in paths) and any(path.startswith("root/") for path in paths)
    for path in paths:
        steps = path.split("/")
        limits.require_at_most(limits.MAX_XML_DEPTH, len(steps), "levels of classes", source)
        if not is_graph:
            steps = ["root", *("/".join(steps[: k + 1]) for k in range(len(steps)))]
        for parent, child in pairwise(steps):
            if parent != "root":
                parents.setdefault(parent, set())
            parents[child] |= {parent} - {"root"}
    return dict(parents)


def _memberships(sheet: Sheet, position: int, parents: dict[str, set[str]]) -> Array:
    column_of = {name: j for j, name in enumerate(parents)}
    Y = np.zeros((sheet.rows, len(parents)), np.float32)
    for row, cell in enumerate(sheet.texts(position)):
        if cell == "?":
            Y[row] = np.nan
            continue
        waiting = [name.strip() for name in cell.split("@")]
        while waiting:
            if (name := waiting.pop()) not in column_of:
                raise InputError(f"{sheet.place(row, position)}: {name[:40]!r} is not a declared class.")
            if not Y[row, column_of[name]]:
                Y[row, column_of[name]] = 1
                waiting += parents[name]
    return Y
