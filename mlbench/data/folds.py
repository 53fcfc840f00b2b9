"""Cutting rows into folds: for cross-validation, searches, thresholds and an algorithm's own use alike.

`groups` gives each row a number, and rows with the same number are never parted: the visits of one patient,
or a row and its copies. None means that every row stands alone.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mlbench.arrays import Array
from mlbench.digests import shuffled

# The group of a row that was made from several others, as by MLSMOTE. It would tell a model about those rows
# when they are held out, so it is in no fold: it is neither scored nor learned from there.
SYNTHETIC = -1


def cut_folds(
    order: Array, folds: int | Sequence[int] | Array, groups: Array | None = None, Y: Array | None = None
) -> Array:
    """Return each row's fold, from 0. All chance comes from `order`, a permutation of the row numbers.

    With a number of `folds`, the rows are dealt out in turn, like cards. With a list of sizes, the first rows
    fill the first fold, and so on; rows that are left over get the next number. With labels Y, each fold gets
    about its share of each label. With fewer groups than folds, each group is a fold.

    >>> order = np.arange(6)
    >>> cut_folds(order, 2), cut_folds(order, [2, 4])
    (array([0, 1, 0, 1, 0, 1]), array([0, 0, 1, 1, 1, 1]))
    >>> cut_folds(order, 2, groups=np.array([0, 0, 0, 1, 1, SYNTHETIC]))
    array([ 0,  0,  0,  1,  1, -1])
    """
    n_rows, in_turn = len(order), isinstance(folds, int | np.integer)
    sizes = equal_sizes(n_rows, folds) if isinstance(folds, int | np.integer) else np.array(folds)
    fold_of = np.full(n_rows, len(sizes))
    if groups is not None:
        real = groups != SYNTHETIC
        fold_of[~real] = SYNTHETIC
        fold_of[real] = _dealt(order, sizes, groups[real], None if Y is None else Y[real])
    elif in_turn:
        fold_of[order] = np.arange(n_rows) % len(sizes) if Y is None else _stratified(Y[order], len(sizes))
    elif Y is None:
        fold_of[order[: sizes.sum()]] = np.repeat(np.arange(len(sizes)), sizes)
    else:
        fold_of = _dealt(order, sizes, np.arange(n_rows), Y)
    return fold_of


class Part(NamedTuple):
    """Row numbers: those that a fold scores, and all that its model must not learn from."""

    held_out: Array
    unseen: Array


def parts(
    order: Array, folds: int | Sequence[int] | Array, groups: Array | None, Y: Array | None = None
) -> list[Part]:
    """The folds of `cut_folds`, for an algorithm that fits a model without each. Some may be empty."""
    fold_in_order = cut_folds(order, folds, groups, Y)[order]
    synthetic = order[fold_in_order == SYNTHETIC]
    n_folds = folds if isinstance(folds, int | np.integer) else len(folds)
    held_out = (order[fold_in_order == fold] for fold in range(n_folds))
    return [Part(rows, np.append(rows, synthetic)) for rows in held_out]


def inner_folds(n_rows: int, groups: Array | None, n_folds: int, *seed: Any) -> Array:
    """Random folds of a training part, for a search or a threshold."""
    shuffle = shuffled(n_rows, *seed)
    if groups is None:
        return cut_folds(np.argsort(shuffle), n_folds)
    return cut_folds(shuffle, min(n_folds, n_units(n_rows, groups)), groups)


def equal_sizes(n_rows: int, n_folds: int) -> Array:
    return np.bincount(np.arange(n_rows) % n_folds)


def n_units(n_rows: int, groups: Array | None) -> int:
    """How many parts the rows can be cut into."""
    return n_rows if groups is None else len(np.unique(groups[groups != SYNTHETIC]))


def real_rows(n_rows: int, groups: Array | None) -> Array:
    """The numbers of the rows that are not synthetic."""
    return np.arange(n_rows) if groups is None else np.flatnonzero(groups != SYNTHETIC)


def _dealt(order: Array, wanted: Array, groups: Array, Y: Array | None) -> Array:
    """Each row's fold, where fold f should get about `wanted[f]` rows and groups come in the given order.

    A group stays together, so folds may miss their sizes by up to a group; none is empty. With labels Y,
    groups go in the order of their rarest label, each to the fold with room that most lacks that label.
    """
    _, unit_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    wanted = np.maximum(wanted[: len(sizes)], 1)
    wanted = wanted * len(groups) / wanted.sum()
    units = order[order < len(sizes)]  # a group's turn must not depend on its size
    counts = np.zeros((len(sizes), 1 if Y is None else Y.shape[1]))
    if Y is not None:
        np.add.at(counts, unit_of, Y)
    frequency = np.where(counts > 0, counts.sum(axis=0), np.inf)
    units = units[np.argsort(frequency.min(axis=1)[units], kind="stable")]
    rarest = frequency.argmin(axis=1)

    room, lack = wanted.tolist(), np.outer(wanted / len(groups), counts.sum(axis=0))
    fold_of = np.empty(len(sizes), dtype=int)
    full, has_label = wanted.tolist(), (counts.sum(axis=1) > 0).tolist()
    empty, none_lacking = set(range(len(full))), [0.0] * len(full)
    for n_left, unit, size in zip(
        range(len(units), 0, -1), units.tolist(), sizes[units].tolist(), strict=True
    ):
        lacking = lack[:, rarest[unit]].tolist() if has_label[unit] else none_lacking
        open_folds = sorted(empty) if n_left <= len(empty) else range(len(full))
        fold = max(open_folds, key=lambda f: (room[f] >= size / 2, lacking[f], room[f] / full[f]))
        fold_of[unit] = fold
        room[fold] -= size
        if has_label[unit]:
            lack[fold] -= counts[unit]
        empty.discard(fold)
    return fold_of[unit_of]


def _stratified(Y: Array, n_folds: int) -> Array:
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
