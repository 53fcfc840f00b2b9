"""The two kinds of work that a worker does: one search, or one fit that is then scored."""

import contextlib
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlbench.algorithms.adapter import fit, predict
from mlbench.algorithms.entry import Basis
from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.experiment.method import Method
from mlbench.machine import machine, versions
from mlbench.measures import evaluate_all
from mlbench.notation import plain
from mlbench.runner.features import prepared_features
from mlbench.runner.search import search
from mlbench.user_code import own_traceback


@dataclass(frozen=True)
class Outcome:
    """What a job gives back: fields for its row, or the cause of its failure."""

    fields: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    traceback: str = ""
    warnings: tuple[str, ...] = ()
    worker_died: bool = False


@dataclass(frozen=True, eq=False)
class Job:
    """Without test rows it is a search; with them, a fit at `parameters` on top of the method's own."""

    method: Method
    scaling: str
    seed: int
    train: Array
    test: Array | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def execute(self, dataset: Dataset) -> Outcome:
        """Do the work. Whatever the algorithm raises or warns of comes back in the outcome."""
        with warnings.catch_warnings(record=True) as caught, self.method.active():
            warnings.simplefilter("default")
            try:
                self.warm_up(dataset)
                outcome = Outcome(
                    self._search(dataset) if self.test is None else self._score(dataset, self.test)
                )
            except (Exception, SystemExit) as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())
                explained = self.method.algorithm.basis != Basis.USER and isinstance(
                    error, ValueError | MemoryError
                )
                outcome = Outcome(error=cause, traceback="" if explained else own_traceback(error))
        return replace(outcome, warnings=tuple({" ".join(str(each.message).split()): 0 for each in caught}))

    def _search(self, dataset: Dataset) -> dict[str, Any]:
        start, cpu_start = time.perf_counter(), time.process_time()
        choice = search(self.method, dataset, self.train, self.scaling, self.seed)
        return {
            "chosen": plain(choice.parameters),
            "search": choice.ran,
            "on_edge": choice.on_edge,
            "search_fits": choice.n_fits,
            "search_seconds": round(time.perf_counter() - start, 4),
            "search_cpu_seconds": round(time.process_time() - cpu_start, 4),
        }

    def _score(self, dataset: Dataset, test: Array) -> dict[str, Any]:
        cpu_start = time.process_time()
        X_train, X_test = prepared_features(dataset, self.train, test, self.scaling)
        estimator = self.method.create(self.parameters, self.seed)
        used = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
        start = time.perf_counter()
        fit(estimator, X_train, dataset.Y[self.train], self.seed)
        fitted = time.perf_counter()
        prediction = predict(estimator, X_test, dataset.Y.shape[1])
        predicted = time.perf_counter()
        return {
            "measures": evaluate_all(dataset.Y[test], *prediction),
            "parameters": plain({**used, **self.method.parameters, **self.parameters}),
            "fit_seconds": round(fitted - start, 6),
            "predict_seconds": round(predicted - fitted, 6),
            "cpu_seconds": round(time.process_time() - cpu_start, 4),
            "machine": machine(),
            "versions": versions(),
        }

    def warm_up(self, dataset: Dataset) -> Outcome:
        """Fit a few rows once a process, so that loading compiled code is not timed as training."""
        algorithm = self.method.algorithm
        kind = (algorithm.name, type(dataset.X))
        if algorithm.basis != Basis.USER and kind not in _WARMED:
            _WARMED.add(kind)
            rows = self.train[:: max(1, len(self.train) // 40)]
            Y = np.eye(3, dtype=np.uint8)[np.arange(len(rows)) % 3]
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
                X, _ = prepared_features(dataset, rows, rows, self.scaling)
                algorithm.create(**algorithm.test_settings).fit(X, Y).predict(X)
        return Outcome()


_WARMED: set[tuple[str, type]] = set()
