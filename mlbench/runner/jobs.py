"""The two kinds of work that a worker does: one search, or one fit that is then scored."""

import contextlib
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlbench.algorithms.entry import Basis
from mlbench.arrays import Array
from mlbench.data.conditions import training_part
from mlbench.data.dataset import Dataset
from mlbench.errors import InputError
from mlbench.experiment.method import Method, step_parameters
from mlbench.machine import machine, versions
from mlbench.measures import COLUMNS, Evaluation, column_of
from mlbench.runner.features import prepared_features
from mlbench.runner.outcome import Outcome
from mlbench.runner.search import search
from mlbench.spec.notation import plain
from mlbench.spec.protocol import Protocol
from mlbench.store import predictions
from mlbench.user_code import own_traceback


@dataclass(frozen=True, eq=False)
class Job:
    """`data_key` names the data set, which travels apart, once for each worker."""

    method: Method
    data_key: str
    protocol: Protocol
    scaling: str
    seed: int
    train: Array

    def run(self, dataset: Dataset) -> Outcome:
        """Do the work, and let whatever goes wrong be raised."""
        with self.method.active():
            return self._run(training_part(dataset, self.train, self.protocol), dataset)

    def execute(self, dataset: Dataset) -> Outcome:
        """Do the work. Whatever the algorithm raises or warns of comes back in the outcome."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            try:
                self.warm_up(dataset)
                outcome = self.run(dataset)
            except (Exception, SystemExit) as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())
                is_ours = self.method.algorithm.basis != Basis.USER and not self.method.bases
                explained = isinstance(error, InputError) or (
                    is_ours and isinstance(error, ValueError | MemoryError)
                )
                outcome = Outcome(error=cause, traceback="" if explained else own_traceback(error))
        return replace(outcome, warnings=tuple({" ".join(str(each.message).split()): 0 for each in caught}))

    def warm_up(self, dataset: Dataset) -> Outcome:
        """Fit a few rows once a process, so that loading compiled code is not timed as training."""
        algorithm = self.method.algorithm
        kind = (algorithm.name, type(dataset.X))
        if algorithm.basis != Basis.USER and kind not in _WARMED:
            _WARMED.add(kind)
            X = dataset.X[self.train[:: max(1, len(self.train) // 40)]]
            Y = np.eye(3, dtype=np.uint8)[np.arange(X.shape[0]) % 3]
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
                X, _ = prepared_features(X, X, self.scaling, dataset.words)
                algorithm.create(**algorithm.test_settings).fit(X, Y).predict(X)
        return Outcome()

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        """Only `training` may reach a model. The whole data set is there to be tested on."""
        raise NotImplementedError


class SearchJob(Job):
    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        start, cpu_start = time.perf_counter(), time.process_time()
        choice = search(self.method, training, self.scaling, self.seed)
        return Outcome(
            {
                "chosen": plain(choice.parameters),
                "search": choice.ran,
                "grid": plain(choice.grid),
                "on_edge": choice.on_edge,
                "search_fits": choice.n_fits,
                "cut_short": choice.cut_short,
                "search_seconds": round(time.perf_counter() - start, 4),
                "search_cpu_seconds": round(time.process_time() - cpu_start, 4),
            }
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class FitJob(Job):
    """A fit at `parameters` on top of the method's own."""

    test: Array
    parameters: Mapping[str, Any]
    further_measures: Sequence[str]
    convention: str
    keep_predictions: bool

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        cpu_start = time.process_time()
        X_train, X_test = prepared_features(training.X, dataset.X[self.test], self.scaling, dataset.words)
        chain = self.method.chain(self.parameters, self.seed)
        start = time.perf_counter()
        chain.fit(X_train, training.Y, training.units)
        fitted = time.perf_counter()
        prediction = chain.predict(X_test)
        predicted = time.perf_counter()
        evaluation = Evaluation(dataset.Y[self.test], *prediction)
        measures = {column: evaluation.measure(*measure) for column, measure in COLUMNS.items()}
        steps = step_parameters(self.method.create_steps(self.parameters, self.seed))
        fields = {
            "measures": measures,
            "parameters": plain({**chain.parameters_, **steps, **self.method.parameters, **self.parameters}),
            "fit_seconds": round(fitted - start + chain.spared_seconds, 6),
            "predict_seconds": round(predicted - fitted, 6),
            "cpu_seconds": round(time.process_time() - cpu_start + chain.spared_seconds, 4),
            "machine": machine(),
            "versions": versions(),
        }
        outcome = Outcome(fields, self._packed(*prediction, _objective(chain.estimator_)))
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


_WARMED: set[tuple[str, type]] = set()
