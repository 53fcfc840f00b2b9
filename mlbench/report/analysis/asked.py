"""An experiment's results among stored rows, found by what was computed, whatever it was called then."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mlbench.experiment.experiment import Cell, Comparison, Sweep
from mlbench.experiment.method import Method
from mlbench.experiment.source import DataSource
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.stored import paired
from mlbench.report.analysis.sweeps import Surface, SweepResults
from mlbench.spec.notation import format_parameters
from mlbench.spec.protocol import Protocol
from mlbench.store.names import title_of
from mlbench.store.row import Row
from mlbench.store.selection import Entry, Selector, is_of_data


def results_of(
    comparison: Comparison, rows: Sequence[Row] | Selector, more: Mapping[str, list[Row]] | None = None
) -> Results:
    """The results of one comparison of an experiment, with `more` stored columns after its own."""
    selector, protocol = _selector(rows), comparison.protocol
    entries = {}
    for data in comparison.datasets:
        for method in comparison.methods:
            entries[data.name, title(method)] = _entry(comparison.cell(data, method), selector)
        wanted, splits = data.row(protocol, comparison.scaling or data.scaling), _given_splits(data, protocol)
        for name, column in (more or {}).items():
            same = [row for row in column if (row.protocol, row.scaling) == (wanted.protocol, wanted.scaling)]
            found = [replace(row, dataset=data.name) for row in same if is_of_data(row, wanted, splits)]
            entries[data.name, name] = Entry.of(found, protocol)
    control = (title(method) for method in comparison.methods if method.label == comparison.style.control)
    return paired(
        Results(comparison.title, protocol, comparison.style, entries).with_control(next(control, None))
    )


def sweep_results(sweep: Sweep, rows: Sequence[Row] | Selector) -> SweepResults:
    selector, style = _selector(rows), replace(sweep.style, control=None, bold="best")
    surfaces = []
    for data, method in itertools.product(sweep.datasets, sweep.methods):
        cells = sweep.cells_of(data, method)
        entries = {
            (data.name, format_parameters(cell.point) or title(method)): _entry(cell, selector)
            for cell in cells
        }
        surfaces.append(
            Surface(
                title(method), sweep.axes_of(method), Results(sweep.title, sweep.protocol, style, entries)
            )
        )
    heading = ", ".join(filter(None, [sweep.title, str(sweep.protocol.condition)]))
    return SweepResults(heading, sweep.style, surfaces)


def title(method: Method) -> str:
    return title_of(method.label, method.algorithm.name)


def _selector(rows: Sequence[Row] | Selector) -> Selector:
    return rows if isinstance(rows, Selector) else Selector(rows)


def _entry(cell: Cell, selector: Selector) -> Entry:
    return selector.entry([each.row() for each in cell.spellings()], _given_splits(cell.data, cell.protocol))


def _given_splits(data: DataSource, protocol: Protocol) -> set[str]:
    """Folds follow from the data's values, but the same values can be given as many splits."""
    return (
        {split.digest for split in data.splits(protocol)}
        if protocol.is_given and not data.is_known_unread
        else set()
    )
