"""Dealing rows out to folds: for cross-validation, hold-out, searches and thresholds alike."""

from typing import Any

import numpy as np

from mlbench.arrays import Array
from mlbench.digests import shuffled


def dealt(order: Array, wanted: Array, groups: Array | None = None, Y: Array | None = None) -> Array:
    """Each row's fold, where fold f should get `wanted[f]` rows and rows are taken in the given order.

    A group stays together, so folds may miss their sizes by up to a group; none is empty. With labels Y,
    groups go in the order of their rarest label, each to the fold with room that most lacks that label.
    """
    n_rows = len(order)
    _, unit_of = np.unique(np.arange(n_rows) if groups is None else groups, return_inverse=True)
    sizes = np.bincount(unit_of)
    units = order[order < len(sizes)]  # a group's turn must not depend on its size
    counts = np.zeros((len(sizes), 1 if Y is None else Y.shape[1]))
    if Y is not None:
        np.add.at(counts, unit_of, Y)
    frequency = np.where(counts > 0, counts.sum(axis=0), np.inf)
    units = units[np.argsort(frequency.min(axis=1)[units], kind="stable")]
    rarest = frequency.argmin(axis=1)

    room, lack = wanted.astype(float), np.outer(wanted / n_rows, counts.sum(axis=0))
    fold_of = np.empty(len(sizes), dtype=int)
    empty = set(range(len(wanted)))
    for n_left, unit in zip(range(len(units), 0, -1), units, strict=True):
        lacking = lack[:, rarest[unit]] * counts[unit].any()
        open_folds = sorted(empty) if n_left <= len(empty) else range(len(wanted))
        fold = max(open_folds, key=lambda f: (room[f] >= sizes[unit] / 2, lacking[f], room[f] / wanted[f]))
        fold_of[unit] = fold
        room[fold] -= sizes[unit]
        lack[fold] -= counts[unit]
        empty.discard(fold)
    return fold_of[unit_of]


def equal_sizes(n_rows: int, n_folds: int) -> Array:
    return np.bincount(np.arange(n_rows) % n_folds)


def n_units(n_rows: int, groups: Array | None) -> int:
    """How many parts the rows can be cut into."""
    return n_rows if groups is None else len(np.unique(groups))


def inner_folds(n_rows: int, groups: Array | None, n_folds: int, *seed: Any) -> Array:
    """Random folds of a training part. With fewer groups than folds, each group is a fold."""
    order = shuffled(n_rows, *seed)
    if groups is None:
        return order % n_folds
    return dealt(order, equal_sizes(n_rows, min(n_folds, n_units(n_rows, groups))), groups)


def stratified_folds(Y: Array, n_folds: int) -> Array:
    """Iterative stratification (Sechidis, Tsoumakas, Vlahavas 2011) of rows that are already shuffled.

    The label with the fewest unplaced rows goes first, and each of its rows joins the fold that has least of
    that label, or on a tie the smallest fold. Beyond the paper, a row first avoids the folds that already
    hold one of its scarce labels: those with no more rows than there are folds.
    """
    carries = Y.astype(bool)
    fold_of = np.full(len(Y), -1)
    unplaced = carries.sum(axis=0)
    scarce = carries & (unplaced <= n_folds)
    has_scarce = scarce.any(axis=1)
    held = np.zeros((n_folds, Y.shape[1]), dtype=int)
    sizes = [0] * n_folds
    no_clash = [0] * n_folds

    while unplaced.any():
        label = np.where(unplaced > 0, unplaced, len(Y) + 1).argmin()
        rows = np.flatnonzero(carries[:, label] & (fold_of < 0))
        for row in rows:
            clashes = held[:, scarce[row]].sum(axis=1).tolist() if has_scarce[row] else no_clash
            *_, fold = min(zip(clashes, held[:, label].tolist(), sizes, range(n_folds), strict=True))
            fold_of[row] = fold
            held[fold] += carries[row]
            sizes[fold] += 1
        unplaced -= carries[rows].sum(axis=0)
    for row in np.flatnonzero(fold_of < 0):
        fold_of[row] = fold = sizes.index(min(sizes))
        sizes[fold] += 1
    return fold_of
