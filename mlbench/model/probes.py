"""A few invented rows with their scores. They show whether a model still answers as it did when trained."""

from typing import Any

import numpy as np
from scipy import sparse

from mlbench.arrays import Array
from mlbench.data.columns.coding import Coding
from mlbench.data.dataset import Dataset
from mlbench.data.sheet import Column, Sheet, at_rows

_ROWS = 8
_WORDS = 10
_SOURCE = "the model's probe rows"
# Wide enough for single precision on another processor.
_TOLERANCE = 1e-3


def invent(dataset: Dataset, coding: Coding) -> dict[str, Any]:
    """Rows that are about as large and as sparse as the training rows, and hold no cell of them."""
    random, X = np.random.default_rng(0), dataset.X
    if isinstance(X, np.ndarray):
        sums, n_filled = np.nansum(X, axis=0), np.count_nonzero(X, axis=0)
    else:
        sums = np.bincount(X.indices, np.nan_to_num(X.data), X.shape[1])
        n_filled = np.bincount(X.indices, minlength=X.shape[1])
    cells, at = np.zeros((_ROWS, len(coding.columns))), dataset.embedded
    for j, column in enumerate(coding.columns):
        n_levels = len(column.levels or ())
        if n_levels:
            cells[:, j] = random.integers(n_levels, size=_ROWS)
        else:
            is_filled = random.random(_ROWS) < n_filled[at] / X.shape[0]
            cells[:, j] = is_filled * random.uniform(0.5, 1.5, _ROWS) * sums[at] / max(n_filled[at], 1)
        at += n_levels if n_levels > 2 else 1
    texts = {
        name: [" ".join(words[k] for k in random.integers(len(words), size=_WORDS)) for _ in range(_ROWS)]
        for name, words in coding.vocabularies.items()
    }
    return {"cells": sparse.csr_array(cells), "texts": texts}


def as_sheet(rows: dict[str, Any], coding: Coding) -> Sheet:
    texts = (Column(name, tuple(cells)) for name, cells in rows["texts"].items())
    cells = rows["cells"].toarray()
    values = np.column_stack([cells, *(np.arange(len(cells)) for _ in rows["texts"])])
    return Sheet(_SOURCE, (*coding.columns, *texts), values, at_rows(_SOURCE))


def agree(found: Array, saved: Array) -> bool:
    return found.shape == saved.shape and np.allclose(found, saved, rtol=_TOLERANCE, atol=_TOLERANCE)
