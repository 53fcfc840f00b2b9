"""From a store and a request to a report: what `mlbench report` and the Python interface share."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.assembly import assemble
from mlbench.experiment.settings import Options, given_settings, style_of
from mlbench.grouping import grouped
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.asked import results_of, sweep_results, title
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.stored import stored_results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.composition import Extras, result_blocks
from mlbench.report.document import Block, Document, Notice, Paragraph
from mlbench.report.paper.manuscript import manuscript
from mlbench.store.database import Store
from mlbench.store.names import by_title
from mlbench.store.records import Records
from mlbench.words import listed

_INCOMPLETE = "This report is incomplete"


@dataclass(frozen=True)
class Report:
    """`gap` says what the report of an experiment file lacks, if anything."""

    document: Document
    gap: str = ""

    def would_replace_a_complete_one(self, folder: Path) -> bool:
        earlier = folder / "README.md"
        return bool(self.gap) and earlier.is_file() and _INCOMPLETE.encode() not in earlier.read_bytes()


@dataclass(frozen=True)
class _Found:
    title: str
    parts: Sequence[Results]
    sweeps: Sequence[SweepResults] = ()
    copies: Sequence[tuple[str, str]] = ()

    @property
    def all_results(self) -> list[Results]:
        return [*self.parts, *(surface.results for sweep in self.sweeps for surface in sweep.surfaces)]


def requested_report(
    store: Store,
    file: str | os.PathLike[str] | None,
    options: Options,
    *,
    times: bool,
    per_label: bool = False,
    convergence: bool = False,
) -> Report:
    """Without a file, the options pick from the store. With one, they pick from it, or add what it lacks."""
    records = Records(store.rows())
    algorithms, datasets = list(map(str, options.algorithms)), list(map(str, options.datasets))
    settings = Options(settings={**options.settings, "control": None})
    if file is None:
        found = _of_store(records, settings, algorithms, datasets)
    else:
        found = _of_experiment(records, file, settings, algorithms, datasets)
    parts = [results.measured(store.predictions) for results in found.parts]
    if control := options.settings.get("control"):
        parts = _with_control(parts, control, records)
    sweeps = [sweep.measured(store.predictions) for sweep in found.sweeps]
    gap = _gap(found.all_results, file) if file else ""
    blocks: list[Block] = [Notice(text) for text in dict.fromkeys([gap, *_notices(found)]) if text]
    if reused := analysis.reused(parts):
        blocks.append(
            Paragraph(f"Rows of {listed(reused)} are reused from the results that ship with mlbench.")
        )
    extras = Extras(store.predictions, per_label, convergence)
    blocks += result_blocks(parts, sweeps, times=times, extras=extras)
    return Report(Document(found.title, blocks, manuscript=partial(manuscript, parts, sweeps, extras)), gap)


def _of_store(records: Records, options: Options, algorithms: list[str], datasets: list[str]) -> _Found:
    settings = given_settings(options.settings)
    if levels := [level.in_effect for level in settings.get("condition", ())]:
        records = Records(row for each in records.all if each.task.condition in levels for row in each.rows)
        if not records.all:
            raise InputError(
                f"The store has no results under the condition {listed(level or 'none' for level in levels)}."
            )
    parts = stored_results(records, style_of(settings), algorithms, datasets)
    shown = {name for results in parts for name in results.datasets}
    return _Found("Results", parts, copies=[(copy, name) for copy, name in records.copies() if name in shown])


def _of_experiment(
    records: Records,
    file: str | os.PathLike[str],
    options: Options,
    algorithms: list[str],
    datasets: list[str],
) -> _Found:
    recorded = [record.request for record in records.all]
    experiment = assemble(file, options, recorded)
    own_data = {fold_name(data.name) for part in experiment.comparisons for data in part.datasets}
    if any(fold_name(name) not in own_data for name in datasets):
        experiment, datasets = assemble(file, replace(options, datasets=datasets), recorded), []
    titles = {
        fold_name(name): title(method)
        for part in experiment.comparisons
        for method in part.methods
        for name in (method.label, title(method))
    }
    added = [name for name in algorithms if fold_name(name) not in titles]
    more = records.columns(added) if added else {}
    picked = [] if added else [titles[fold_name(name)] for name in algorithms]
    parts = [results_of(comparison, records, more) for comparison in experiment.comparisons]
    all_names = [name for results in parts for name in results.datasets]
    names = list(dict.fromkeys(match_name(name, all_names, "data set") for name in datasets))
    parts = [kept for results in parts if (kept := results.only(names, picked)).entries]
    sweeps = [] if picked or names else [sweep_results(sweep, records) for sweep in experiment.sweeps]
    copies = [dict(_copies(results)) for results in parts]
    found = _Found(
        experiment.title,
        [
            results.only([name for name in results.datasets if name not in each])
            for results, each in zip(parts, copies, strict=True)
        ],
        sweeps,
        [pair for each in copies for pair in each.items()],
    )
    if all(entry.problem == "not run" for results in found.all_results for entry in results.entries.values()):
        raise InputError(f"The store has no results of {file}. Run it first: mlbench run {file}")
    return found


def _copies(results: Results) -> Iterator[tuple[str, str]]:
    """Each data set that has the values and splits of an earlier one, with the name of that one."""
    first: dict[tuple[str, ...], str] = {}
    for dataset in results.datasets:
        for task in (row.task for row in results.rows(dataset)[:1]):
            if (original := first.setdefault((task.data, task.split, task.candidates), dataset)) != dataset:
                yield dataset, original


def _notices(found: _Found) -> Iterator[str]:
    for copy, original in found.copies:
        yield f"{copy} is the same data as {original}, so they count as one data set."
    kept = [
        (entry.stale, name)
        for results in found.all_results
        for (_, name), entry in results.entries.items()
        if entry.stale
    ]
    for why, cells in grouped(kept, lambda pair: pair[0]).items():
        yield f"Figures of {listed(name for _, name in cells)} are stale, and enter ranks and tests: {why}."


def _gap(shown: Sequence[Results], file: str | os.PathLike[str]) -> str:
    """A failure is a result. What has not run, or not as the file now describes it, is none."""
    entries = [entry for results in shown for entry in results.entries.values()]
    if not (n_lacking := sum(bool(entry.problem) and not entry.has_failed for entry in entries)):
        return ""
    return (
        f"{_INCOMPLETE}: {n_lacking} of its {len(entries)} cells are stale or have not run. "
        f"`mlbench run {os.fspath(file)}` computes them."
    )


def _with_control(parts: list[Results], control: str, records: Records) -> list[Results]:
    shown = list(dict.fromkeys(algorithm for results in parts for algorithm in results.algorithms))
    meant = by_title(shown, control) or [title for title in records.columns([control]) if title in shown]
    if len(meant) > 1:
        raise InputError(f"The control {control!r} could be {' or '.join(meant)}.")
    [control] = meant or [match_name(control, shown, "control")]
    return [results.with_control(control) for results in parts]
