"""The classes and functions that a model file may name. Nothing else is ever looked up or rebuilt.

A file knows them by names that never change, so their modules may move: then change only the right side of
these tables. The attributes that they hold after a fit are stored data too; a class that renames one reads
the old name in `__setstate__`.
"""

import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from sklearn.base import BaseEstimator

from mlbench.algorithms.base import MultiLabelClassifier
from mlbench.algorithms.entry import require_extra
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.steps.registry import STEPS
from mlbench.user_code import UserCode

CLASSES = {
    "predictor": "mlbench.model.model:Predictor",
    "coding": "mlbench.data.columns.coding:Coding",
    "embedding": "mlbench.data.columns.embedding:Embedding",
    "column": "mlbench.data.sheet:Column",
    "features": "mlbench.model.features:Features",
    "numbers": "mlbench.model.features:Numbers",
    "viewed-numbers": "mlbench.model.features:ViewedNumbers",
    "words": "mlbench.model.features:Words",
    "scaler": "mlbench.scaling:ColumnScaler",
    "preprocessor": "mlbench.algorithms.preprocess:Preprocessor",
    "whitener": "mlbench.algorithms._numerics.whitening:Whitener",
    "tree": "mlbench.algorithms._numerics.forest:Tree",
    "naive-bayes": "mlbench.algorithms._numerics.naive_bayes:NaiveBayes",
    "ranking-network": "mlbench.algorithms._numerics.ranking_network:Network",
    "row-threshold": "mlbench.algorithms._numerics.row_thresholds:RowThreshold",
    "logistic-solution": "mlbench.algorithms._numerics.logistic:Solution",
    "auto.views": "mlbench.algorithms.views:Views",
    "auto.linear-model": "mlbench.algorithms.auto.ridges:LinearModel",
    "auto.kernel-model": "mlbench.algorithms.auto.ridges:KernelModel",
    "auto.centred-kernel": "mlbench.algorithms.auto.ridges:CentredKernel",
    "auto.exponential-kernel": "mlbench.algorithms.auto.ridges:ExponentialKernel",
    "auto.forest": "mlbench.algorithms.auto.members:Forest",
    "auto.tree": "mlbench.algorithms.auto.members:_Tree",
    "auto.neighbours": "mlbench.algorithms.auto.members:Neighbours",
    "auto.logistic": "mlbench.algorithms.auto.members:Logistic",
    "auto.stack": "mlbench.algorithms.auto.stack:Stack",
    "auto.on-columns": "mlbench.algorithms.auto.members:OnColumns",
    "auto.among-known": "mlbench.algorithms.auto.members:AmongKnown",
    "isolation-kernel": "mlbench.algorithms.kernel.isolation_kernel:IsolationKernel",
    "lift.label-model": "mlbench.algorithms.kernel.lift:LabelModel",
    "lsffsl.hidden-layer": "mlbench.algorithms.linear.lsffsl:HiddenLayer",
    "online.gaussian": "mlbench.algorithms.online.gaussian:GaussianExpansions",
    "online.isolation": "mlbench.algorithms.online.isolation:CellTables",
    "online.linear": "mlbench.algorithms.online.linear:LinearFunctions",
    "base.classifier": "mlbench.algorithms.wrappers.single_label:Classifier",
    "base.logistic": "mlbench.algorithms.wrappers.single_label:LogisticBatch",
    "base.one-class": "mlbench.algorithms.wrappers.single_label:OneClass",
    "base.on-copies": "mlbench.algorithms.wrappers.single_label:OnCopies",
    "base.linear-chain": "mlbench.algorithms.wrappers.chains:LinearChain",
    "base.knn": "mlbench.algorithms.wrappers.transformation:FewerNeighbours",
    # scikit-learn's public estimators go by their public names. These are parts of them.
    "sklearn-tree": "sklearn.tree._tree:Tree",
    "sklearn-kd-tree": "sklearn.neighbors._kd_tree:KDTree",
    "sklearn-euclidean": "sklearn.metrics._dist_metrics:EuclideanDistance64",
    "sklearn-adam": "sklearn.neural_network._stochastic_optimizers:AdamOptimizer",
    "sklearn-constant": "sklearn.multiclass:_ConstantPredictor",
    "boomer.classifier": "mlrl.boosting.learners:BoomerClassifier",
    "boomer.rules": "mlrl.common.cython.rule_model:RuleList",
    "boomer.outputs": "mlrl.common.cython.output_space_info:NoOutputSpaceInfo",
    "boomer.marginal": "mlrl.common.cython.probability_calibration:NoMarginalProbabilityCalibrationModel",
    "boomer.joint": "mlrl.common.cython.probability_calibration:NoJointProbabilityCalibrationModel",
}
# These only compute: a file could have any of them called with arguments of its choice.
FUNCTIONS = {
    "append-ones": "mlbench.algorithms.preprocess:append_ones",
    "unit-rows": "sklearn.preprocessing._data:normalize",
    "unit-rows-without-zeros": "mlbench.algorithms.preprocess:unit_rows_without_zeros",
    "squared-distances": "mlbench.algorithms._numerics.kernels:squared_distances",
    "auto.euclidean": "mlbench.algorithms.auto.ridges:_euclidean",
    "auto.manhattan": "mlbench.algorithms.auto.ridges:_manhattan",
    "auto.bounded": "mlbench.algorithms.views:Views.bounded",
    "auto.ranked": "mlbench.algorithms.views:Views.ranked",
    "auto.standard": "mlbench.algorithms.views:Views.standard",
}
NAMES = {place: name for name, place in (CLASSES | FUNCTIONS).items()}
_REGISTRIES = {"algorithm": ALGORITHMS, "step": STEPS}
_SKLEARN = re.compile(r"(sklearn(?:\.[a-z][a-z_]*)(?:\.text)?)\.([A-Z]\w*)")


class NotAllowed(Exception):
    """The argument is a name that stands in no table, and in none of the code that the caller has named."""


@dataclass(frozen=True)
class OwnCode:
    """The classes and functions of the modules that the user has named, each under `module:name`."""

    members: dict[str, Any] = field(default_factory=dict)
    sources: tuple[UserCode, ...] = ()

    @classmethod
    def named(cls, given: Iterable[str | UserCode | type]) -> Self:
        """From texts such as `mine.py:Ridge` or `mine.py`, which this runs, or from classes."""
        members: dict[str, Any] = {}
        sources = []
        for each in given:
            if isinstance(each, type):
                members |= _defined_in([each.__module__], inspect.isclass) | {place_of(each): each}
                continue
            if isinstance(each, str):
                each = UserCode.find(f"{each}:" if each.lower().endswith(".py") else each, Path())
            sources.append(each)
            if each.sources:
                with each.active():
                    members |= _defined_in(each.sources, callable)
            else:  # an installed library, whose functions may do anything
                each.load()
                package = each.module.partition(".")[0]
                modules = [name for name in sys.modules if name.partition(".")[0] == package]
                members |= _defined_in(modules, inspect.isclass)
        return cls(members, tuple(sources))

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this, the user's modules can be imported, as their code may do."""
        with ExitStack() as stack:
            for source in self.sources:
                stack.enter_context(source.active())
            yield

    def find(self, place: str) -> Any:
        """The class may have moved, as from a notebook to a file."""
        alike = (each for other, each in self.members.items() if other.endswith(place[place.index(":") :]))
        return self.members.get(place) or next(alike, None)


def place_of(definition: Any) -> str:
    return f"{definition.__module__}:{definition.__qualname__}"


def name_of_class(instance: Any, own: OwnCode) -> str | None:
    kind = type(instance)
    if kind.__module__.startswith(("mlbench.algorithms.", "mlbench.steps.")) and place_of(kind) not in NAMES:
        group = "algorithm" if isinstance(instance, MultiLabelClassifier) else "step"
        parameters = instance.get_params(deep=False) if isinstance(instance, BaseEstimator) else {}
        found = _REGISTRIES[group].entry_of_object(kind.__name__, parameters)
        return found and f"{group}:{found[0].name}"
    public = f"{kind.__module__.partition('._')[0]}.{kind.__name__}"
    return public if _sklearn_estimator(public) is kind else name_of_definition(kind, own)


def name_of_definition(definition: Any, own: OwnCode) -> str | None:
    place = place_of(definition)
    return NAMES.get(place) or (f"own:{place}" if own.members.get(place) is definition else None)


def find_class(name: str, own: OwnCode) -> type:
    group, _, rest = name.partition(":")
    if name in CLASSES:
        found = pkgutil.resolve_name(CLASSES[name])
    elif group in _REGISTRIES and rest in _REGISTRIES[group].index:
        entry = _REGISTRIES[group].entry(rest)
        require_extra(entry.extra, f"A model of {entry.name}")
        found = type(entry.create())
    else:
        found = own.find(rest) if group == "own" else _sklearn_estimator(name)
    if not isinstance(found, type):
        raise NotAllowed(name)
    return found


def find_function(name: str, own: OwnCode) -> Any:
    if name in FUNCTIONS:
        return pkgutil.resolve_name(FUNCTIONS[name])
    if name.startswith("own:") and (found := own.find(name.removeprefix("own:"))):
        return found
    raise NotAllowed(name)


def _sklearn_estimator(name: str) -> type | None:
    import sklearn

    if not (parts := _SKLEARN.fullmatch(name)) or parts[1].split(".")[1] not in sklearn.__all__:
        return None
    found = getattr(importlib.import_module(parts[1]), parts[2], None)
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


def _defined_in(modules: Iterable[str], wanted: Any) -> dict[str, Any]:
    """What these loaded modules define themselves, and do not merely import."""
    return {
        place_of(member): member
        for module in modules
        for member in list(getattr(sys.modules.get(module), "__dict__", {}).values())
        if (inspect.isclass(member) or inspect.isfunction(member))
        and wanted(member)
        and member.__module__ == module
    }
