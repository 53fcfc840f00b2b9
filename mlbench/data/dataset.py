"""A multi-label data set in memory."""

import hashlib
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense, label_type
from mlbench.data.copies import CHOICES, first_alike, units
from mlbench.errors import InputError, match_name
from mlbench.spec.protocol import SCALINGS
from mlbench.unknown import has_unknown, with_nan

if TYPE_CHECKING:
    from mlbench.data.columns.coding import Coding


class OverlapWarning(UserWarning):
    """A given split tests on rows that it also trains on."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels and what the source says about using them. Parts that do not fit are refused.

    Attributes
    ----------
    name : what tables print.
    X : float64 array or CSR array of shape (rows, features). NaN marks a missing value.
    Y : int64 array of shape (rows, labels), with entries 0 and 1. A huge one has narrower integers.
        NaN in the Y that is given marks an unknown label; it becomes 0 here, and true in `unknown`.
    given_split : the row numbers of the set's own training and test parts, each in its file's order.
    scaling : "none", "minmax" or "standard"; what an experiment applies unless it says otherwise.
    declared_features, declared_missing : the numbers of feature columns, and of missing values in them,
        before any column of the file was coded or dropped.
    groups : for each row, its group, such as a patient. No split parts a group.
    candidates : like Y, the candidate labels of a partial-label data set.
    words : for each column of text, how many words it has. Their counts are the last columns of X, and a
        run weighs them by tf-idf.
    coding : how the file's columns became X, so that new rows can be coded alike.
    copies : "together" keeps rows with equal features on one side of every split; "apart" does not.
    group_column : the column that gave `groups`, if one did.
    unknown : like Y, true where a label is unknown. None if all are known.
    embedded : how many of the first columns of X are sentence embeddings. A run does not scale them.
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
    groups: Array | None = None
    candidates: Array | None = None
    words: tuple[int, ...] = ()
    coding: "Coding | None" = field(default=None, repr=False)
    copies: str = "together"
    group_column: str = ""
    unknown: Array | None = None
    embedded: int = 0
    # Set by `take`. A field, so that it outlives `replace`; in a tuple, as the units may be None.
    _taken_units: tuple[Array | None] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            X = _features(self.X)
            n_rows = X.shape[0]
            Y, unknown = _known_labels(self.Y, self.unknown, n_rows)
            checked = {"X": X, "Y": Y, "unknown": unknown}
            checked["scaling"] = match_name(self.scaling, SCALINGS, "scaling")
            checked["copies"] = match_name(self.copies, CHOICES, "choice for copies")
            if self.given_split is not None:
                checked["given_split"] = _split(self.given_split, n_rows, self.name)
            if self.groups is not None:
                checked["groups"] = _numbered(self.groups, n_rows)
            if self.candidates is not None:
                checked["candidates"] = _labels(self.candidates, "candidates", n_rows, Y.shape[1])
            if min(self.words, default=1) < 1 or sum(self.words) > X.shape[1]:
                raise InputError(f"words must count some of the {X.shape[1]} columns of X, not {self.words}.")
            if not 0 <= self.embedded <= X.shape[1] - sum(self.words):
                raise InputError(f"embedded must count columns of X before the words, not {self.embedded}.")
            if self.label_names is not None and len(self.label_names) not in (0, Y.shape[1]):
                raise InputError(f"there are {len(self.label_names)} label names for {Y.shape[1]} labels.")
        except ValueError as error:
            raise InputError(f"{self.name}: {error}") from None
        vars(self).update(checked)

    @cached_property
    def truth(self) -> Array:
        """The labels as measures and algorithms take them: Y, or floats with NaN where a label is unknown."""
        return with_nan(self.Y, self.unknown)

    @property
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
            (self.Y if self.unknown is None else self.Y + 2 * self.unknown, "u1"),
            (self.words, "<i8"),
        ):
            digest.update(np.ascontiguousarray(part, dtype=dtype).data)
        if self.embedded:
            model = self.coding and self.coding.embedding
            digest.update(f"{self.embedded} {model.revision if model else ''}".encode())
        return digest.hexdigest()[:16]

    @property
    def shape_without_words(self) -> tuple[int, int]:
        """The shape of X as far as no word of a test row can change it."""
        return self.X.shape[0], self.X.shape[1] - sum(self.words) + len(self.words)

    @cached_property
    def units(self) -> Array | None:
        """For each row, the number of the set of rows that no split may part: its group and its copies.

        It is None where no rows are tied, and `groups` where copies add nothing.
        """
        if self._taken_units:
            return self._taken_units[0]
        if self.copies != "together":
            return self.groups
        # Texts with the same words are copies, so that embeddings change no split.
        return units(self.X[:, self.embedded :] if self.embedded and self.words else self.X, self.groups)

    def take(self, rows: Array) -> Self:
        """A data set of these rows alone, tied as they are in the whole."""
        parts = {name: getattr(self, name) for name in ("X", "Y", "groups", "candidates", "unknown")}
        taken = {name: part[rows] for name, part in parts.items() if part is not None}
        tied = None if self.units is None else _numbered(self.units[rows], len(taken["Y"]))
        return replace(self, given_split=None, _taken_units=(tied,), **taken)


def _features(X: Any) -> Matrix:
    if not isinstance(X, sparse.csr_array):
        X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X must have shape (rows, features), not {X.shape}.")
    X = X if X.dtype.kind == "f" else X.astype(np.float64)
    if np.isinf(X if isinstance(X, np.ndarray) else X.data).any():
        raise InputError("X holds an infinite value.")
    return X


def _known_labels(Y: Any, unknown: Any, n_rows: int) -> tuple[Array, Array | None]:
    Y = dense(Y) if sparse.issparse(Y) else np.asarray(Y)
    if Y.dtype == object:  # as a DataFrame gives, with None or pandas' NA
        import pandas as pd

        Y = np.where(pd.isna(Y), np.nan, Y).astype(np.float64)
    if unknown is not None:
        if np.shape(unknown) != Y.shape:
            raise InputError(f"unknown must have the shape of Y, {Y.shape}, not {np.shape(unknown)}.")
        Y = with_nan(Y, np.asarray(unknown, bool))
    if not has_unknown(Y):
        return _labels(Y, "Y", n_rows), None
    return _labels(np.where(np.isnan(Y), 0, Y), "Y", n_rows), np.isnan(Y)


def _labels(Y: Any, name: str, n_rows: int, n_labels: int | None = None) -> Array:
    Y = dense(Y) if sparse.issparse(Y) else np.asarray(Y)
    if Y.ndim != 2 or Y.shape != (n_rows, n_labels or Y.shape[1]) or not Y.size:
        shape = f"({n_rows}, {n_labels or 'labels'})"
        raise InputError(f"X has {n_rows} rows, so {name} must have shape {shape}, not {Y.shape}.")
    if not (Y.dtype.kind in "biu" and 0 <= Y.min() <= Y.max() <= 1) and not ((Y == 0) | (Y == 1)).all():
        raise InputError(f"{name} must hold only 0 and 1.")
    return Y.astype(label_type(*Y.shape), copy=False)


def _split(split: Any, n_rows: int, name: str) -> tuple[Array, Array]:
    train, test = map(np.asarray, split)
    for part in (train, test):
        is_numbers = part.ndim == 1 and part.size and part.dtype.kind in "iu"
        if not is_numbers or part.min() < -n_rows or part.max() >= n_rows:
            raise InputError(f"each part of given_split must list row numbers from 0 to {n_rows - 1}.")
    if n_shared := len(np.intersect1d(train % n_rows, test % n_rows)):
        message = f"{name}: {n_shared} of the given split's test rows are also training rows."
        warnings.warn(message, OverlapWarning, stacklevel=4)
    return train, test


def _numbered(groups: Any, n_rows: int) -> Array:
    """Groups as 0, 1, 2, ... in the order in which they appear, so that their spelling decides nothing."""
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups must have one entry for each of the {n_rows} rows, not {np.shape(groups)}.")
    groups = np.asarray(groups)
    if groups.dtype.kind not in "iu":
        numbers: dict[Any, int] = {}
        if any(group is None or group != group for group in groups.tolist()):
            raise InputError("groups holds a missing value.")
        return np.array([numbers.setdefault(group, len(numbers)) for group in groups.tolist()])
    return np.unique(first_alike(groups), return_inverse=True)[1]
