"""Functions of isolation kernels, stored as a table with one line for each cell."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mlbench.algorithms._numerics import lanes
from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms.kernel.isolation_kernel import IsolationKernel
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.online.update import Pass, Rule, learn_row
from mlbench.arrays import Array, Matrix, require_memory

_STRIP = 8
_SMALLEST_SCALE = 1e-9


class CellTables:
    """Kernel m's output at a row is `scales[m]` times the sum of the table's lines for the row's cells.

    Shrinking changes only the scale, so a row costs the same however large the table is. Waiting for the
    table's lines takes most of the time, which is why they are in single precision.
    With `joined`, all partitions make one kernel; otherwise each value of `psi` makes its own.
    """

    def __init__(
        self,
        X: Matrix,
        n_labels: int,
        psi: tuple[int, ...],
        t: int,
        seed: int,
        memo: Memo,
        joined: bool = False,
    ) -> None:
        self._width = n_labels + 1
        shape = (t * sum(psi), -(-self._width // _STRIP) * _STRIP)
        require_memory(
            4 * shape[0] * shape[1], f"A weight table for {shape[0]:,} cells and {n_labels} labels"
        )
        self._key = ("isolation", psi, t, seed)
        self.feature_map = memo.get(
            self._key, lambda: IsolationKernel(psi=psi, t=t, random_state=seed).fit(X)
        )
        self.n_kernels = 1 if joined else len(psi)
        self.table = lanes.aligned_zeros(shape, np.float32)
        self.scales = np.ones(self.n_kernels)

    def learn(
        self, X: Matrix, Y: Array, passes: Sequence[Pass], rule: Rule, log_weights: Array, memo: Memo
    ) -> Array:
        cells = memo.get((self._key, "training cells"), lambda: self.feature_map.cells(X))
        starts, t = self.feature_map.starts_, cells.shape[1] // self.n_kernels
        losses = []
        for jointly, run in groupby(passes, key=lambda one: one.jointly):
            order = np.concatenate([one.order for one in run])
            if jointly:
                losses.append(_learn(cells, starts, Y, order, rule, log_weights, self.table, self.scales))
                continue
            # One kernel after another, so that its part of the table stays in the cache.
            total = np.zeros(len(order))
            for m in range(self.n_kernels):
                own = cells[:, m * t : (m + 1) * t].copy(), starts[m * t : (m + 1) * t + 1]
                total += _learn(*own, Y, order, rule, np.zeros(1), self.table, self.scales[m : m + 1])
            losses.append(total / self.n_kernels)
        return np.concatenate(losses).reshape(len(passes), -1).mean(axis=1)

    def outputs(self, X: Matrix, memo: Memo) -> Array:
        cells = memo.get((self._key, "held-out cells"), lambda: self.feature_map.cells(X))
        outputs = np.empty((len(cells), self.n_kernels, self._width))
        _read_rows(cells, self.feature_map.starts_, self.table, self.scales, outputs)
        return outputs


@compiled()
def _learn(
    cells: Array,
    starts: Array,
    Y: Array,
    order: Array,
    rule: Rule,
    log_weights: Array,
    table: Array,
    scales: Array,
) -> Array:
    """Return the loss at each visit."""
    n_kernels, width, losses = len(scales), Y.shape[1] + 1, np.empty(len(order))
    t = cells.shape[1] // n_kernels
    outputs, steps = np.empty((n_kernels, width)), np.empty((n_kernels, width))
    places, line = np.empty((n_kernels, t), np.int64), np.zeros(table.shape[1], table.dtype)
    for visit, row in enumerate(order):
        upcoming = order[min(visit + 1, len(order) - 1)]
        for partition in range(0, cells.shape[1], 32):
            lanes.prefetch(cells, upcoming * cells.shape[1] + partition)
        _read(cells[row], starts, table, scales, places, line, outputs)
        shrink, losses[visit] = learn_row(outputs, Y[row], 1.0, rule, log_weights, steps)
        for m in range(n_kernels):
            scales[m] *= shrink
            if scales[m] < _SMALLEST_SCALE:
                for cell in range(starts[m * t], starts[(m + 1) * t]):
                    for j in range(width):
                        table[cell, j] *= scales[m]
                scales[m] = 1
            share, moves = 1 / (t * scales[m]), False
            for j in range(width):
                line[j] = share * steps[m, j]
                moves |= steps[m, j] != 0
            if moves:
                _over_strips(table, places[m], line, True)
    return losses


@compiled()
def _read_rows(cells: Array, starts: Array, table: Array, scales: Array, outputs: Array) -> None:
    places = np.empty((len(scales), cells.shape[1] // len(scales)), np.int64)
    line = np.zeros(table.shape[1], table.dtype)
    for row in range(len(cells)):
        _read(cells[row], starts, table, scales, places, line, outputs[row])


@compiled()
def _read(
    cells: Array, starts: Array, table: Array, scales: Array, places: Array, line: Array, outputs: Array
) -> None:
    """Write one row's outputs, and the places at which its lines begin in the table."""
    flat = places.ravel()
    for partition in range(len(cells)):
        flat[partition] = (starts[partition] + cells[partition]) * table.shape[1]
    for m in range(len(places)):
        _over_strips(table, places[m], line, False)
        for j in range(outputs.shape[1]):
            outputs[m, j] = scales[m] * line[j]


@compiled()
def _over_strips(table: Array, places: Array, line: Array, adding: bool) -> None:
    """Add `line` to the table's lines at these places or, if not `adding`, make it their sum."""
    column = 0
    while column < len(line):
        left = len(line) - column
        if left >= 56:
            column += _strip(table, places, line, adding, column, 56)
        elif left >= 24:
            column += _strip(table, places, line, adding, column, 24)
        else:
            column += _strip(table, places, line, adding, column, 8)


@compiled()
def _strip(table: Array, places: Array, line: Array, adding: bool, column: int, strip: int) -> int:
    if adding:
        step = lanes.load(line, column, strip)
        for place in places:
            lanes.store(
                table, place + column, lanes.add_multiple(lanes.load(table, place + column, strip), 1, step)
            )
    else:
        total = lanes.zeros(table, strip)
        for place in places:
            total = lanes.add_multiple(total, 1, lanes.load(table, place + column, strip))
        lanes.store(line, column, total)
    return strip
