"""Whether a row that comes from a file could have been computed."""

import math
from functools import cache

from mlbench.errors import InputError
from mlbench.measures import COLUMNS, MEASURES
from mlbench.spec.protocol import SCALINGS, Condition, Protocol
from mlbench.store.row import Row

# Test rows that have no label leave all of these undefined. Rows that have no label or every label leave only
# the second line undefined. So the first line is never blank without the second.
_UNDEFINED_TOGETHER = (
    ("one_error", "coverage", "average_precision", "average_precision_mulan"),
    ("ranking_loss", "one_error_zhang", "ranking_loss_zhang", "average_precision_zhang"),
)
_ROUNDING = 1e-9
_protocol = cache(Protocol.parse)


def check_row(row: Row) -> Row:
    protocol = _protocol(row.task.cv, row.task.stratify)
    if protocol.cv != row.task.cv or Condition.parse(row.task.condition).in_effect != row.task.condition:
        raise InputError(
            f"cv {row.task.cv!r} or condition {row.task.condition!r} is not as mlbench writes it."
        )
    values = row.flat()
    for name, most in (("repeat", protocol.repeats), ("fold", protocol.folds)):
        if not 1 <= values[name] <= most:
            raise InputError(f"cv {row.task.cv} has no {name} {values[name]}.")
    if row.task.scaling not in SCALINGS:
        raise InputError(f"scaling must be one of {', '.join(SCALINGS)}, not {row.task.scaling!r}.")
    for name in ("dataset", "algorithm", "method", "data", "split"):
        if not values[name]:
            raise InputError(f"{name} is blank.")
    for name in ("fit_seconds", "predict_seconds", "cpu_seconds", "search_seconds", "search_cpu_seconds"):
        if not values[name] >= 0:
            raise InputError(f"{name} must be a number from 0.")
    for name, least in (("rows", 1), ("features", 1), ("labels", 1), ("cardinality", 0)):
        if not isinstance(size := row.result.data_summary.get(name), int | float) or not size >= least:
            raise InputError(f"data_summary lacks its {name}.")
    if not all(isinstance(path, str) for path in row.request.data_files):
        raise InputError("data_files must list paths.")
    if not row.result.error:
        _check_measures(row)
    return row


def _check_measures(row: Row) -> None:
    if not all(isinstance(value, float) for value in row.result.measures.values()):
        raise InputError("other_measures must hold decimal numbers.")
    blank = {column for column in COLUMNS if math.isnan(row.result.measures[column])}
    if blank == set(COLUMNS) and row.result.data_summary.get("unknown"):  # no test row has a known label
        return
    explained = {"macro_auc"}
    for together in reversed(_UNDEFINED_TOGETHER):
        if not blank.issuperset(together):
            break
        explained.update(together)
    of_scores = {column for column, (name, _) in COLUMNS.items() if not MEASURES[name].reads_decisions}
    if blank >= of_scores:  # a class without a scoring method
        explained |= of_scores
    for column, (name, convention) in COLUMNS.items():
        value = row.result.measures[column]
        least, most = (
            (-(convention == "zhang"), row.result.data_summary["labels"] - 1)
            if name == "coverage"
            else (0, 1)
        )
        if column in blank and column not in explained:
            raise InputError(
                f"{name} is blank, though the task did not fail and its other measures define it."
            )
        if value < least - _ROUNDING or value > most + _ROUNDING:
            raise InputError(f"{name} is {value:g}, but must lie from {least} to {most}.")
