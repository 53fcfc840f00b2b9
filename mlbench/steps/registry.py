"""The steps by name, and how a chain such as `mdfs[keep=20]+ml-knn+scut` is read."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from mlbench.algorithms.entry import Basis, Grid
from mlbench.errors import InputError, fold_name
from mlbench.spec.notation import Spec, outside_brackets, parse_spec


class Kind(StrEnum):
    SELECTION = "feature selection"
    RESAMPLING = "resampling"
    THRESHOLD = "threshold"


@dataclass(frozen=True)
class Step:
    """As an algorithm's entry. `path` names the class, as `module.Class` in this package."""

    name: str
    title: str
    kind: Kind
    summary: str
    path: str
    citation: str
    basis: Basis
    grid: Grid = field(default_factory=dict)
    revision: str = "1"

    @property
    def estimator(self) -> Any:
        module, _, name = self.path.partition(".")
        return getattr(importlib.import_module(f"{__package__}.{module}"), name)


_DECADES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)

STEPS = {
    step.name: step
    for step in (
        Step(
            "mdfs",
            "MDFS",
            Kind.SELECTION,
            "a sparse linear map to labels smoothed over neighbours",
            "mdfs.MDFS",
            "zhang2019manifold",
            Basis.CHECKED,
            {"beta": _DECADES, "gamma": _DECADES},
        ),
        Step(
            "grro",
            "GRRO",
            Kind.SELECTION,
            "relevance to the labels, less redundancy among features",
            "grro.GRRO",
            "zhang2020multilabel",
            Basis.CHECKED,
            {"alpha": _DECADES, "beta": _DECADES},
        ),
        Step(
            "grro-ls",
            "GRRO-LS",
            Kind.SELECTION,
            "GRRO, counting only each label's k best features",
            "grro.GRROLS",
            "zhang2020multilabel",
            Basis.CHECKED,
            {"alpha": _DECADES, "beta": _DECADES},
        ),
        Step(
            "chi2",
            "Chi2",
            Kind.SELECTION,
            "each feature's chi-squared statistic with the labels",
            "chi2.Chi2",
            "yang1997comparative",
            Basis.OWN,
        ),
        Step(
            "mutual-info",
            "MI",
            Kind.SELECTION,
            "each feature's mutual information with the labels",
            "mutual_info.MutualInfo",
            "yang1997comparative",
            Basis.OWN,
        ),
        Step(
            "ml-ros",
            "ML-ROS",
            Kind.RESAMPLING,
            "copies of rows that have a rare label",
            "ml_ros.MLROS",
            "charte2015addressing",
            Basis.MULAN,
            revision="2",
        ),
        Step(
            "mlsmote",
            "MLSMOTE",
            Kind.RESAMPLING,
            "new rows between those that share a rare label",
            "mlsmote.MLSMOTE",
            "charte2015mlsmote",
            Basis.MULAN,
            revision="2",
        ),
        Step(
            "rcut",
            "RCut",
            Kind.THRESHOLD,
            "each row's t best labels",
            "rcut.RCut",
            "yang2001study",
            Basis.MULAN,
            revision="2",
        ),
        Step(
            "pcut",
            "PCut",
            Kind.THRESHOLD,
            "one threshold, which gives the training cardinality",
            "pcut.PCut",
            "yang2001study",
            Basis.RECONSTRUCTED,
        ),
        Step(
            "scut",
            "SCut",
            Kind.THRESHOLD,
            "a tuned threshold for each label",
            "scut.SCut",
            "yang2001study",
            Basis.MULAN,
            revision="2",
        ),
    )
}


class ChainSpec(NamedTuple):
    """An algorithm as typed, and its steps in order, each with its parameters."""

    algorithm: Spec
    steps: list[tuple[Step, dict[str, Any]]]


def find_step(text: str) -> Step | None:
    name = fold_name(text.partition("[")[0])
    return next((step for step in STEPS.values() if fold_name(step.name) == name), None)


def parse_chain(text: str, is_file: Callable[[str], bool]) -> ChainSpec:
    """Take off the label, then peel steps from either end. A file with a + in its name stays whole.

    >>> text = "A+B=mdfs[gamma=1e+3]+llsf[preprocess=unit+bias]+scut"
    >>> algorithm, steps = parse_chain(text, is_file=lambda _: False)
    >>> algorithm.label, algorithm.name, [(step.name, parameters) for step, parameters in steps]
    ('A+B', 'llsf', [('mdfs', {'gamma': 1000.0}), ('scut', {})])
    """
    *label, body = outside_brackets(text, "=")
    parts = outside_brackets(body, "+")
    before: list[str] = []
    after: list[str] = []
    while len(parts) > 1 and find_step(parts[-1]):
        after.insert(0, parts.pop())
    while len(parts) > 1 and find_step(parts[0]):
        if is_file("+".join(parts).partition("[")[0].rpartition(":")[0].strip()):
            break
        before.append(parts.pop(0))
    core = "+".join(parts)
    if step := find_step(core):
        example = f"ml-knn+{step.name}" if step.kind == Kind.THRESHOLD else f"{step.name}+ml-knn"
        raise InputError(f"{step.name} is a step, and needs an algorithm beside it, as in {example}.")
    if len(parts) > 1 and ":" not in core.partition("[")[0]:
        stray = next((part for part in parts[:-1] if not find_step(part)), "").strip()
        raise InputError(
            f"In {text!r}, neither {stray} nor {parts[-1].strip()} is a step, and only one can be run. "
            f"The steps are {', '.join(STEPS)}."
        )
    steps = [(find_step(part), parse_spec(part).parameters) for part in (*before, *after)]
    found = ChainSpec(parse_spec("=".join([*label, core])), [(step, given) for step, given in steps if step])
    _check_order([step for step, _ in found.steps], len(before), text)
    return found


def _check_order(steps: list[Step], n_before: int, text: str) -> None:
    for place, step in enumerate(steps):
        if (step.kind == Kind.THRESHOLD) != (place >= n_before):
            side = "after" if step.kind == Kind.THRESHOLD else "before"
            raise InputError(f"In {text!r}, {step.name} ({step.kind}) must come {side} the algorithm.")
        if step in steps[:place]:
            raise InputError(f"In {text!r}, {step.name} is given twice.")
    if len(steps) - n_before > 1:
        raise InputError(f"In {text!r}, only one threshold can follow the algorithm.")
