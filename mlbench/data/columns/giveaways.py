"""Columns that give the answer away. A model that learns from one looks good, and fails on new rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlbench.arrays import Array, dense
from mlbench.data.columns import tags
from mlbench.data.copies import first_equal
from mlbench.data.sheet import Sheet
from mlbench.errors import InputError, fold_name

FEWEST_ROWS = 20

_SAMPLE_ROWS = 500  # rule out nearly every column, so that few are looked at whole
_BLOCK_COLUMNS = 2000
_CHANCE = 1e-3  # that any honest column of a file agrees with the labels by luck


@dataclass(frozen=True, eq=False)
class Giveaways:
    """Looks among the columns at `features`. Those at `texts` only help to tell rows apart."""

    sheet: Sheet
    features: Sequence[int]
    texts: Sequence[int]
    Y: Array
    label_names: Sequence[str]
    groups: Array | None

    def reasons(self, unknown: Array | None = None) -> dict[int, str]:
        """For each such column, what is wrong with it."""
        if self.sheet.rows < FEWEST_ROWS:
            return {}
        found = dict.fromkeys(self._counters(), "only rises or only falls, like the number of a row")
        found |= dict.fromkeys(self._codes(), "has few values, from which all the labels follow")
        found |= dict.fromkeys(self._repeats(), "repeats the labels")
        # An unknown label, which is 0 in Y, would hide that a column agrees with all the known ones.
        return found if unknown is None else self._on_rows(unknown.sum(axis=1) == 0).reasons() | found

    def _on_rows(self, rows: Array) -> "Giveaways":
        n_train = self.sheet.train_rows and int(rows[: self.sheet.train_rows].sum())
        sheet = replace(self.sheet, values=self.sheet.values[rows], train_rows=n_train)
        return replace(
            self, sheet=sheet, Y=self.Y[rows], groups=None if self.groups is None else self.groups[rows]
        )

    @cached_property
    def _sample(self) -> Array:
        return np.linspace(0, self.sheet.rows - 1, min(self.sheet.rows, _SAMPLE_ROWS)).astype(int)

    def _blocks(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Positions and their cells in these rows, a few at a time, as a sparse file may be very wide."""
        values = self.sheet.values[rows]
        for start in range(0, len(self.features), _BLOCK_COLUMNS):
            positions = np.array(self.features[start : start + _BLOCK_COLUMNS])
            yield positions, dense(values[:, positions])

    def _counters(self) -> Iterator[int]:
        """In a file that is sorted by label, a row's number tells its labels."""
        for positions, cells in self._blocks(self._sample[:: len(self._sample) // FEWEST_ROWS]):
            steps = np.diff(cells, axis=0)
            n_rises, n_falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
            is_steady = (np.minimum(n_rises, n_falls) <= 1) & (n_rises + n_falls >= FEWEST_ROWS / 2)
            yield from filter(self._is_counter, positions[is_steady].tolist())

    def _is_counter(self, position: int) -> bool:
        cells = self.sheet.cells(position)
        # A test file may count from the start again.
        parts = [part[~np.isnan(part)] for part in np.split(cells, [self.sheet.train_rows or 0])]
        steps, known = np.concatenate(list(map(np.diff, parts))), np.concatenate(parts)
        if self.sheet.columns[position].levels or len(known) < FEWEST_ROWS or (known != known.round()).any():
            return False
        # A row that was entered twice repeats its number. Sorted ages or years repeat far more.
        return bool((steps.min() >= 0 or steps.max() <= 0) and np.mean(steps != 0) >= 0.9)

    def _codes(self) -> Iterator[int]:
        label_sets = _label_sets(self.Y[self._sample])
        if (label_sets == label_sets[0]).all():
            return
        for positions, cells in self._blocks(self._sample):
            order = np.argsort(cells, axis=0)
            same_value = np.diff(np.take_along_axis(cells, order, axis=0), axis=0) == 0
            other_labels = np.diff(label_sets[order], axis=0) != 0
            agrees = same_value.any(axis=0) & ~(same_value & other_labels).any(axis=0)
            yield from filter(self._is_code, positions[agrees].tolist())

    @cached_property
    def _all_label_sets(self) -> Array:
        return _label_sets(self.Y)

    @cached_property
    def _owners(self) -> Array:
        """Copies of a row, or one patient's rows, agree with each other in any column. They count once."""
        if self.groups is not None:
            return self.groups
        return first_equal(self.sheet.take([*self.features, *self.texts]).values)

    def _is_code(self, position: int) -> bool:
        cells = self.sheet.cells(position)
        known = ~np.isnan(cells)
        cells, label_sets = cells[known], self._all_label_sets[known]
        values, codes = np.unique(cells, return_inverse=True)
        labels_of = np.empty(len(values), np.int64)
        labels_of[codes] = label_sets
        if 2 * len(cells) < len(known) or (label_sets != labels_of[codes]).any():
            return False
        witnesses = np.unique(self._owners[known] * len(values) + codes, return_index=True)[1]
        shares = np.unique(label_sets[witnesses], return_counts=True)[1] / len(witnesses)
        are_few = 2 * len(values) <= len(witnesses) or len(values) == len(shares)
        luck = (shares @ shares) ** (len(witnesses) - len(values))
        return bool(are_few and luck * len(self.features) < _CHANCE)

    def _repeats(self) -> Iterator[int]:
        """A column of tags beside the labels' columns; or a label's column beside the labels as tags."""
        label_of = {fold_name(name): k for k, name in enumerate(self.label_names)}
        for j in self.features:
            column = self.sheet.columns[j]
            if (k := label_of.get(fold_name(column.name))) is not None:
                if np.array_equal(self.sheet.cells(j) == np.max(self.sheet.cells(j)), self.Y[:, k]):
                    yield j
            elif len(column.levels or ()) > 2 and self._has_labels_as_tags(j):
                yield j

    def _has_labels_as_tags(self, position: int) -> bool:
        """Whether half of the labels each go with one tag, however that is spelt."""
        levels, codes = self.sheet.columns[position].levels or (), self.sheet.cells(position)[self._sample]
        try:
            lists = tags.split(["" if np.isnan(code) else levels[int(code)] for code in codes])
        except InputError:
            return False
        if not lists or max(map(len, lists)) < 2:
            return False
        carried = _varying(tags.indicators(lists, self.sheet.source)[0])
        labels = _varying(self.Y[self._sample])
        n_matched = (labels.T @ carried > 0.9).any(axis=1).sum()
        return n_matched >= max(2, labels.shape[1] / 2)


def _label_sets(Y: Array) -> Array:
    """For each row, a number that it shares with the rows of the same labels."""
    if Y.shape[1] < 63:
        return Y @ 2 ** np.arange(Y.shape[1])
    return first_equal(np.packbits(Y, axis=1).astype(np.float64))


def _varying(marks: Array) -> Array:
    """The 0/1 columns with three rows of each value, scaled so that their products are correlations."""
    counts = marks.sum(axis=0)
    marks = marks[:, np.minimum(counts, len(marks) - counts) >= 3]
    centred = marks - marks.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0)
