"""What an object that was handed over in Python is made of."""

import io
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from mlbench.user_code.sources import Footprint, traced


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
