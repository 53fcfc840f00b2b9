"""The steps by name, and how a chain such as `mdfs[keep=20]+ml-knn+scut` is read."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

from mlbench.algorithms.registry import Listing, Registry
from mlbench.errors import InputError, fold_name
from mlbench.spec.notation import Spec, outside_brackets, parse_spec


class Kind(StrEnum):
    SELECTION = "feature selection"
    RESAMPLING = "resampling"
    THRESHOLD = "threshold"


STEPS = Registry("mlbench.steps", "STEPS")


class ChainSpec(NamedTuple):
    """An algorithm as typed, and its steps in order, each with its parameters."""

    algorithm: Spec
    steps: list[tuple[Listing, dict[str, Any]]]


def find_step(text: str) -> Listing | None:
    name = fold_name(text.partition("[")[0])
    return next((step for step in STEPS.index.values() if fold_name(step.name) == name), None)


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
        example = f"ml-knn+{step.name}" if step.family == Kind.THRESHOLD else f"{step.name}+ml-knn"
        raise InputError(f"{step.name} is a step, and needs an algorithm beside it, as in {example}.")
    if len(parts) > 1 and ":" not in core.partition("[")[0]:
        stray = next((part for part in parts[:-1] if not find_step(part)), "").strip()
        raise InputError(
            f"In {text!r}, neither {stray} nor {parts[-1].strip()} is a step, and only one can be run. "
            f"The steps are {', '.join(STEPS.index)}."
        )
    steps = [(find_step(part), parse_spec(part).parameters) for part in (*before, *after)]
    found = ChainSpec(parse_spec("=".join([*label, core])), [(step, given) for step, given in steps if step])
    _check_order([step for step, _ in found.steps], len(before), text)
    return found


def _check_order(steps: list[Listing], n_before: int, text: str) -> None:
    for place, step in enumerate(steps):
        if (step.family == Kind.THRESHOLD) != (place >= n_before):
            side = "after" if step.family == Kind.THRESHOLD else "before"
            raise InputError(f"In {text!r}, {step.name} ({step.family}) must come {side} the algorithm.")
        if step in steps[:place]:
            raise InputError(f"In {text!r}, {step.name} is given twice.")
    if len(steps) - n_before > 1:
        raise InputError(f"In {text!r}, only one threshold can follow the algorithm.")
