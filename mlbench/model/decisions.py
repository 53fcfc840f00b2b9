"""How a model that is put to work turns its scores into labels."""

from dataclasses import replace

from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.measures import find_measure
from mlbench.steps.registry import STEPS, Kind

# For a self-tuning algorithm, the value of `decide` that serves a measure.
_DECIDE_FOR = {"hamming_loss": "half", "subset_accuracy": "half"} | dict.fromkeys(
    ("micro_f1", "f1", "example_f1", "accuracy"), "f1"
)


def deciding(method: Method, has_rivals: bool = False) -> Method:
    """Where there is nothing to search, a measure of decisions that `--select` names sets the threshold.

    Without such a measure, a self-tuning algorithm gives each label its own, so that rare labels are found.
    A measure that can set no threshold is refused, unless it serves to choose among rivals.
    """
    has_threshold = "decide" in method.parameters or any(
        step.family == Kind.THRESHOLD for step in method.steps
    )
    if method.parameter_grid or has_threshold:
        return method
    is_self_tuning = not method.algorithm.is_users and "decide" in method.algorithm.defaults
    rule = _DECIDE_FOR.get(method.select) if find_measure(method.select).reads_decisions else "per-label"
    if is_self_tuning and rule:
        return replace(method, parameters={**method.parameters, "decide": rule})
    if rule == "per-label":
        return method
    if method.select in ("macro_f1", "hamming_loss"):
        parameters = {**method.parameters, "scut.measure": method.select}
        return replace(method, steps=(*method.steps, STEPS.index["scut"]), parameters=parameters)
    if has_rivals:
        return method
    raise InputError(
        f"{method.label} has no search, and no threshold that can be tuned for {method.select}. "
        "Select macro_f1 or hamming_loss, or add a threshold such as +pcut."
    )
