"""The two kinds of work that a worker does: one search, or one fit that is then scored."""

import contextlib
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.arrays import Array
from mlbench.data.conditions import training_part
from mlbench.data.dataset import Dataset
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.machine import installed, machine, versions
from mlbench.measures import COLUMNS, Evaluation, column_of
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

_WARMED: set[tuple[str, type]] = set()


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """Fits a model at `parameters` on top of the method's own.

    `data_key` names the data set, which travels apart, once for each worker. The outcome gives the
    versions of `libraries`.
    """

    method: Method
    data_key: str
    protocol: Protocol
    scaling: str
    seed: int
    train: Array
    parameters: Mapping[str, Any] = field(default_factory=dict)
    libraries: Sequence[str] = ()

    def run(self, dataset: Dataset) -> Outcome:
        """Do the work, and let whatever goes wrong be raised."""
        with with_users_modules(self.method, self.parameters):
            outcome = self._run(training_part(dataset, self.train, self.protocol), dataset)
        codes = (own.code for own in self.method.own_classes(self.parameters) if own.code)
        opened = {path: value for code in codes for path, value in code.opened.hashes.items()}
        origin = Origin(
            machine=machine(), versions=versions(), libraries=installed(self.libraries), opened=opened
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
        return replace(outcome, warnings=tuple({" ".join(str(each.message).split()): 0 for each in caught}))

    def warm_up(self, dataset: Dataset) -> Outcome:
        """Fit a few rows once a process, so that loading compiled code is not timed as training."""
        kind = (self.method.algorithm.name, type(dataset.X))
        if not self.method.algorithm.is_users and kind not in _WARMED:
            _WARMED.add(kind)
            algorithm = ALGORITHMS.entry(self.method.algorithm.name)
            X = dataset.X[self.train[:: max(1, len(self.train) // 40)]]
            Y = np.eye(3, dtype=np.uint8)[np.arange(X.shape[0]) % 3]
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
                X = Features(self.scaling, dataset.words, dataset.embedded).fit(X).transform(X)
                algorithm.create(**algorithm.test_settings).fit(X, Y).predict(X)
        return Outcome()

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        """Only `training` may reach a model. The whole data set is there to be tested on."""
        return Outcome(Model(self.method, self.scaling, self.seed, self.parameters).fit(training))


class SearchJob(Job):
    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        start, cpu_start = time.perf_counter(), time.process_time()
        choice = search(self.method, training, self.scaling, self.seed)
        return Outcome(
            Search(
                kind=choice.ran,
                grid=plain(choice.grid),
                chosen=plain(choice.parameters),
                on_edge=choice.on_edge,
                fits=choice.n_fits,
                cut_short=choice.cut_short,
                seconds=round(time.perf_counter() - start, 4),
                cpu_seconds=round(time.process_time() - cpu_start, 4),
            )
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredJob(Job):
    """Fits a model and measures it on the test rows."""

    test: Array
    further_measures: Sequence[str]
    convention: str
    keep_predictions: bool

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        cpu_start = time.process_time()
        model: Model = super()._run(training, dataset).value
        fitted = time.perf_counter()
        prediction = model.predict(dataset.X[self.test])
        predict_seconds = time.perf_counter() - fitted
        evaluation = Evaluation(dataset.truth[self.test], *prediction)
        measures = {column: evaluation.measure(*measure) for column, measure in COLUMNS.items()}
        result = Result(
            measures=measures,
            parameters=plain(model.parameters_),
            fit_seconds=round(model.fit_seconds_, 6),
            predict_seconds=round(predict_seconds, 6),
            cpu_seconds=round(time.process_time() - cpu_start + model.spared_seconds_, 4),
        )
        outcome = Outcome(result, self._packed(*prediction, _objective(model.estimator_)))
        try:
            for name in self.further_measures:
                measures[column_of(name, self.convention)] = evaluation.measure(name, self.convention)
        except InputError as error:
            return replace(outcome, measure_error=str(error))
        return outcome

    def _packed(self, scores: Array, labels: Array, objective: Array) -> bytes:
        if self.keep_predictions and np.size(scores) > predictions.MAX_SCORES:
            warnings.warn(
                f"a task has over {predictions.MAX_SCORES:,} scores, so its predictions are not kept",
                stacklevel=1,
            )
            return b""
        return predictions.packed_predictions(scores, labels, objective) if self.keep_predictions else b""


def _objective(estimator: Any) -> Array:
    """An attribute of that name that is no series of numbers is not meant for us."""
    try:
        values = np.array([float(value) for value in getattr(estimator, "objective_", ())])
    except (TypeError, ValueError):
        values = np.array([])
    return values
