"""A multi-label data set in memory."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels and what the source says about using them.

    Attributes
    ----------
    name : what tables print.
    X : float64 array or CSR array of shape (rows, features). NaN marks a missing value.
    Y : uint8 array of shape (rows, labels), with entries 0 and 1.
    given_split : the row numbers of the set's own training and test parts, each in its file's order.
    scaling : "none", "minmax" or "standard"; what an experiment applies unless it says otherwise.
    declared_features, declared_missing : the numbers of feature columns, and of missing values in them,
        before any column of the file was coded or dropped.
    """

    name: str
    X: Matrix
    Y: Array
    feature_names: tuple[str, ...] = ()
    label_names: tuple[str, ...] = ()
    given_split: tuple[Array, Array] | None = None
    scaling: str = "minmax"
    declared_features: int | None = None
    declared_missing: int | None = None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the values of X and Y: the same for dense and sparse storage, on every platform."""
        X = sparse.csr_array(self.X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        values = np.where(np.isnan(X.data), np.inf, X.data)  # NaN has many bit patterns
        digest = hashlib.sha256()
        for part, dtype in (
            ((*X.shape, *self.Y.shape), "<i8"),
            (X.indptr, "<i8"),
            (X.indices, "<i8"),
            (values, "<f8"),
            (self.Y, "u1"),
        ):
            digest.update(np.asarray(part, dtype=dtype).tobytes())
        return digest.hexdigest()[:16]
