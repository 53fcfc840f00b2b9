"""Running, reporting and training from Python. Each function does what the command of the same name does."""

import copy
import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from mlbench import devices
from mlbench.errors import InputError, match_name
from mlbench.experiment.assembly import assemble
from mlbench.experiment.experiment import Sweep
from mlbench.experiment.method import Method
from mlbench.experiment.settings import COLUMN_KEYS, Options, given_settings
from mlbench.measures import MEASURES, MULANS_OWN, column_of
from mlbench.report.analysis.results import Entry
from mlbench.report.render import standalone, write_document
from mlbench.report.request import requested_report
from mlbench.spec.protocol import Protocol
from mlbench.store.database import Store
from mlbench.store.exchange import records
from mlbench.store.predictions import NoPredictions, TaskPredictions
from mlbench.store.records import Record, Records
from mlbench.store.row import Row
from mlbench.writing import Writer

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from mlbench.data import Dataset
    from mlbench.model.trained import TrainedModel

logger = logging.getLogger(__name__)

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
    drop: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    numeric: str | Sequence[str] | None = None,
    embed: PathLike | bool | None = None,
    unknown: str | float | Sequence[str | float] | None = None,
    unknown_as_zero: bool | None = None,
    groups: str | None = None,
    copies: str | None = None,
    unseen: str | None = None,
    condition: Levels | None = None,
    search: str | None = None,
    select: Measure | None = None,
    trials: int | None = None,
    rescale: bool | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    tuned_as: Mapping[str, str] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    measures: Measure | Sequence[Measure] | None = None,
    convention: str | None = None,
    jobs: int | None = None,
    device: str | None = None,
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
    from mlbench.runner.execution import Resources, execute
    from mlbench.runner.plan import make_plan

    methods = _methods(algorithms, grid or {})
    settings = {
        "cv": cv,
        "stratify": stratify,
        "seed": seed,
        "scale": scale,
        "labels": list(labels) if isinstance(labels, tuple) else labels,
        "features": features,
        "text": text,
        "drop": drop,
        "categorical": categorical,
        "numeric": numeric,
        "embed": embed,
        "unknown": unknown,
        "unknown_as_zero": unknown_as_zero,
        "groups": groups,
        "copies": copies,
        "unseen": unseen,
        "condition": condition,
        "search": search,
        "select": select,
        "trials": trials,
        "rescale": rescale,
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
    plan = make_plan(
        assembled, store, reuse=reuse, fresh=fresh, timeout=timeout, keep_predictions=predictions
    )
    with devices.using(device):
        rows = execute(plan, store, Resources(jobs, scheduler, timeout, predictions))
    asked = [name for part in (*assembled.comparisons, *assembled.sweeps) for name in part.style.measures]
    return _frame(rows, assembled.convention, asked, store)


def load_results(
    results: PathLike = "results",
    *,
    convention: str = "strict",
    measures: Measure | Sequence[Measure] = (),
    keep_stale: bool = False,
) -> pd.DataFrame:
    """Return the store's current rows, with the columns of `mlbench export` and one for each measure."""
    store = Store(results)
    stored = Records(store.rows())
    further = given_settings({"measures": measures})["measures"]
    return _frame(stored.current_rows(keep_stale), convention, further, store, stored.stale)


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
    keep_stale: bool = False,
) -> list[TaskPredictions]:
    """Return what an algorithm predicted on a data set: an item for each split, in order.

    An item has `repeat`, `fold`, `rows`, `truth`, `scores` and `predicted`. The keywords choose among
    several runs of that pair. Without `condition` it is the run on clean data, if there is one.
    """
    store, name = Store(results), os.fspath(dataset)
    given = given_settings(
        {"cv": cv, "stratify": stratify, "seed": seed, "scale": scale, "condition": condition}
    )
    entry = Entry.of(_only_run(Records(store.rows()), algorithm, name, given), keep_stale)
    if not entry.rows:
        raise InputError(f"{algorithm} on {name} is {entry.problem}. Run it again, or give keep_stale=True.")
    if entry.problem:
        logger.warning(f"{algorithm} on {name}: {entry.problem}.")
    try:
        return [store.predictions.load(row) for row in entry.rows if not row.result.error]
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
    rope: float | Mapping[str, float] | None = None,
    convention: str | None = None,
    condition: Levels | None = None,
    missing: str | None = None,
    layout: str | None = None,
    ranks: bool | None = None,
    std: bool | None = None,
    keep_stale: bool | None = None,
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
        "rope": rope,
        "convention": convention,
        "condition": condition,
        "missing": missing,
        "layout": layout,
        "ranks": ranks,
        "std": std,
        "keep_stale": keep_stale,
    }
    format = match_name(format, ("markdown", "latex", "html"), "format")
    options = Options(_listed(algorithms), _listed(datasets), settings)
    report = requested_report(
        Store(results),
        experiment,
        options,
        times=out is not None,
        per_label=per_label,
        convergence=convergence,
    )
    if out is not None:
        if report.would_replace_a_complete_one(Path(out)) and not force:
            raise InputError(f"{report.gap} The report in {out} stays as it is.")
        writer = Writer(force, [Path(experiment)] if experiment else [])
        write_document(report.document, out, paper, _listed(figures), writer)
    return standalone(report.document, format, paper)


def train(
    data: "PathLike | pd.DataFrame | Dataset",
    labels: str | int | Sequence[str] | None = None,
    *,
    algorithms: "Algorithm | Sequence[Algorithm] | Mapping[str, Algorithm]" = "auto",
    cv: int | float | str | None = None,
    search: str | None = None,
    select: Measure | None = None,
    trials: int | None = None,
    rescale: bool | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seed: int | None = None,
    scale: str | None = None,
    unknown_as_zero: bool | None = None,
    jobs: int | None = None,
    device: str | None = None,
    report: PathLike | None = None,
    force: bool = False,
    **reading: Any,
) -> "TrainedModel":
    """Cross-validate the algorithms, and return the best, trained on all rows, with its estimate.

    `data` is a DataFrame, or anything that `load` reads. `reading` has `load`'s keywords, such as `text`,
    `drop` and `groups`. `report` is a folder for the estimate and the curves.
    """
    from mlbench.data import load
    from mlbench.report.training import check_folder, write_report
    from mlbench.runner import training
    from mlbench.runner.execution import Resources

    reading = {match_name(key, COLUMN_KEYS, "keyword"): value for key, value in reading.items()}
    settings: dict[str, Any] = {"cv": cv, "search": search, "select": select, "seed": seed, "scale": scale}
    settings |= {"trials": trials, "rescale": rescale, "unknown_as_zero": unknown_as_zero}
    if isinstance(data, pd.DataFrame):
        data = load(data, labels, **reading)
    else:
        settings |= {"labels": list(labels) if isinstance(labels, tuple) else labels, **reading}
    if report is not None:
        check_folder(Path(report), Writer(force))
    cells = training.candidates(Options(_methods(algorithms, grid or {}), [data], settings, grid or {}))
    with devices.using(device):
        model, held_out, predicted = training.train(cells, Resources(jobs))
    if report is not None:
        write_report(model.summary, held_out, predicted, Path(report), Writer(force))
    return model


def load_model(
    path: PathLike, algorithm: str | type | Sequence[str | type] = (), *, embed: PathLike | None = None
) -> "TrainedModel":
    """Open a model file. No code from it runs.

    A model of your own class opens only if `algorithm` names that again: as `"mine.py:Ridge"`, or the class.
    `embed` is the folder of its embedding model, if that has moved.
    """
    from mlbench.model.file.names import OwnCode
    from mlbench.model.trained import TrainedModel

    return TrainedModel.open(Path(path).expanduser(), OwnCode.named(_listed(algorithm)), embed)


def _only_run(stored: Records, algorithm: str, dataset: str, settings: Mapping[str, Any]) -> Record:
    """The one record that two names and some settings of the protocol mean."""
    columns, names = stored.columns([algorithm]), stored.datasets([dataset])
    for text, meant in ((algorithm, list(columns)), (dataset, names)):
        if len(meant) > 1:
            raise InputError(f"{text!r} could be {' or '.join(meant)}.")
    wanted = {"scaling" if key == "scale" else key: value for key, value in settings.items()}
    if "cv" in settings:
        wanted["cv"] = Protocol.parse(settings["cv"]).cv
    if "condition" in settings:
        if len(settings["condition"]) > 1:
            raise InputError("Name one level of the condition.")
        wanted["condition"] = settings["condition"][0].in_effect
    [column] = columns.values()
    runs = [each for each in column if each.request.dataset == names[0]]
    runs = [each for each in runs if all(getattr(each.task, key) == value for key, value in wanted.items())]
    runs = [each for each in runs if not each.task.condition] or runs
    if not runs:
        raise InputError(f"{algorithm} on {dataset} has no such run.")
    if len(runs) > 1:
        found = "; ".join(f"{each.task.protocol.description}, scale {each.task.scaling}" for each in runs)
        raise InputError(
            f"{algorithm} on {dataset} has several runs: {found}. "
            "Choose with cv, stratify, seed, scale or condition."
        )
    return runs[0]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _methods(algorithms: Any, grid: Mapping[str, Any]) -> list[Method]:
    if isinstance(algorithms, Mapping):
        return [_method(algorithm, label, grid) for label, algorithm in algorithms.items()]
    return [_method(algorithm, None, grid) for algorithm in _listed(algorithms)]


def _method(algorithm: Any, label: str | None, grid: Mapping[str, Any]) -> Method:
    parts = algorithm if isinstance(algorithm, tuple) else (algorithm,)
    objects = [part for part in parts if not isinstance(part, str)]
    text = "+".join(part if isinstance(part, str) else "object" for part in parts)
    if len(objects) > 1:
        raise InputError(
            "A chain has one estimator object. Give its steps as texts, such as 'mdfs[keep=20]'."
        )
    method = Method.parse(text, label=label, estimator=objects[0] if objects else None)
    # An object must give every parameter a value, so it does not fix those that the grid names.
    searched = method.names.named({name: None for name in grid if objects and method.names.has(name)})
    fixed = {name: value for name, value in method.parameters.items() if name not in searched or "." in name}
    return replace(method, parameters=fixed)


def _frame(
    rows: Iterable[Row],
    convention: str,
    measures: Sequence[str],
    store: Store,
    stale: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    further = [name for name in dict.fromkeys(measures) if name not in MEASURES]
    header, values = records(
        (store.predictions.measured(row, [*MULANS_OWN, *further], convention) for row in rows),
        convention,
        stale,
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
