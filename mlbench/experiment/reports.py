"""From a store and a request to a report: what `mlbench report` and the Python interface share."""

import os
from collections.abc import Sequence
from dataclasses import replace

from mlbench.analysis.results import Results
from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.assembly import Options, assemble, style_of
from mlbench.experiment.experiment import Experiment
from mlbench.experiment.results import pick_datasets, results_of, stored_results, sweep_results
from mlbench.report.composition import result_blocks
from mlbench.report.document import Document, Paragraph
from mlbench.store.columns import current_rows, named_columns, pick_columns, title_of
from mlbench.store.row import Row
from mlbench.words import listed


def requested_report(
    rows: Sequence[Row], file: str | os.PathLike[str] | None, options: Options, times: bool
) -> Document:
    """Without a file, the options pick from the store. With one, they pick from it, or add what it lacks."""
    algorithms, datasets = list(map(str, options.algorithms)), list(map(str, options.datasets))
    settings = {**options.settings, "control": None}
    if file is None:
        experiment = Experiment("Results")
        parts = stored_results(rows, style_of(settings), algorithms, datasets)
    else:
        experiment, parts = _of_experiment(rows, file, Options(settings=settings), algorithms, datasets)
    if control := options.settings.get("control"):
        parts = _with_control(parts, control, rows)
    blocks = result_blocks(parts, [sweep_results(sweep, rows) for sweep in experiment.sweeps], times=times)
    if reused := [
        name
        for part in parts
        for name in part.algorithms
        if any(row.reused for row in part.rows(algorithm=name))
    ]:
        blocks.insert(
            0, Paragraph(f"Rows of {listed(reused)} are reused from the results that ship with mlbench.")
        )
    return Document(experiment.title, blocks)


def _of_experiment(
    rows: Sequence[Row],
    file: str | os.PathLike[str],
    options: Options,
    algorithms: list[str],
    datasets: list[str],
) -> tuple[Experiment, list[Results]]:
    experiment = assemble(file, options)
    own_data = {fold_name(data.name) for part in experiment.comparisons for data in part.datasets}
    if any(fold_name(name) not in own_data for name in datasets):
        experiment, datasets = assemble(file, replace(options, datasets=datasets)), []
    titles = {
        fold_name(name): title_of(method.label, method.algorithm.name)
        for part in experiment.comparisons
        for method in part.methods
        for name in (method.label, title_of(method.label, method.algorithm.name))
    }
    added = [name for name in algorithms if fold_name(name) not in titles]
    more = pick_columns(named_columns(current_rows(rows)), added)
    picked = [] if added else [titles[fold_name(name)] for name in algorithms]
    parts = [results_of(comparison, rows, more) for comparison in experiment.comparisons]
    names = pick_datasets([name for results in parts for name in results.datasets], datasets)
    parts = [results.only(names, picked) for results in parts]
    if (
        not any(entry.problem != "not run" for results in parts for entry in results.entries.values())
        and parts
    ):
        raise InputError(f"The store has no results of {file}. Run it first: mlbench run {file}")
    if picked or names:
        experiment = replace(experiment, sweeps=())
    return experiment, [results for results in parts if results.entries]


def _with_control(parts: list[Results], control: str, rows: Sequence[Row]) -> list[Results]:
    shown = list(dict.fromkeys(algorithm for results in parts for algorithm in results.algorithms))
    if fold_name(control) not in map(fold_name, shown):
        columns = {
            title: column for title, column in named_columns(current_rows(rows)).items() if title in shown
        }
        meant = list(pick_columns(columns, [control]))
        if len(meant) > 1:
            raise InputError(f"The control {control!r} could be {' or '.join(meant)}.")
        [control] = meant
    control = match_name(control, shown, "control")
    return [results.with_control(control) for results in parts]
