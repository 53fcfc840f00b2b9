"""What an object that was handed over in Python is made of."""

import io
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any, Self

import cloudpickle

from mlbench.digests import digest
from mlbench.errors import match_name
from mlbench.user_code.opened import OpenedFiles
from mlbench.user_code.sources import Footprint, traced

_OPENED: dict[str, OpenedFiles] = {}


@dataclass(frozen=True)
class Template:
    """Makes copies of an estimator object. Like `UserCode`, it knows what its code is made of."""

    estimator: Any
    pickled: str
    footprint: Footprint

    @classmethod
    def of(cls, estimator: Any) -> Self:
        unfitted = _clone(estimator)
        return cls(unfitted, *pickled_footprint(unfitted))

    @property
    def opened(self) -> OpenedFiles:
        return _OPENED.setdefault(digest(self.pickled), OpenedFiles())

    def active(self) -> AbstractContextManager[None]:
        return self.opened.watching()

    def imported_in_fit(self) -> list[str]:
        return list(getattr(self.estimator, "imported_in_fit", ()))

    def __call__(self, **parameters: Any) -> Any:
        estimator = _clone(self.estimator)
        if hasattr(estimator, "set_params"):
            return estimator.set_params(**parameters) if parameters else estimator
        for name, value in parameters.items():
            setattr(
                estimator,
                match_name(name, vars(estimator), f"parameter of {type(estimator).__name__}"),
                value,
            )
        return estimator


def _clone(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


class _Watching(cloudpickle.Pickler):
    """Notes the modules of the classes and functions that a pickle only names."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.modules: set[str] = set()

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, ModuleType):
            self.modules.add(part.__name__)
        elif isinstance(part, type | FunctionType) and part.__module__:
            self.modules.add(part.__module__)
        return super().reducer_override(part)


def pickled_footprint(value: Any) -> tuple[str, Footprint]:
    """The object's pickle as text, and the files and libraries that this refers to."""
    watching = _Watching()
    watching.dump(value)
    return cloudpickle.dumps(value).hex(), traced({}, sorted(watching.modules - {"cloudpickle.cloudpickle"}))[
        1
    ]
