"""From a store and a request to a report: what `mlbench report` and the Python interface share."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.settings import Options, given_settings, style_of
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.stored import copies, measured, stored_results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.composition import Extras, result_blocks
from mlbench.report.document import Block, Document, Notice, Paragraph
from mlbench.store.database import Store
from mlbench.store.names import by_title
from mlbench.store.selection import Selector
from mlbench.store.staleness import stale_notices
from mlbench.words import listed


@dataclass(frozen=True)
class _Found:
    title: str
    parts: Sequence[Results]
    sweeps: Sequence[SweepResults] = ()
    notices: Sequence[str] = ()


def requested_report(
    store: Store,
    file: str | os.PathLike[str] | None,
    options: Options,
    *,
    times: bool,
    per_label: bool = False,
    convergence: bool = False,
) -> Document:
    """Without a file, the options pick from the store. With one, they pick from it, or add what it lacks."""
    selector = Selector(store.rows())
    algorithms, datasets = list(map(str, options.algorithms)), list(map(str, options.datasets))
    settings = {**options.settings, "control": None}
    if file is None:
        found = _of_store(selector, Options(algorithms, datasets, settings))
    else:
        found = _of_experiment(selector, file, Options(settings=settings), algorithms, datasets)
    parts = [measured(results, store.predictions) for results in found.parts]
    if control := options.settings.get("control"):
        parts = _with_control(parts, control, selector)
    sweeps = [
        replace(
            sweep,
            surfaces=[
                replace(each, results=measured(each.results, store.predictions)) for each in sweep.surfaces
            ],
        )
        for sweep in found.sweeps
    ]
    blocks: list[Block] = [*map(Notice, dict.fromkeys(found.notices))]
    if reused := [
        name
        for part in parts
        for name in part.algorithms
        if any(row.reused for row in part.rows(algorithm=name))
    ]:
        blocks.append(
            Paragraph(f"Rows of {listed(reused)} are reused from the results that ship with mlbench.")
        )
    extras = Extras(store.predictions, per_label, convergence)
    return Document(found.title, [*blocks, *result_blocks(parts, sweeps, times=times, extras=extras)])


def _of_store(selector: Selector, options: Options) -> _Found:
    settings = given_settings(options.settings)
    levels = [level.in_effect for level in settings.get("condition", ())]
    if levels and not (selector := Selector(row for row in selector.rows if row.condition in levels)).rows:
        raise InputError(
            f"The store has no results under the condition {listed(level or 'none' for level in levels)}."
        )
    parts = stored_results(
        selector, style_of(settings), list(map(str, options.algorithms)), list(map(str, options.datasets))
    )
    shown = [row for results in parts for entry in results.entries.values() for row in entry.rows]
    return _Found("Results", parts, notices=[*stale_notices(shown), *_copies_in_store(selector, parts)])


def _copies_in_store(selector: Selector, parts: Sequence[Results]) -> Iterator[str]:
    shown = {row.key: row.dataset for results in parts for row in results.rows()}
    names = {row.dataset for row in selector.current}
    for row in selector.rows:
        if (
            row.key in shown
            and row.dataset not in names
            and not shown[row.key].startswith(f"{row.dataset} (")
        ):
            yield _counted_once(row.dataset, shown[row.key])


def _counted_once(copy: str, original: str) -> str:
    return f"{copy} is the same data as {original}, so they count as one data set."


def _of_experiment(
    selector: Selector,
    file: str | os.PathLike[str],
    options: Options,
    algorithms: list[str],
    datasets: list[str],
) -> _Found:
    # These load the algorithms, which a report of the store alone has no need of.
    from mlbench.experiment.assembly import assemble
    from mlbench.report.analysis.asked import results_of, sweep_results, title

    experiment = assemble(file, options)
    own_data = {fold_name(data.name) for part in experiment.comparisons for data in part.datasets}
    if any(fold_name(name) not in own_data for name in datasets):
        experiment, datasets = assemble(file, replace(options, datasets=datasets)), []
    titles = {
        fold_name(name): title(method)
        for part in experiment.comparisons
        for method in part.methods
        for name in (method.label, title(method))
    }
    added = [name for name in algorithms if fold_name(name) not in titles]
    more = selector.columns(added) if added else {}
    picked = [] if added else [titles[fold_name(name)] for name in algorithms]
    parts = [results_of(comparison, selector, more) for comparison in experiment.comparisons]
    all_names = [name for results in parts for name in results.datasets]
    names = list(dict.fromkeys(match_name(name, all_names, "data set") for name in datasets))
    parts = [kept for results in parts if (kept := results.only(names, picked)).entries]
    sweeps = [] if picked or names else [sweep_results(sweep, selector) for sweep in experiment.sweeps]
    shown = [*parts, *(surface.results for sweep in sweeps for surface in sweep.surfaces)]
    if all(entry.problem == "not run" for results in shown for entry in results.entries.values()):
        raise InputError(f"The store has no results of {file}. Run it first: mlbench run {file}")
    copied = [dict(copies(results)) for results in parts]
    twice = {copy: original for each in copied for copy, original in each.items()}
    parts = [
        results.only([name for name in results.datasets if name not in each])
        for results, each in zip(parts, copied, strict=True)
    ]
    notices = [_counted_once(*pair) for pair in twice.items()]
    return _Found(
        experiment.title,
        parts,
        sweeps,
        [*notices, *stale_notices(row for rows in more.values() for row in rows)],
    )


def _with_control(parts: list[Results], control: str, selector: Selector) -> list[Results]:
    shown = list(dict.fromkeys(algorithm for results in parts for algorithm in results.algorithms))
    meant = by_title(shown, control) or [title for title in selector.columns([control]) if title in shown]
    if len(meant) > 1:
        raise InputError(f"The control {control!r} could be {' or '.join(meant)}.")
    [control] = meant or [match_name(control, shown, "control")]
    return [results.with_control(control) for results in parts]
