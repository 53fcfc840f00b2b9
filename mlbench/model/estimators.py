"""Making the estimators that a method describes."""

import inspect
import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from mlbench.algorithms import adapter
from mlbench.algorithms.base import MultiLabelClassifier
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.experiment.own import OwnClass
from mlbench.experiment.parameters import of_part
from mlbench.measures import find_measure
from mlbench.spec.definition import Grid
from mlbench.steps.registry import STEPS, Kind
from mlbench.user_code import own_traceback

MAX_GRID_POINTS = 1_000_000


def create(method: Method, parameters: Mapping[str, Any] | None = None, seed: int | None = None) -> Any:
    """A new estimator, without the steps. The seed goes to each `random_state` that nobody has set."""
    values = of_part("", {**method.parameters, **(parameters or {})})
    make: Any
    if isinstance(method.algorithm, OwnClass):
        make = method.algorithm.code
    else:
        entry = ALGORITHMS.entry(method.algorithm.name)
        make, values = entry.estimator, {**entry.settings, **values}
    if (base := method.base(values.get("base"))) and base.code:
        values["base"] = base.code()
    nested = {name: values.pop(name) for name in list(values) if "__" in name}
    estimator = make(**values)
    if nested:
        estimator.set_params(**nested)
    return _seeded(estimator, seed)


def create_steps(method: Method, parameters: Mapping[str, Any], seed: int | None = None) -> dict[str, Any]:
    values = {**method.parameters, **parameters}
    return {
        step.name: _seeded(STEPS.entry(step.name).create(**of_part(step.name, values)), seed)
        for step in method.steps
    }


def parameters_of(estimator: Any, steps: Mapping[str, Any], deep: bool = False) -> dict[str, Any]:
    """Every parameter, those left at their defaults too. A plain class has those of its constructor."""
    if hasattr(estimator, "get_params"):
        own = estimator.get_params(deep=deep)
    else:
        arguments = inspect.signature(type(estimator)).parameters
        own = {name: getattr(estimator, name, each.default) for name, each in arguments.items()}
        own = {name: value for name, value in own.items() if value is not inspect.Parameter.empty}
    return own | {
        f"{step}.{name}": value for step in steps for name, value in steps[step].get_params().items()
    }


def defaults(method: Method) -> dict[str, Any]:
    """The parameters of an estimator and steps that no search has touched."""
    try:
        estimator = create(method)
    except TypeError:  # a searched parameter has no default
        estimator = object()
    return parameters_of(estimator, create_steps(method, {}), deep=True)


def with_users_modules(method: Method, point: Mapping[str, Any]) -> ExitStack:
    """Within this, the user's modules can be imported, as a `fit` may do, and what they read is noted."""
    stack = ExitStack()
    for own in method.own_classes(point):
        if own.code:
            stack.enter_context(own.code.active())
    return stack


def check(method: Method, axes: Grid | None = None) -> None:
    """Refuse bad parameters, grid values and further `axes` before any training starts."""
    if method.search == "grid" and (n_points := math.prod(map(len, method.grid.values()))) > MAX_GRID_POINTS:
        raise InputError(
            f"{method.label}: the grid has {n_points:,} points; the limit is {MAX_GRID_POINTS:,}."
        )
    declared = method.grid if method.algorithm.is_users else {}
    varied = {**declared, **(method.own_grid or {}), **(axes or {})}
    first = {name: values[0] for name, values in varied.items() if name not in method.parameters}
    if method.tuned_as:
        first |= method.borrowed({name: values[0] for name, values in method.tuned_as.grid.items()})
    points = [{name: value} for name, values in varied.items() for value in values]
    for point in ({}, *method.on.values(), *points):
        _check_point(method, {**first, **point})
    _check_gives_scores(method, ({**first, **point} for point in ({}, *method.on.values(), *points)))


def needs_zeros(method: Method, point: Mapping[str, Any], cause: str = "Some labels are unknown") -> bool:
    """Whether it must be given 0 for an unknown label. That is refused, unless the user has asked for it."""
    unable = [step.name for step in method.steps if step.family != Kind.THRESHOLD]
    if not getattr(create(method, {**_first_point(method), **point}), "takes_unknown", False):
        unable = [method.algorithm.title if method.algorithm.is_users else method.algorithm.name]
    if unable and not method.unknown_as_zero:
        own = ", or set takes_unknown = True if it handles NaN in Y" if method.algorithm.is_users else ""
        raise InputError(
            f"{cause}, and {unable[0]} cannot learn from the known ones alone, as auto and br can. "
            f"Give --unknown-as-zero to train it as if they were 0{own}."
        )
    return bool(unable)


def _first_point(method: Method) -> dict[str, Any]:
    """Values for the searched parameters, which a user's class may have no defaults for."""
    grid = {**method.grid, **(method.borrowed(method.tuned_as.grid) if method.tuned_as else {})}
    return {name: values[0] for name, values in grid.items()}


def _check_gives_scores(method: Method, points: Iterable[Mapping[str, Any]]) -> None:
    """Without scores, every point would tie, and the search would choose nothing."""
    is_searched = method.parameter_grid and method.algorithm.is_users
    if not is_searched or find_measure(method.select).reads_decisions:
        return
    estimators = (create(method, point) for point in points)
    if not any(hasattr(each, name) for each in estimators for name in adapter.SCORING_METHODS):
        raise InputError(no_scores_to_select(method))


def no_scores_to_select(method: Method) -> str:
    return (
        f"{method.label} gives no scores, so it cannot be tuned for {method.select}. Give the class a "
        "decision_function or a predict_proba, or select a measure of decisions, as with --select micro_f1."
    )


def _check_point(method: Method, point: Mapping[str, Any]) -> None:
    try:
        estimator = create(method, point)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{method.label} cannot be created:\n{own_traceback(error)}") from error
    if isinstance(estimator, MultiLabelClassifier):
        estimator.check_parameters()
    elif not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(f"{method.label} needs the methods fit(X, Y) and predict(X).")
    for step in create_steps(method, point).values():
        step.check_parameters()


def _seeded(estimator: Any, seed: int | None) -> Any:
    if seed is None:
        return estimator
    if hasattr(estimator, "get_params"):
        values = estimator.get_params()
        unset = [
            name for name in values if name.rpartition("__")[2] == "random_state" and values[name] is None
        ]
        estimator.set_params(**dict.fromkeys(unset, seed))
    elif getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed
    return estimator
