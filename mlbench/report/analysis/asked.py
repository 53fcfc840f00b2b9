"""An experiment's results: for each cell, the latest record of the same content, whatever its names were."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mlbench.experiment.cell import Cell
from mlbench.experiment.experiment import Comparison, Sweep
from mlbench.experiment.method import Method
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import Surface, SweepResults
from mlbench.spec.notation import format_parameters
from mlbench.store.names import title_of
from mlbench.store.records import Record, Records
from mlbench.store.staleness import have_changed


def results_of(
    comparison: Comparison, records: Records, more: Mapping[str, Sequence[Record]] | None = None
) -> Results:
    """The results of one comparison of an experiment, with `more` stored columns after its own."""
    protocol, cells = comparison.protocol, {}
    for data in comparison.datasets:
        for method in comparison.methods:
            cell = comparison.cell(data, method)
            cells[data.name, title(method)] = _record_of(cell, records)
        for name, column in (more or {}).items():
            alike = (each for each in column if each.task.setting == cell.identity.setting)
            found = (each for each in alike if data.holds(each.task, each.request))
            cells[data.name, name] = next((each.named(dataset=data.name) for each in found), None)
    titles = {method.label: title(method) for method in comparison.methods}
    latex = {titles[label]: form for label, form in comparison.style.latex.items() if label in titles}
    style = replace(comparison.style, control=titles.get(comparison.style.control or ""), latex=latex)
    return Results.of(comparison.title, protocol, style, cells)


def sweep_results(sweep: Sweep, records: Records) -> SweepResults:
    style, surfaces = replace(sweep.style, control=None, bold="best"), []
    for data, method in itertools.product(sweep.datasets, sweep.methods):
        cells = {
            (data.name, format_parameters(cell.point) or title(method)): _record_of(cell, records)
            for cell in sweep.cells_of(data, method)
        }
        surfaces.append(
            Surface(
                title(method), sweep.axes_of(method), Results.of(sweep.title, sweep.protocol, style, cells)
            )
        )
    heading = ", ".join(filter(None, [sweep.title, str(sweep.protocol.condition)]))
    return SweepResults(heading, sweep.style, surfaces)


def title(method: Method) -> str:
    return title_of(method.label, method.algorithm.name)


def _record_of(cell: Cell, records: Records) -> Record | None:
    """Where none has the cell's code and data, it is the stale record of the same files."""
    found = []
    for record in records.with_setup(cell.identity):
        if _may_be_of(cell, record):
            has_data = cell.data.holds(record.task, record.request)
            if has_data or cell.data.was_named_by(record.task, record.request):
                found.append(_judged(cell, record, has_data, records))
    found = found or list(_of_another_search(cell, records))
    return max(found, key=lambda each: (not each.stale, _ranks_unseen_last(each), each.recency), default=None)


def _of_another_search(cell: Cell, records: Records) -> Iterator[Record]:
    """A release may change a built-in grid. The file that asked for the old one still has its figures."""
    wanted, method = cell.identity, cell.method
    for record in records.with_label(method.label) if method.grid or method.tuned_as else ():
        task, row = record.task, record.rows[0]
        is_alike = (task.setting, task.method, task.steps, task.sweep) == (
            wanted.setting,
            wanted.method,
            wanted.steps,
            wanted.sweep,
        )
        agrees = all(row.result.parameters.get(name) == value for name, value in method.parameters.items())
        if is_alike and agrees and row.search.chosen and cell.data.holds(task, record.request):
            yield replace(record.named(**cell.names), stale="its search has changed since it ran")


def _may_be_of(cell: Cell, record: Record) -> bool:
    """Another file's class of the same name is the same only if its code is, and it reads nothing else."""
    if cell.method.unseen != "last" and _ranks_unseen_last(record):
        return False
    if "" in (sources := {cell.code_source, record.request.code_source}) or len(sources) == 1:
        return True
    task, wanted = record.task, cell.identity
    is_same_code = (task.revision, task.imports) == (wanted.revision, wanted.imports)
    return is_same_code and not record.rows[0].origin.opened


def _judged(cell: Cell, record: Record, has_data: bool, records: Records) -> Record:
    # Data that has just been read speaks for itself, however its file has been saved since.
    record = records.checked(
        record.named(**cell.names, data_hashes={}) if has_data else record.named(**cell.names)
    )
    task, wanted = record.task, cell.identity
    if record.stale:
        return record
    if task.revision != wanted.revision or wanted.imports not in ({}, task.imports):
        why = have_changed([cell.code_source]) if cell.code_source else "its code has changed since it ran"
        return replace(record, stale=why)
    return (
        record
        if has_data
        else replace(record, stale=f"it ran on other rows, columns or groups of {cell.data.name}")
    )


def _ranks_unseen_last(record: Record) -> bool:
    return any(row.task.unseen for row in record.rows)
