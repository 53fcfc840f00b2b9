"""The two kinds of work that a worker does: one search, or one fit that is then scored."""

import contextlib
import importlib
import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mlbench import clock, devices
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.arrays import Array, from_tensor
from mlbench.data.conditions import training_part
from mlbench.data.dataset import Dataset
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.machine import installed, machine, versions
from mlbench.measures import COLUMNS, Evaluation, LabelCounts, column_of
from mlbench.measures.thresholds import at_thresholds
from mlbench.model.estimators import with_users_modules
from mlbench.model.features import Features
from mlbench.model.model import Model
from mlbench.model.search import search
from mlbench.runner.outcome import Outcome
from mlbench.spec.notation import plain
from mlbench.spec.protocol import Protocol
from mlbench.store import predictions
from mlbench.store.row import Origin, Result, Search
from mlbench.user_code import own_traceback

_WARMED: set[tuple[str, Any]] = set()
_GPU_ADVICE = "the GPU ran out of memory. Use smaller batches, fewer --jobs to share it, or --device cpu."


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """Fits a model at `parameters` on top of the method's own.

    `data_key` names the data set, which travels apart, once for each worker. The outcome gives the
    versions of `libraries`. While a worker runs the job, what it prints is in a file named after `log_stem`.
    """

    method: Method
    data_key: str
    protocol: Protocol
    scaling: str
    seed: int
    train: Array
    parameters: Mapping[str, Any] = field(default_factory=dict)
    libraries: Sequence[str] = ()
    log_stem: Path | None = None

    def run(self, dataset: Dataset) -> Outcome:
        """Do the work, and let whatever goes wrong be raised."""
        allocated = devices.allocations()
        with with_users_modules(self.method, self.parameters):
            outcome = self._run(training_part(dataset, self.train, self.protocol), dataset)
        codes = (own.code for own in self.method.own_classes(self.parameters) if own.code)
        opened = {path: value for code in codes for path, value in code.opened.hashes.items()}
        origin = Origin(
            machine=machine(),
            device=devices.used_since(allocated),
            versions=versions(),
            libraries=installed(self.libraries),
            opened=opened,
        )
        return replace(outcome, origin=origin)

    def execute(self, dataset: Dataset) -> Outcome:
        """Do the work. Whatever the algorithm raises or warns of comes back in the outcome."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            try:
                self.warm_up(dataset)
                outcome = self.run(dataset)
            except (Exception, SystemExit) as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())
                is_ours = not self.method.own_classes(self.parameters)
                explained = isinstance(error, InputError) or (
                    is_ours and isinstance(error, ValueError | MemoryError)
                )
                outcome = Outcome(error=cause, traceback="" if explained else own_traceback(error))
                if devices.is_out_of_memory(error):
                    outcome = Outcome(error=_GPU_ADVICE, log=cause)
        with contextlib.suppress(RuntimeError):  # a GPU repeats the error that has just ended the job
            devices.release()
        kinds = {" ".join(str(each.message).split()): each.category for each in caught}
        unconverged = tuple(text for text in kinds if issubclass(kinds[text], ConvergenceWarning))
        return replace(outcome, warnings=tuple(kinds), unconverged=unconverged)

    def warm_up(self, dataset: Dataset) -> Outcome:
        """Do what a process does only once, so that no method is charged for it. Errors wait for the fit."""
        with warnings.catch_warnings(action="ignore"):
            for own in self.method.own_classes(self.parameters):
                if own.code and _is_first(own.name, (own.source, own.revision)):
                    with contextlib.suppress(Exception):
                        _import_all(own.code.imported_in_fit())
            if not self.method.algorithm.is_users and _is_first(self.method.algorithm.name, type(dataset.X)):
                with contextlib.suppress(Exception):
                    self._fit_a_few_rows(dataset)
            with contextlib.suppress(Exception):
                devices.start()
                devices.release()
        return Outcome()

    def _fit_a_few_rows(self, dataset: Dataset) -> None:
        """This loads a built-in algorithm's libraries and compiled code."""
        algorithm = ALGORITHMS.entry(self.method.algorithm.name)
        X = dataset.X[self.train[:: max(1, len(self.train) // 40)]]
        X = Features(self.scaling, dataset.words, dataset.embedded).fit(X).transform(X)
        Y = np.eye(3, dtype=np.uint8)[np.arange(X.shape[0]) % 3]
        logging.disable(logging.DEBUG)  # its epochs are not the task's
        try:
            algorithm.create(**algorithm.test_settings).fit(X, Y).predict(X)
        finally:
            logging.disable(logging.NOTSET)

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        """Only `training` may reach a model. The whole data set is there to be tested on."""
        return Outcome(Model(self.method, self.scaling, self.seed, self.parameters).fit(training))


class SearchJob(Job):
    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        start = clock.now()
        choice = search(self.method, training, self.scaling, self.seed)
        seconds = clock.since(start)
        return Outcome(
            Search(
                kind=choice.ran,
                grid=plain(choice.grid),
                chosen=plain(choice.parameters),
                on_edge=choice.on_edge,
                fits=choice.n_fits,
                trials=choice.trials,
                thresholds=choice.thresholds,
                seconds=round(seconds.wall, 4),
                cpu_seconds=round(seconds.cpu, 4),
            )
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredJob(Job):
    """Fits a model and measures it on the test rows, by its own decisions and at its search's thresholds."""

    test: Array
    thresholds: Mapping[str, float]
    further_measures: Sequence[str]
    convention: str
    keep_predictions: bool

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        start = clock.now()
        model: Model = super()._run(training, dataset).value
        fitted = clock.now()
        prediction = model.predict(dataset.X[self.test])
        predict_seconds = clock.since(fitted).wall
        truth, counts = dataset.truth[self.test], LabelCounts.of(training.truth)
        evaluation = Evaluation(truth, *prediction, counts)
        measures = {column: evaluation.measure(*measure) for column, measure in COLUMNS.items()}
        measures |= at_thresholds(truth, prediction.scores, self.thresholds)
        result = Result(
            measures=measures,
            parameters=plain(model.parameters_),
            fit_seconds=round(model.fit_seconds_, 6),
            predict_seconds=round(predict_seconds, 6),
            cpu_seconds=round(clock.since(start).cpu + model.spared_seconds_, 4),
        )
        outcome = Outcome(result, self._packed(*prediction, counts, _objective(model.estimator_)))
        try:
            for name in self.further_measures:
                measures[column_of(name, self.convention)] = evaluation.measure(name, self.convention)
        except InputError as error:
            return replace(outcome, measure_error=str(error))
        return outcome

    def _packed(self, scores: Array, labels: Array, counts: LabelCounts, objective: Array) -> bytes:
        if not self.keep_predictions:
            return b""
        if np.size(scores) > predictions.MAX_SCORES:
            warnings.warn(
                f"a task has over {predictions.MAX_SCORES:,} scores, so its predictions are not kept",
                stacklevel=1,
            )
            return b""
        return predictions.packed_predictions(scores, labels, objective, counts)


def _is_first(name: str, variant: Any) -> bool:
    is_new = (name, variant) not in _WARMED
    _WARMED.add((name, variant))
    return is_new


def _import_all(names: Sequence[str]) -> None:
    for name in names:
        with contextlib.suppress(ImportError):  # `from a import b` may name a class
            importlib.import_module(name)


def _objective(estimator: Any) -> Array:
    """An attribute of that name that is no series of numbers is not meant for us."""
    try:
        values = np.array([float(value) for value in from_tensor(getattr(estimator, "objective_", ()))])
    except (TypeError, ValueError):
        values = np.array([])
    return values
