"""One method on one data set, and what its tasks are known by."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

from mlbench.experiment.method import Method
from mlbench.experiment.own import OwnClass
from mlbench.experiment.source import DataSource
from mlbench.measures import OwnMeasure, is_always_stored
from mlbench.resources import relative_path
from mlbench.spec.identity import Identity
from mlbench.spec.notation import format_parameters, plain
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style
from mlbench.user_code import Footprint, UserCode


@dataclass(frozen=True)
class Cell:
    """It has as many tasks as the protocol has splits. `point` is a sweep's setting."""

    data: DataSource
    column: Method
    protocol: Protocol
    scaling: str
    style: Style = field(default_factory=Style)
    point: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def method(self) -> Method:
        """The column's, as it runs on this data set."""
        return self.column.on_dataset(self.data.name, self.data.size)

    @property
    def further_measures(self) -> tuple[str, ...]:
        """Those asked for beyond the 14 that every task stores."""
        return tuple(
            measure for measure in self.style.measures if not is_always_stored(measure, self.style.convention)
        )

    @cached_property
    def identity(self) -> Identity:
        """That of its tasks, but for the data and the split."""
        return Identity(
            **protocol_fields(self.protocol),
            scaling=self.scaling,
            method=self.method.algorithm.name,
            steps=self.method.chain_name,
            revision=self.column.revision(self.point),
            setup=self.method.setup,
            sweep=plain(self.method.spelt(self.point)),
            imports=dict(self.footprint.imports),
        )

    @property
    def names(self) -> dict[str, Any]:
        """The fields of its request that tables print."""
        tuner = self.method.tuned_as
        return {
            "dataset": self.data.name,
            "label": self.column.label + format_parameters(self.point),
            "tuned_like": tuner.label if tuner and tuner.grid else "",
        }

    @property
    def code(self) -> dict[str, Any]:
        """The fields of its request that tell of the user's code."""
        methods = filter(None, [self.column, self.column.tuned_as])
        named = [*self._own_classes, *self.style.measures, *(method.own_select for method in methods)]
        return {
            "code_files": {relative_path(path): value for path, value in self.footprint.files.items()},
            "definitions": {
                each.reference: each.as_recorded()
                for each in named
                if isinstance(each, OwnClass | OwnMeasure) and each.reference
            },
        }

    @property
    def code_source(self) -> str:
        """The user's file that names the algorithm or its base; empty if there is none here."""
        return next((own.source for own in self._own_classes if own.source), "")

    @cached_property
    def footprint(self) -> Footprint:
        """Of all the user's code that decides its results."""
        measures = (method.own_select for method in filter(None, [self.column, self.column.tuned_as]))
        functions = (each.function for each in measures if each and isinstance(each.function, UserCode))
        codes = [*(own.code for own in self._own_classes), *functions]
        return reduce(operator.or_, (code.footprint for code in codes if code), Footprint())

    @property
    def _own_classes(self) -> list[OwnClass]:
        tuner = self.column.tuned_as
        return [*self.column.own_classes(self.point), *(tuner.own_classes({}) if tuner else ())]


def protocol_fields(protocol: Protocol) -> dict[str, Any]:
    return {
        "cv": protocol.cv,
        "stratify": protocol.stratify,
        "seed": protocol.seed,
        "condition": protocol.condition.in_effect,
    }
