"""Running and reporting from Python. Each function does what the command of the same name does."""

import copy
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from mlbench.errors import InputError, match_name
from mlbench.experiment.settings import Options, given_settings
from mlbench.measures import MEASURES, MULANS_OWN, column_of
from mlbench.report.render import standalone, write_document
from mlbench.report.request import requested_report
from mlbench.store.database import Store
from mlbench.store.exchange import records
from mlbench.store.predictions import NoPredictions, TaskPredictions
from mlbench.store.row import Row
from mlbench.store.selection import Selector
from mlbench.store.staleness import warn_if_stale
from mlbench.writing import Writer

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from mlbench.data import Dataset
    from mlbench.experiment.method import Method

PathLike: TypeAlias = str | os.PathLike[str]
Algorithm: TypeAlias = "str | BaseEstimator | tuple[str | BaseEstimator, ...]"
Measure: TypeAlias = str | Callable[..., float]
Levels: TypeAlias = str | Mapping[str, float | Sequence[float]]


def run(
    algorithms: "Algorithm | Sequence[Algorithm] | Mapping[str, Algorithm]" = (),
    datasets: "PathLike | Dataset | Sequence[PathLike | Dataset]" = (),
    *,
    experiment: PathLike | None = None,
    cv: int | float | str | None = None,
    stratify: bool | None = None,
    seed: int | None = None,
    scale: str | None = None,
    labels: str | int | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    groups: str | None = None,
    condition: Levels | None = None,
    search: str | None = None,
    select: Measure | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    tuned_as: Mapping[str, str] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    measures: Measure | Sequence[Measure] | None = None,
    convention: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    reuse: bool = False,
    fresh: bool = False,
    predictions: bool = True,
    results: PathLike = "results",
) -> pd.DataFrame:
    """Cross-validate, computing only what the store in `results` lacks, and return one row a task.

    An algorithm is a text as on the command line or an unfitted estimator; a mapping gives them labels.
    Within a list or mapping, a tuple is a chain: `("mdfs[keep=20]", estimator, "scut")`. `vary` makes the run
    a sweep. Each of `measures` beyond the 14 gets a column at the end. A task that fails has its cause in the
    column `error`, and NaN for every measure.
    """
    from mlbench.experiment.assembly import assemble
    from mlbench.experiment.experiment import Sweep
    from mlbench.runner.execution import Resources, execute
    from mlbench.runner.plan import make_plan

    labelled = (
        algorithms.items()
        if isinstance(algorithms, Mapping)
        else [(None, each) for each in _listed(algorithms)]
    )
    methods = [_method(algorithm, label) for label, algorithm in labelled]
    settings = {
        "cv": cv,
        "stratify": stratify,
        "seed": seed,
        "scale": scale,
        "labels": list(labels) if isinstance(labels, tuple) else labels,
        "features": features,
        "text": text,
        "groups": groups,
        "condition": condition,
        "search": search,
        "select": select,
        "measures": measures,
        "convention": convention,
    }
    assembled = assemble(
        experiment, Options(methods, _listed(datasets), settings, grid or {}, tuned_as or {})
    )
    if vary:
        sweeps = tuple(Sweep(**vars(comparison), axes=vary) for comparison in assembled.comparisons)
        assembled = replace(assembled, comparisons=(), sweeps=sweeps).check()
    store = Store(results)
    plan = make_plan(assembled, store, reuse=reuse, fresh=fresh, timeout=timeout)
    rows = execute(plan, store, Resources(jobs, scheduler, timeout, predictions))
    asked = [name for part in (*assembled.comparisons, *assembled.sweeps) for name in part.style.measures]
    return _frame(rows, assembled.convention, asked, store)


def load_results(
    results: PathLike = "results", *, convention: str = "strict", measures: Measure | Sequence[Measure] = ()
) -> pd.DataFrame:
    """Return the store's current rows, with the columns of `mlbench export` and one for each measure."""
    store = Store(results)
    rows = Selector(store.rows()).current
    warn_if_stale(rows)
    return _frame(rows, convention, given_settings({"measures": measures})["measures"], store)


def load_predictions(
    algorithm: str,
    dataset: PathLike,
    results: PathLike = "results",
    *,
    cv: int | float | str | None = None,
    stratify: bool | None = None,
    seed: int | None = None,
    scale: str | None = None,
    condition: str | None = None,
) -> list[TaskPredictions]:
    """Return what an algorithm predicted on a data set: an item for each split, in order.

    An item has `repeat`, `fold`, `rows`, `truth`, `scores` and `predicted`. The keywords choose among
    several runs of that pair. Without `condition` it is the run on clean data, if there is one.
    """
    from mlbench.report.analysis.stored import only_run

    store, given = (
        Store(results),
        {"cv": cv, "stratify": stratify, "seed": seed, "scale": scale, "condition": condition},
    )
    rows = only_run(Selector(store.rows()), algorithm, os.fspath(dataset), given_settings(given))
    warn_if_stale(rows)
    try:
        return [store.predictions.load(row) for row in rows]
    except NoPredictions as error:
        raise NoPredictions(f"{error} `mlbench run --fresh` computes them again.") from None


def make_report(
    experiment: PathLike | None = None,
    *,
    algorithms: str | Sequence[str] = (),
    datasets: str | Sequence[str] = (),
    measures: Measure | Sequence[Measure] | None = None,
    control: str | None = None,
    alpha: float | None = None,
    test: str | None = None,
    convention: str | None = None,
    condition: Levels | None = None,
    missing: str | None = None,
    layout: str | None = None,
    ranks: bool | None = None,
    std: bool | None = None,
    per_label: bool = False,
    convergence: bool = False,
    format: str = "markdown",
    paper: str | None = None,
    figures: str | Sequence[str] = (),
    out: PathLike | None = None,
    force: bool = False,
    results: PathLike = "results",
) -> str:
    """Return the report as Markdown, LaTeX or HTML. With `out`, also write every table and figure there.

    A file of yours in the way is refused. With `force` it is kept under another name instead.
    """
    settings = {
        "measures": measures,
        "control": control,
        "alpha": alpha,
        "test": test,
        "convention": convention,
        "condition": condition,
        "missing": missing,
        "layout": layout,
        "ranks": ranks,
        "std": std,
    }
    format = match_name(format, ("markdown", "latex", "html"), "format")
    options = Options(_listed(algorithms), _listed(datasets), settings)
    document = requested_report(
        Store(results),
        experiment,
        options,
        times=out is not None,
        per_label=per_label,
        convergence=convergence,
    )
    if out is not None:
        writer = Writer(force, [Path(experiment)] if experiment else [])
        write_document(document, out, paper, _listed(figures), writer)
    return standalone(document, format, paper)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _method(algorithm: Any, label: str | None) -> "Method":
    from mlbench.experiment.method import Method

    parts = algorithm if isinstance(algorithm, tuple) else (algorithm,)
    objects = [part for part in parts if not isinstance(part, str)]
    text = "+".join(part if isinstance(part, str) else "object" for part in parts)
    if len(objects) > 1:
        raise InputError(
            "A chain has one estimator object. Give its steps as texts, such as 'mdfs[keep=20]'."
        )
    method = Method.parse(text, estimator=objects[0] if objects else None)
    return replace(method, label=label or method.label)


def _frame(rows: Iterable[Row], convention: str, measures: Sequence[str], store: Store) -> pd.DataFrame:
    further = [name for name in dict.fromkeys(measures) if name not in MEASURES]
    header, values = records(
        (store.predictions.measured(row, [*MULANS_OWN, *further], convention) for row in rows), convention
    )
    columns = {name.rpartition(":")[2]: column_of(name, convention) for name in further}
    # The DataFrame's cells are the caller's to change, and rows share theirs.
    table = [
        [copy.copy(record[name]) for name in header]
        + [record["measures"].get(column, math.nan) for column in columns.values()]
        for record in values
    ]
    return pd.DataFrame(
        table, columns=[*header, *(f"own_{name}" if name in header else name for name in columns)]
    )
