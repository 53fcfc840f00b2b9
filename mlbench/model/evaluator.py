"""Scoring the candidates that a search proposes, on folds of the training rows."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mlbench.algorithms.base import Prediction
from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.digests import seed_from
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.grouping import grouped
from mlbench.measures import Evaluation, LabelCounts, find_measure
from mlbench.model.estimators import no_scores_to_select
from mlbench.model.model import Fold, Model
from mlbench.model.strategies import Point
from mlbench.spec.definition import Grid
from mlbench.spec.notation import format_parameters
from mlbench.spec.protocol import SCALING_AXIS, VIEWS


class BrokenMeasure(InputError):
    """No fault of a point, so it ends the search."""


class Evaluator:
    """A point that fails loses; the search goes on. `fold_of` has each training row's inner fold.

    A point's position beyond the end of an axis leaves that parameter at its default. `on_scores` is told
    of each point's merit and held-out scores.
    """

    def __init__(
        self,
        method: Method,
        grid: Grid,
        training: Dataset,
        fold_of: Array,
        scaling: str,
        seed: int,
        keep_folds: bool,
        on_scores: Callable[[Point, float, Array], None] | None = None,
    ) -> None:
        self._method, self._grid, self._seed = method, grid, seed
        self._training, self._fold_of, self._scaling = training, fold_of, scaling
        self._select = find_measure(method.select)
        self._keep_folds, self._on_scores = keep_folds, on_scores
        self._folds: dict[tuple[int, str], Fold] = {}
        self._label_counts = LabelCounts.of(training.truth)
        self._errors: dict[Point, Exception] = {}
        self.n_fits = 0

    def parameters(self, point: Point) -> dict[str, Any]:
        axes = zip(self._grid.items(), point, strict=True)
        return {name: values[index] for (name, values), index in axes if index < len(values)}

    def merits(self, points: Sequence[Point], fold: int) -> list[float]:
        merits: dict[Point, float] = {}
        for alike in grouped(points, lambda point: repr(self._outer_parameters(point))).values():
            merits |= dict(zip(alike, self._merits(alike, fold), strict=True))
        self.n_fits += len(points)
        return [merits[point] for point in points]

    def check(self, best: Point) -> None:
        if best in self._errors:
            raise self._errors[best]
        for point, error in itertools.islice(self._errors.items(), 1):
            example = format_parameters(self.parameters(point))
            warnings.warn(
                f"the search passed over points that failed, such as {example}: {error}", stacklevel=1
            )

    def _outer_parameters(self, point: Point) -> dict[str, Any]:
        """The scaling, the steps', and a base that may be the user's: across them no work is shared."""
        is_outer = {
            name: "." in name or (name == "base" and self._method.own_classes({})) for name in self._grid
        }
        return {name: value for name, value in self.parameters(point).items() if is_outer[name]}

    def _merits(self, points: Sequence[Point], fold: int) -> list[float]:
        truth = self._training.truth[self._fold_of == fold]
        merits: list[float] = []
        batch_size = len(points)
        while len(merits) < len(points):
            batch = points[len(merits) : len(merits) + batch_size]
            try:
                for prediction in self._predictions(batch, fold):
                    merit = self._merit(truth, prediction)
                    if self._on_scores and prediction.scores is not None:
                        self._on_scores(points[len(merits)], merit, prediction.scores)
                    merits.append(merit)
            except BrokenMeasure:
                raise
            except Exception as error:
                # A scaling that makes sparse data dense may be all that is too large.
                is_rescaled = self.parameters(batch[0]).get(SCALING_AXIS) in VIEWS
                if isinstance(error, MemoryError) and not is_rescaled:
                    raise
                if len(batch) == 1:
                    self._errors[batch[0]] = error
                    merits.append(-math.inf)
                batch_size = 1  # points that share work fail together, so find the guilty ones singly
        return merits

    def _predictions(self, points: Sequence[Point], fold: int) -> Iterator[Prediction]:
        outer = self._outer_parameters(points[0])
        candidates = [
            {name: value for name, value in self.parameters(point).items() if name not in outer}
            for point in points
        ]
        # With one seed for all folds, a point could win that works only from that seed's random start.
        model = Model(self._method, self._scaling, seed_from(self._seed, fold), outer)
        if (key := (fold, model.scaling)) not in self._folds:
            if not self._keep_folds:
                self._folds.clear()
            self._folds[key] = model.fold(self._training, self._fold_of == fold)
        return model.predict_candidates(candidates, self._folds[key], decide=self._select.reads_decisions)

    def _merit(self, truth: Array, prediction: Prediction) -> float:
        if prediction.scores is None and self._method.parameter_grid and not self._select.reads_decisions:
            raise ValueError(no_scores_to_select(self._method))
        evaluation = Evaluation(truth, *prediction, self._label_counts)
        try:
            value = evaluation.measure(self._method.select)
        except InputError as error:
            raise BrokenMeasure(str(error)) from error
        if math.isnan(value):  # undefined on these rows, so for every point alike
            return 0.0
        return value if self._select.higher_is_better else -value
