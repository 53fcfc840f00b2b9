"""The methods of an experiment, each with its search or the search that it borrows.

A method of the file and one that a call adds are tuned alike, from a table with the keys of
`[algorithms.LABEL]`.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.method import Method
from mlbench.experiment.own import Loader
from mlbench.experiment.settings import SEARCH_KEYS, Options, place_of

logger = logging.getLogger(__name__)

_OF_A_SEARCH = {*SEARCH_KEYS, "grid"}


class Asked(NamedTuple):
    """A method as its text gives it, the table that says how it is tuned, and where that was written."""

    method: Method
    table: Mapping[str, Any]
    place: str = ""


def written_methods(file: Mapping[str, Any], loader: Loader, override: Mapping[str, Any]) -> list[Asked]:
    entries = file.get("algorithms", {})
    if not isinstance(entries, dict):
        parsed = (Method.parse(text, loader) for text in entries)
        distinct = {
            (each.label, each.algorithm.name, each.revision({}), each.chain_name, each.setup): each
            for each in parsed
        }
        refuse_twins([label for label, *_ in distinct], "algorithms", "write Label=name")
        return [Asked(method, override) for method in distinct.values()]
    asked = []
    for label, table in entries.items():
        with place_of(place := f"algorithms: {label}"):
            if "tuned_as" in table and table.keys() & _OF_A_SEARCH:
                raise InputError("tuned_as takes the place of a search, so give no search, select or grid.")
            asked.append(
                Asked(Method.parse(table.get("use", label), loader, label), {**table, **override}, place)
            )
    return asked


def added_methods(options: Options, given: Mapping[str, Any]) -> list[Asked]:
    methods = [each if isinstance(each, Method) else Method.parse(each) for each in options.algorithms]
    for name in (name for name in options.grid if not any(method.names.has(name) for method in methods)):
        raise InputError(f"The grid names {name}, which is a parameter of no algorithm given beside it.")
    labels = [method.label for method in methods]
    tuners = {match_name(label, labels, "ablation"): tuner for label, tuner in options.tuned_as.items()}
    asked = []
    for method in methods:
        table = dict(given)
        if method.label in tuners:
            table["tuned_as"] = tuners[method.label]
        elif grid := {name: values for name, values in options.grid.items() if method.names.has(name)}:
            table |= {"grid": grid, "asks_for_search": True}
        asked.append(Asked(method, table))
    return asked


def tuned(asked: Sequence[Asked], file: Mapping[str, Any]) -> list[Method]:
    methods = []
    for method, table, place in asked:
        with place_of(place):
            methods.append(_with_search(method, table, file))
    by_label = {method.label: method for method in methods}
    for number, (_, table, place) in enumerate(asked):
        if "tuned_as" in table:
            with place_of(place):
                tuner = by_label[match_name(table["tuned_as"], by_label, "algorithm after tuned_as")]
                methods[number] = _as_ablation(methods[number], tuner, table)
    return methods


def refuse_twins(names: list[str], kind: str, remedy: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two {kind} are called {name}; drop one, or {remedy} to tell them apart.")


def _with_search(method: Method, table: Mapping[str, Any], file: Mapping[str, Any]) -> Method:
    settings, grid = {**file, **table}, table.get("grid")
    search = settings.get("search", "light" if "trials" in settings else "grid" if grid else "none")
    if "tuned_as" in table:
        search = "none"
    elif "asks_for_search" in table and search == "none" and "search" not in table:
        search = "grid"  # a grid in the call wins over the file's search = "none"
    elif "trials" in table and search not in ("light", "none"):
        raise InputError(f"Only the light search has a number of trials, and the search is {search}.")
    elif table.get("search") in ("fast", "grid") and not (grid or method.usual_grid):
        logger.warning(f"{method.label} has no grid, so it is not searched. Give it your own.")
    return replace(
        method,
        search=search,
        select=settings.get("select", method.select),
        trials=settings.get("trials", method.trials),
        rescale=settings.get("rescale", method.rescale),
        all_trials_up_to=_size_limit(method, settings.get("all_trials_up_to", {})),
        own_grid=method.names.axes(grid) if grid else method.own_grid,
        on={name: method.names.named(fixed) for name, fixed in table.get("on", {}).items()},
        unseen="last" if method.algorithm.is_users else settings.get("unseen", "last"),
        unknown_as_zero=settings.get("unknown_as_zero", method.unknown_as_zero),
    )


def _size_limit(method: Method, limits: Mapping[str, int]) -> int | None:
    """By the method's label, or else by its text, such as br[base=forest]."""
    if method.algorithm.is_users:  # a user's class MLP is not the built-in mlp
        return limits.get(method.label)
    folded = {fold_name(name): size for name, size in limits.items()}
    return folded.get(fold_name(method.label)) or folded.get(fold_name(method.default_label()))


def _as_ablation(method: Method, tuner: Method, table: Mapping[str, Any]) -> Method:
    if not tuner.grid:
        if table.get("search") == "none":  # the call has switched all searches off
            return method
        raise InputError(f"{method.label} is to be tuned as {tuner.label}, which has no search of its own.")
    if not method.borrowed(tuner.grid):
        logger.warning(
            f"{method.label} has none of the parameters that {tuner.label} searches, or fixes them all."
        )
    return replace(method, tuned_as=tuner)
