"""Every measure by name: the 14 that each task stores, the further built-in ones, and the user's own."""

import math
import re
from dataclasses import replace
from functools import partial
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.arrays import Array
from mlbench.digests import digest
from mlbench.errors import InputError, match_name
from mlbench.measures import further
from mlbench.measures.cells import Cells
from mlbench.measures.counting import mean, mean_of_defined
from mlbench.measures.labels import label_auc
from mlbench.measures.measure import Measure
from mlbench.unknown import has_unknown, own_labels
from mlbench.user_code import UserCode, own_traceback
from mlbench.user_code.objects import pickled_footprint

CONVENTIONS = ("strict", "zhang", "mulan")
# With nothing true and nothing predicted, these are 1 in Mulan, and 0 in the other conventions.
MULANS_OWN = ("macro_f1", "micro_f1")


def _of_sets(name: str, title: str, higher_is_better: bool = True) -> Measure:
    def compute(cells: Cells, convention: str) -> float:
        return cells.sets[column_of(name, convention)]

    return Measure(name, title, higher_is_better, compute)


def _of_ranking(name: str, title: str, higher_is_better: bool) -> Measure:
    def compute(cells: Cells, convention: str) -> float:
        return mean(getattr(cells.ranking, name)(convention))

    return Measure(name, title, higher_is_better, compute, has_conventions=True, reads_decisions=False)


def _macro_auc(cells: Cells, convention: str) -> float:
    return mean_of_defined(label_auc(cells.truth, cells.scores, cells.known))


MEASURES = {
    measure.name: measure
    for measure in (
        _of_sets("hamming_loss", "Hamming loss", False),
        _of_ranking("one_error", "One-error", False),
        _of_ranking("coverage", "Coverage", False),
        _of_ranking("ranking_loss", "Ranking loss", False),
        _of_ranking("average_precision", "Average precision", True),
        _of_sets("precision", "Precision"),
        _of_sets("recall", "Recall"),
        _of_sets("f1", "F1"),
        _of_sets("macro_f1", "Macro F1"),
        _of_sets("micro_f1", "Micro F1"),
        _of_sets("example_f1", "Example F1"),
        _of_sets("accuracy", "Accuracy"),
        _of_sets("subset_accuracy", "Subset accuracy"),
        Measure("macro_auc", "Macro AUC", True, _macro_auc, reads_decisions=False),
    )
}
FURTHER_MEASURES: dict[str, Measure] = {
    measure.name: measure
    for module in further.MODULES
    for measure in import_module(f"{further.__name__}.{module}").MEASURES
}


class OwnMeasure(str):
    """The name of a user's measure. It carries its function, so that it can go wherever a name goes."""

    measure: Measure
    revision: str
    function: Any = None  # absent where a report knows the measure from a request alone
    unloaded_revision: str = ""

    @property
    def reference(self) -> str:
        """The text that names it; empty for a function from Python."""
        return str(self) if self.unloaded_revision else ""

    def as_recorded(self) -> dict[str, Any]:
        revisions = {"revision": self.revision, "unloaded_revision": self.unloaded_revision}
        return {"title": self.measure.title, "higher_is_better": self.measure.higher_is_better, **revisions}

    @classmethod
    def of(cls, function: Any, place: str, revision: str) -> "OwnMeasure":
        loaded = function.load() if isinstance(function, UserCode) else function
        short_name = function.name if isinstance(function, UserCode) else _name_of(function)
        own = cls(f"{place}:{short_name}")
        higher_is_better = getattr(loaded, "higher_is_better", None)
        if not isinstance(higher_is_better, bool | np.bool_):
            raise InputError(
                f"The measure {own} must say which way is better. After its definition, write "
                f"{short_name}.higher_is_better = True (or False)."
            )
        words = short_name.replace("_", " ").strip()
        title = str(getattr(loaded, "title", words[:1].upper() + words[1:]))
        own.function, own.revision = function, revision
        own.measure = Measure(str(own), title, bool(higher_is_better))
        return own

    def check_takes_unknown(self) -> None:
        """A function that was not written for NaN would count those cells as false, and say nothing."""
        loaded = self.function.load() if isinstance(self.function, UserCode) else self.function
        if not getattr(loaded, "takes_unknown", False):
            raise InputError(
                f"Some labels are unknown, so the measure {self} would get NaN in the truth. If it leaves "
                f"those cells out, write {self.rpartition(':')[2]}.takes_unknown = True after its definition."
            )

    def value(self, truth: Array, scores: Array | None, predicted: Array) -> float:
        if has_unknown(truth):
            self.check_takes_unknown()
        scores = None if scores is None else scores.copy()
        try:
            value = self.function(own_labels(truth), scores, predicted.astype(np.int64))
        except (Exception, SystemExit) as error:
            raise InputError(f"The measure {self} failed:\n{own_traceback(error)}") from error
        if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            shown = "NaN" if isinstance(value, float) and math.isnan(value) else f"{value!r:.80}"
            raise InputError(f"The measure {self} returned {shown}; it must return one finite number.")
        return float(value)


def measure_name(typed: Any, folder: Path = Path()) -> str:
    """The proper name of a measure that was typed, or given as a function. This runs a user's file.

    >>> measure_name("NDCG @ 3"), measure_name("Macro-F1")
    ('ndcg@3', 'macro_f1')
    """
    if isinstance(typed, OwnMeasure):
        return typed
    if callable(typed):
        revision, footprint = pickled_footprint(typed)
        return OwnMeasure.of(typed, "python", f"object {digest(revision, footprint.imports)}")
    if ":" in typed:
        code = UserCode.find(typed, folder)
        revision = f"code {digest(code.revision, code.footprint.imports)}"
        return OwnMeasure.of(code, Path(typed.rpartition(":")[0]).name, revision)
    if typed.lower().endswith(".py"):
        raise InputError(f"Name the function too: {typed}:my_measure.")
    return find_measure(typed).name


def find_measure(name: str) -> Measure:
    """The measure of a name. One of the user's that only a stored row names is known by its title alone."""
    if isinstance(name, OwnMeasure):
        return name.measure
    if name in MEASURES:
        return MEASURES[name]
    if ":" in name:
        return Measure(name, name.rpartition(":")[2].replace("_", " "), True)
    family, at, k = (part.strip() for part in name.partition("@"))
    known = MEASURES | FURTHER_MEASURES
    family = family.replace("lized", "lised")
    found = known[match_name(f"{family}@K" if at else family, known, "measure")]
    if not at:
        return found
    if not re.fullmatch(r"[1-9]\d{0,8}", k):
        raise InputError(f"In {name!r}, K must be a whole number from 1, as in {found.name[:-1]}3.")
    compute = partial(found.compute, k=int(k)) if found.compute else None
    return replace(found, name=found.name[:-1] + k, title=found.title[:-1] + k, compute=compute)


def in_words(measure: str) -> str:
    """A measure's title as it stands inside a sentence."""
    title = find_measure(measure).title
    return title if title.startswith("Hamming") or not title[1:2].islower() else title[0].lower() + title[1:]


def file_name(measure: str) -> str:
    """A measure as it stands in the names of a report's files."""
    return measure.rpartition(":")[2].replace("@", "-at-")


def column_of(measure: str, convention: str) -> str:
    """The name under which a row holds a measure. That of a user's measure changes with its code.

    >>> column_of("coverage", "zhang"), column_of("coverage", "strict"), column_of("f1", "zhang")
    ('coverage_zhang', 'coverage', 'f1')
    """
    if isinstance(measure, OwnMeasure):
        return f"{measure} {measure.revision}"
    plain = convention == "strict" or not follows_convention(measure, convention)
    return measure if plain else f"{measure}_{convention}"


def follows_convention(measure: str, convention: str) -> bool:
    """Whether this convention has a say in the measure's value."""
    return find_measure(measure).has_conventions or (convention == "mulan" and measure in MULANS_OWN)


def is_always_stored(measure: str, convention: str) -> bool:
    """Whether every row holds it. Any other measure comes from a row's predictions when it is asked for."""
    return column_of(measure, convention) in COLUMNS


COLUMNS = {
    column_of(name, convention): (name, convention)
    for convention in CONVENTIONS
    for name, measure in MEASURES.items()
    if convention == "strict" or measure.has_conventions
}


def _name_of(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__).strip("<>")
