"""The figures that describe a data set."""

from typing import Any

import numpy as np

from mlbench.data.dataset import Dataset


def describe(dataset: Dataset) -> dict[str, Any]:
    """Sizes and label statistics, as plain Python values.

    `features` counts columns as the file declares them, and `coded_features` those of X. `imbalance` is the
    mean, over the labels that occur, of the commonest label's count divided by the label's own.
    `unknown_labels` counts cells. They are 0 in all figures but `density` and `rows_without_label`.

    >>> figures = describe(Dataset("tiny", np.eye(3), np.array([[1, 1], [1, 0], [1, 0]])))
    >>> figures["distinct_label_sets"], figures["imbalance"]
    (2, 2.0)
    """
    X, Y = dataset.X, dataset.Y
    counts = Y.sum(axis=0)
    occurring = counts[counts > 0]
    n_unknown = 0 if dataset.unknown is None else int(dataset.unknown.sum())
    missing = int(np.isnan(X if isinstance(X, np.ndarray) else X.data).sum())
    train, test = map(len, dataset.given_split) if dataset.given_split else (None, None)
    return {
        "name": dataset.name,
        "rows": len(Y),
        "features": dataset.declared_features or X.shape[1],
        "coded_features": X.shape[1],
        "labels": Y.shape[1],
        "cardinality": float(counts.sum() / len(Y)),
        "density": float(counts.sum() / max(Y.size - n_unknown, 1)),
        "distinct_label_sets": len({np.packbits(row).tobytes() for row in Y}),
        "imbalance": float(np.mean(occurring.max() / occurring)) if len(occurring) else None,
        "train_rows": train,
        "test_rows": test,
        "empty_labels": int((counts == 0).sum()),
        "rows_without_label": int((dataset.truth == 0).all(axis=1).sum()),
        "unknown_labels": n_unknown,
        "missing_values": dataset.declared_missing or missing,
    }
