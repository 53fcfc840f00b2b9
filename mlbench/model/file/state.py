"""Fitted objects as JSON and plain arrays, and back.

Text, numbers and lists stand for themselves, and any other container is `{kind: content}`. Arrays and
objects, which may be shared, stand once in a list of records, and `{"record": 3}` points to one. An object
is stored as its `__getstate__` gives it, and rebuilt without its constructor, as pickle does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.arrays import Array
from mlbench.errors import InputError
from mlbench.model.file import names
from mlbench.model.file.names import OwnCode

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_SPARSE = {
    kind.__name__: kind for kind in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix)
}
_BOOSTER = "xgboost.core:Booster"


@dataclass
class Encoder:
    """After `encode`, `records` and `arrays` hold what its result points to."""

    own: OwnCode
    records: list[dict[str, Any]] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    # Each object is kept, or a later one might get its id.
    _seen: dict[int, tuple[int, Any]] = field(default_factory=dict)

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind is list:
            return list(map(self.encode, value))
        if kind in _COLLECTIONS.values():
            return {kind.__name__: list(map(self.encode, value))}
        if kind is dict:
            return {"dict": [[self.encode(key), self.encode(part)] for key, part in value.items()]}
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            return {"scalar": [value.dtype.str, self.encode(value.item())]}
        if id(value) not in self._seen:
            number = len(self.records)
            self._seen[id(value)] = number, value
            self.records.append({})
            self.records[number] = self._record(value)
        return {"record": self._seen[id(value)][0]}

    def _record(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if kind is np.ndarray and not value.dtype.hasobject:
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if kind is np.ndarray:
            return {"objects": self.encode(value.ravel().tolist()), "shape": value.shape}
        if kind in _SPARSE.values():
            parts = self.encode([value.data, value.indices, value.indptr])
            return {"sparse": kind.__name__, "parts": parts, "shape": list(map(int, value.shape))}
        if kind is np.random.RandomState:
            return {"random": self.encode(value.get_state())}
        if kind is np.random.Generator:
            return {"generator": self.encode(value.bit_generator.state)}
        if names.place_of(kind) == _BOOSTER:  # XGBoost promises to read only this form in later versions
            return {"booster": self.encode(np.frombuffer(value.save_raw("ubj"), np.uint8))}
        if kind is partial:
            return {"partial": self.encode([value.func, value.args, value.keywords])}
        if kind is MethodType:
            return {"partial": self.encode([value.__func__, (value.__self__,), {}])}
        if hasattr(value, "__qualname__"):
            return {"function": _required(names.name_of_definition(value, self.own), value)}
        record = {"class": _required(names.name_of_class(value, self.own), kind)}
        if isinstance(value, tuple):
            return record | {"fields": self.encode(value._asdict())}  # type: ignore[attr-defined]
        maker, arguments, *rest = value.__reduce_ex__(2)
        state = rest[0] if rest else None
        return (
            record
            | {"state": self.encode(state)}
            | ({"sizes": self.encode(arguments)} if maker is kind else {})
        )


def _required(name: str | None, definition: Any) -> str:
    if name is None:
        raise InputError(
            f"The model cannot be saved: it holds a {names.place_of(definition)}, and a model file takes "
            "only numbers, text, arrays, scikit-learn's estimators and the classes of your own file. Give "
            "your class a __getstate__ that turns it into these, and a __setstate__ that turns them back."
        )
    return name


@dataclass
class Decoder:
    """A damaged record raises an error of any type."""

    own: OwnCode
    records: list[dict[str, Any]]
    read_array: Callable[[int], Array]
    _built: dict[int, Any] = field(default_factory=dict)

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return list(map(self.decode, node))
            case {"record": int(number)}:
                if number not in self._built:
                    self._built[number] = self._rebuilt(number)
                return self._built[number]
            case {"float": str(text)}:
                return float(text)
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"scalar": [str(dtype), value]}:
                return np.dtype(dtype).type(self.decode(value))
            case dict():
                [(kind, parts)] = node.items()
                return _COLLECTIONS[kind](self.decode(parts))
        return node

    def _rebuilt(self, number: int) -> Any:
        match record := self.records[number]:
            case {"array": int(position)}:
                return self.read_array(position)
            case {"objects": list(cells), "shape": shape}:
                return np.fromiter(self.decode(cells), object).reshape(shape)
            case {"sparse": kind, "parts": parts, "shape": shape}:
                matrix = _SPARSE[kind](tuple(self.decode(parts)), shape=tuple(shape))
                matrix.check_format()  # compiled code trusts the indices
                return matrix
            case {"random": state}:
                random = np.random.RandomState()
                random.set_state(self.decode(state))
                return random
            case {"generator": state}:
                generator = np.random.default_rng()
                generator.bit_generator.state = self.decode(state)
                return generator
            case {"booster": raw}:
                from xgboost import Booster

                return Booster(model_file=bytearray(self.decode(raw)))
            case {"partial": parts}:
                function, arguments, keywords = self.decode(parts)
                return partial(function, *arguments, **keywords)
            case {"function": str(name)}:
                return names.find_function(name, self.own)
        return self._object(number, names.find_class(record["class"], self.own), record)

    def _object(self, number: int, kind: Any, record: dict[str, Any]) -> Any:
        if issubclass(kind, tuple):
            return kind(**self.decode(record["fields"]))
        # A compiled class, such as a tree, takes its sizes here.
        self._built[number] = made = kind.__new__(kind, *self.decode(record.get("sizes", [])))
        state = self.decode(record["state"])
        if state is not None and hasattr(kind, "__setstate__"):
            made.__setstate__(state)
        else:
            for part in state if isinstance(state, tuple) else [state]:  # the second has any __slots__
                for name, value in (part or {}).items():
                    object.__setattr__(made, name, value)
        return made
