"""A cut-down copy of an experiment, which exercises every table and figure in about a minute."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.data import Dataset, load
from mlbench.digests import seed_from
from mlbench.experiment.experiment import Comparison, Experiment
from mlbench.experiment.method import Method
from mlbench.experiment.source import DataSource
from mlbench.spec.protocol import Protocol

WARNING = (
    "This is a quick trial of the machinery, NOT a reproduction: a sample of yeast and generated data "
    "stand in for the paper's data sets, with two splits, small models and tiny grids. "
    "Its verdicts say nothing about the paper."
)

Part = TypeVar("Part", bound=Comparison)


def generated(name: str, rows: int, features: int, labels: int) -> Dataset:
    """Uniform features, and labels that are noisy linear functions of them."""
    random = np.random.default_rng(seed_from(name))
    X = random.random((rows, features))
    signal = (X - 0.5) @ random.normal(size=(features, labels)) / np.sqrt(features) + random.normal(
        0, 0.1, (rows, labels)
    )
    Y = signal > np.quantile(signal, 1 - min(0.4, 4 / labels), axis=0)
    return Dataset(name, X, Y.astype(np.uint8), given_split=_first_two_thirds(rows), scaling="none")


def stand_ins(names: Iterable[str]) -> dict[str, DataSource]:
    return {name: DataSource(_stand_in(name, number)) for number, name in enumerate(names, 1)}


def cut_down(experiment: Experiment, stand_ins: Mapping[str, DataSource]) -> Experiment:
    new_names = {name: data.name for name, data in stand_ins.items()}

    def smaller(part: Part) -> Part:
        cv = {"given": "given"}.get(part.protocol.cv, "2xgiven" if part.protocol.is_given else "2")
        return replace(
            part,
            datasets=tuple(stand_ins[data.name] for data in part.datasets),
            methods=tuple(map(_cheaper, part.methods)),
            protocol=Protocol.parse(cv, part.protocol.stratify, part.protocol.seed).under(
                part.protocol.condition
            ),
            style=replace(part.style, numbers=_renamed(part.style.numbers, new_names)),
        )

    paper = experiment.paper
    if paper:
        claims = tuple(
            replace(claim, arguments=_renamed(claim.arguments, new_names)) for claim in paper.claims
        )
        paper = replace(paper, claims=claims, differences={}, stand_ins=new_names)
    sweeps = [
        replace(smaller(sweep), axes={name: axis[:2] for name, axis in sweep.axes.items()})
        for sweep in experiment.sweeps
    ]
    return Experiment(experiment.title, tuple(map(smaller, experiment.comparisons)), tuple(sweeps), paper)


def _stand_in(name: str, number: int) -> Dataset:
    if name != "yeast":
        return generated(f"generated-{number}", 90, 10, 4)
    yeast = load("yeast")
    X, Y = yeast.X[::8], yeast.Y[::8]
    return Dataset("yeast-sample", X, Y, given_split=_first_two_thirds(len(Y)), scaling=yeast.scaling)


def _first_two_thirds(n_rows: int) -> tuple[Any, Any]:
    return np.arange(2 * n_rows // 3), np.arange(2 * n_rows // 3, n_rows)


def _cheaper(method: Method) -> Method:
    quick = {} if method.algorithm.is_users else ALGORITHMS.entry(method.algorithm.name).test_settings
    method = replace(method, parameters={**quick, **method.parameters}, on={})
    first_axis = {name: axis[len(axis) // 2 :][:2] for name, axis in list(method.grid.items())[:1]}
    return replace(method, own_grid=first_axis)


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(part, names) for key, part in value.items()}
    if isinstance(value, list):
        return [_renamed(part, names) for part in value]
    return names.get(value, value) if isinstance(value, str) else value
