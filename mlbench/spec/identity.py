"""What decides a result, and its digest."""

from dataclasses import dataclass, field, replace
from typing import Any

from mlbench.digests import digest
from mlbench.spec.protocol import Condition, Protocol


@dataclass(frozen=True, kw_only=True, slots=True)
class Identity:
    """One task. Equal identities give equal results, and no label or file name is part of one.

    Stored keys must stay valid. So the formulas below never change, and a new part enters them only where
    it is present.

    Attributes
    ----------
    data, groups, candidates : hashes of the data's values, and of its groups and candidate labels if used.
    split : a hash of the training and test rows' numbers.
    condition : such as "hide=0.2".
    method : the algorithm's own name, without its steps.
    steps : the steps around it, such as "mdfs+*+scut".
    revision : that of the algorithm, followed by those of any other code that the task runs.
    setup : a hash of the fixed parameters and the search.
    sweep : a sweep's point.
    tuned_as : the key of another method's search, whose choice this task borrows.
    imports : a hash for each module that the user's code imports from outside its own folder.
    unseen : "last" where the training rows lack a label, which is then ranked last.
    """

    repeat: int = 0
    fold: int = 0
    cv: str = "10"
    stratify: bool = False
    seed: int = 0
    scaling: str = "none"
    method: str = ""
    revision: str = ""
    setup: str = ""
    sweep: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    split: str = ""
    groups: str = ""
    condition: str = ""
    candidates: str = ""
    steps: str = ""
    tuned_as: str = ""
    imports: dict[str, str] = field(default_factory=dict)
    unseen: str = ""
    _key: str = field(default="", init=False, repr=False, compare=False)

    @property
    def key(self) -> str:
        if not self._key:
            task = (
                self.data,
                self.split,
                self.repeat,
                self.fold,
                self.cv,
                self.stratify,
                self.seed,
                self.scaling,
            )
            key = digest(task, self.method, self.revision, self.setup, self.sweep, *self._later_parts())
            object.__setattr__(self, "_key", key)
        return self._key

    def key_of_search(self, training_rows: str) -> str:
        """A search depends on a hash of its rows, not on their order or on the protocol that gave them."""
        parts = (self.data, training_rows, self.seed, self.scaling, self.method, self.revision, self.setup)
        return digest(*parts, *self._later_parts())

    def key_of_cell(self, *particulars: Any) -> str:
        """The same for each split. `particulars` are what else tells two such cells apart."""
        return digest(replace(self, repeat=0, fold=0, split="", tuned_as="", unseen="").key, *particulars)

    @property
    def setting(self) -> tuple[Any, ...]:
        """What the algorithms of one comparison share on a data set."""
        return self.cv, self.stratify, self.seed, self.condition, self.scaling

    @property
    def protocol(self) -> Protocol:
        return Protocol(self.cv, self.stratify, self.seed, Condition.parse(self.condition))

    def _later_parts(self) -> list[tuple[str, Any]]:
        parts = {
            name: getattr(self, name)
            for name in ("groups", "condition", "candidates", "steps", "tuned_as", "unseen")
        }
        # The module of an object's class is in its revision already.
        parts["imports"] = {
            name: value for name, value in self.imports.items() if name != self.method.partition(":")[0]
        }
        return [(name, value) for name, value in parts.items() if value]
