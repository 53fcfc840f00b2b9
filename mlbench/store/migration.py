"""Rows of earlier formats as today's. Stores, exports and splits folders all read theirs through `upgraded`.

Format 1 had no record of files or predictions. Format 2 had no requests, and knew `s=1` and `s=1.0` by
several keys. Whatever must be guessed about such rows is guessed here, once.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, TypeAlias

from mlbench.algorithms.registry import ALGORITHMS, Listing
from mlbench.data import catalogue
from mlbench.digests import digest
from mlbench.spec.identity import Identity
from mlbench.store.row import FORMAT_VERSION

Values: TypeAlias = dict[str, Any]

_MOST_FIXED = 5  # a setup is searched for among the choices of up to so many parameters
_REVISION_2_IN_FORMAT_2 = ("lift", "llsf", "llsf-dl", "ml-gal", "ml-loc")
_IGNORED_GROUPS = ("auto", "kernel-ridge", "ridge", "mbr", "lift", "ml-loc", "ml-knn", "iblr-ml", "mlnb")
_RESPELT: dict[tuple[str, str], str] = {}  # by algorithm and stored setup, which many rows share


def upgraded(stored: Mapping[str, Any], version: int) -> Values:
    """The flat values of a row of this format, as today's format has them."""
    values = dict(stored)
    if version == FORMAT_VERSION:
        return values
    _add_what_was_not_recorded(values)
    key = _identity(values).key if values.get("predictions") else ""
    if not values.get("error"):
        values["flaw"] = _flaw(values)
    _name_built_in_object(values)
    _spell_whole_numbers(values)
    _give_br_one_revision(values)
    # The modules that the user's code imports have become a part of the key.
    values["imports"] = values.pop("imported")
    task = _identity(values)
    if key and key != task.key:
        values["predictions_key"] = key
    # The same values may have been given as several splits, which then mostly differ in size.
    sizes = [values["n_train"], values["n_test"]] if task.protocol.is_given else []
    return values | {"cell": task.key_of_cell(*sizes)}


def _identity(values: Values) -> Identity:
    return Identity(**{each.name: values[each.name] for each in fields(Identity) if each.name in values})


def _add_what_was_not_recorded(values: Values) -> None:
    values["imported"] = values.pop("imports", {})
    parameters, method = values.setdefault("parameters", {}), values["method"]
    if not values.get("data_files") and values["dataset"] in catalogue.entries():
        values["catalogued"] = catalogue.find(values["dataset"]).fingerprint == values["data"]
    if method in ALGORITHMS.index:
        listed = (each.partition(" ") for each in values.get("versions", "").split(", ")[2:])
        values["libraries"] = {name: version for name, _, version in listed} | values.get("libraries", {})
    elif ":" in method:
        own = {
            "name": method,
            "title": method.rpartition(":")[2],
            "revision": " ".join(values["revision"].split()[:2]),
            "defaults": {name: value for name, value in parameters.items() if "." not in name},
            "takes_any": True,
            "grid": {name: axis for name, axis in values.get("grid", {}).items() if "." not in name},
        }
        values["definitions"] = {method: own}


def _flaw(values: Values) -> str:
    method, parameters = values["method"], values["parameters"]
    if values.get("groups") and method in _IGNORED_GROUPS:
        return "its own folds parted the groups"
    # Rows that format 1 wrote may since have been stored as format 2, where they still name no library.
    is_users = ":" in method and not method.startswith(("external:", "mlbench."))
    if values.get("code_files") or values.get("predictions") or (is_users and values.get("libraries")):
        return ""
    if "OneVsRestClassifier" in method + repr(parameters):
        return "an earlier mlbench ranked labels that training lacked above real ones"
    if is_users and "preprocess" in parameters:
        return "an earlier mlbench passed over the fit and predict of a subclass"
    if not is_users and set(":(") & set(str(parameters.get("base"))):
        return "an earlier mlbench let a base classifier change the features"
    return ""


def _name_built_in_object(values: Values) -> None:
    """`MLkNN(k=5)` was known by its module and pickle, and is now `ml-knn[k=5]`."""
    module, _, class_name = values["method"].partition(":")
    # The name decides the seed, so only what draws no random numbers is the same task under a new one.
    is_plain = not (values.get("steps") or values.get("search_key") or "random_state" in values["parameters"])
    if not (module.startswith("mlbench.algorithms.") and is_plain and values["parameters"]):
        return
    if found := ALGORITHMS.entry_of_object(class_name, values["parameters"]):
        listing, fixed = found
        setup = digest({name: listing.spelt(name, value) for name, value in fixed.items()}, None)
        revision = "2" if listing.name in _REVISION_2_IN_FORMAT_2 else "1"
        values |= {"method": listing.name, "revision": revision, "setup": setup, "variant": setup}
        values |= {"definitions": {}, "code_files": {}}


def _spell_whole_numbers(values: Values) -> None:
    """Format 1 hashed `s=1.0` as typed. The hash cannot be read, so what it was made of is tried out."""
    listing = ALGORITHMS.index.get(values["method"])
    if not listing:
        return
    values["sweep"] = {name: listing.spelt(name, value) for name, value in values.get("sweep", {}).items()}
    setup = values["setup"]
    if (listing.name, setup) not in _RESPELT and values["parameters"]:
        _RESPELT[listing.name, setup] = _respelt(listing, values)
    values["setup"] = _RESPELT.get((listing.name, setup), setup)
    if values["variant"] == setup:
        values["variant"] = values["setup"]


def _respelt(listing: Listing, values: Values) -> str:
    chosen, own_grid = values.get("chosen", {}), values.get("grid", {})
    usual_grid = {name: listing.grid.get(name) for name in chosen}
    grids = [
        (usual_grid, usual_grid),
        (own_grid, {name: listing.spelt_axis(name, axis) for name, axis in own_grid.items()}),
    ]
    searches = [
        [(kind, values["select"], grid, 1) for grid in pair]
        for kind in ("fast", "grid", "light")
        for pair in grids
    ]
    for fixed in _choices(
        {name: value for name, value in values["parameters"].items() if name not in chosen}
    ):
        for then, now in searches if chosen else [(None, None)]:
            if digest(fixed, then) == values["setup"]:
                return digest({name: listing.spelt(name, value) for name, value in fixed.items()}, now)
    return values["setup"]


def _choices(parameters: Values) -> Iterator[Values]:
    for size in range(_MOST_FIXED + 1):
        yield from map(dict, itertools.combinations(parameters.items(), size))


def _give_br_one_revision(values: Values) -> None:
    """Revision 2 of `br` changed its logistic base alone, and rows of other bases went on saying 1."""
    number, *rest = values["revision"].split(" ")
    bases = [values["parameters"].get("base", "logistic"), *values.get("grid", {}).get("base", ())]
    if (values["method"], number) == ("br", "1") and "logistic" not in bases:
        values["revision"] = " ".join(["2", *rest])
