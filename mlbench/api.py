"""Running and reporting from Python. Each function does what the command of the same name does."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd
from sklearn.base import BaseEstimator

from mlbench.data import Dataset
from mlbench.errors import match_name
from mlbench.experiment.assembly import Options, assemble
from mlbench.experiment.method import Method
from mlbench.experiment.reports import requested_report
from mlbench.report.render import standalone, write_document
from mlbench.runner.execution import Resources, execute
from mlbench.runner.plan import make_plan
from mlbench.store.columns import current_rows
from mlbench.store.database import Store
from mlbench.store.exchange import records
from mlbench.store.row import Row

PathLike: TypeAlias = str | os.PathLike[str]
Algorithm: TypeAlias = str | BaseEstimator


def run(
    algorithms: Algorithm | Sequence[Algorithm] | Mapping[str, Algorithm] = (),
    datasets: PathLike | Dataset | Sequence[PathLike | Dataset] = (),
    *,
    experiment: PathLike | None = None,
    cv: int | str | None = None,
    stratify: bool | None = None,
    seed: int | None = None,
    scale: str | None = None,
    labels: str | int | Sequence[str] | None = None,
    search: str | None = None,
    select: str | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    convention: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    reuse: bool = False,
    results: PathLike = "results",
) -> pd.DataFrame:
    """Cross-validate, computing only what the store in `results` lacks, and return one row a task.

    An algorithm is a text as on the command line or an unfitted estimator; a mapping gives them labels.
    A task that fails has its cause in the column `error`, and NaN for every measure.
    """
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
        "search": search,
        "select": select,
        "convention": convention,
    }
    assembled = assemble(experiment, Options(methods, _listed(datasets), settings, grid or {}))
    store = Store(results)
    rows = execute(make_plan(assembled, store, reuse=reuse), store, Resources(jobs, scheduler, timeout))
    return _frame(rows, assembled.convention)


def load_results(results: PathLike = "results", *, convention: str = "strict") -> pd.DataFrame:
    """Return the store's current rows, with the columns of `mlbench export`."""
    return _frame(current_rows(Store(results).rows()), convention)


def make_report(
    experiment: PathLike | None = None,
    *,
    algorithms: str | Sequence[str] = (),
    datasets: str | Sequence[str] = (),
    measures: str | Sequence[str] | None = None,
    control: str | None = None,
    alpha: float | None = None,
    test: str | None = None,
    convention: str | None = None,
    format: str = "markdown",
    out: PathLike | None = None,
    results: PathLike = "results",
) -> str:
    """Return the report as Markdown, LaTeX or HTML. With `out`, also write every table and figure there."""
    settings = {
        "measures": measures,
        "control": control,
        "alpha": alpha,
        "test": test,
        "convention": convention,
    }
    format = match_name(format, ("markdown", "latex", "html"), "format")
    options = Options(_listed(algorithms), _listed(datasets), settings)
    document = requested_report(Store(results).rows(), experiment, options, times=out is not None)
    if out is not None:
        write_document(document, out)
    return standalone(document, format)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _method(algorithm: Algorithm, label: str | None) -> Method:
    method = Method.parse(algorithm) if isinstance(algorithm, str) else Method.from_estimator(algorithm)
    return replace(method, label=label or method.label)


def _frame(rows: Iterable[Row], convention: str) -> pd.DataFrame:
    header, values = records(rows, convention)
    return pd.DataFrame(values, columns=header)
