"""The benchmark: an experiment file, the rows that ship for it, and how other algorithms join them."""

import json
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from mlbench.data import catalogue
from mlbench.errors import InputError
from mlbench.experiment.assembly import assemble
from mlbench.experiment.experiment import Experiment
from mlbench.experiment.method import Method
from mlbench.experiment.settings import Options, given_settings, style_of
from mlbench.measures import MEASURES
from mlbench.report.analysis.leaderboard import Leaderboard
from mlbench.report.analysis.results import Results
from mlbench.resources import BUNDLED
from mlbench.spec.protocol import Protocol
from mlbench.store.records import Records
from mlbench.store.row import Row
from mlbench.store.shipped import read_shipped

TIME_LIMIT = 600  # seconds for a fit or a search
SMALL_ROWS = 1100


@dataclass(frozen=True)
class Benchmark:
    """`settings` are the file's but for its two lists, and `folder` has the rows."""

    title: str
    datasets: Sequence[str]
    algorithms: Sequence[str]
    settings: dict[str, Any]
    folder: Path

    @classmethod
    def of(cls, suite: str = "full") -> Self:
        settings = tomllib.loads((BUNDLED / "experiments" / "benchmark.toml").read_text(encoding="utf-8"))
        datasets = [
            name
            for name in settings.pop("datasets")
            if suite == "full" or (catalogue.find(name).rows or 0) <= SMALL_ROWS
        ]
        title = settings.pop("title") + (", small suite" if suite == "small" else "")
        return cls(
            title, datasets, settings.pop("algorithms"), settings, BUNDLED / "results" / "benchmark" / "rows"
        )

    @property
    def protocol(self) -> Protocol:
        return Protocol.parse(self.settings["cv"], self.settings["stratify"])

    def path(self, dataset: str) -> Path:
        return self.folder / f"{dataset}.csv"

    @cached_property
    def shipped(self) -> list[Row]:
        return [row for name in self.datasets for row in read_shipped(self.path(name))]

    def with_rows(self) -> list[str]:
        """The data sets whose rows are there."""
        if not (names := [name for name in self.datasets if self.path(name).exists()]):
            raise InputError(f"{self.folder} has no rows of the benchmark. `make benchmark` computes them.")
        return names

    def experiment(
        self, algorithms: Sequence[str | Method], datasets: Sequence[str], grid: Any = None
    ) -> Experiment:
        """Some algorithms under the benchmark's protocol. Only these are imported, and need be installed."""
        return assemble(None, Options(algorithms, datasets, self.settings, grid or {}))

    def study_file(self) -> str:
        """An experiment file under this protocol, in which an author's method meets shipped rivals."""
        # The author's paper should have the default, corrected test.
        settings = {key: value for key, value in self.settings.items() if key != "test"}
        settings["datasets"] = self.with_rows()
        lines = "\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())
        template = (BUNDLED / "experiments" / "benchmark-study.toml").read_text(encoding="utf-8")
        return template.replace("# PROTOCOL", lines)

    def scored_outside(self, stored: Iterable[Row], name: str) -> list[Row]:
        """The rows that `mlbench score` has stored under a name, on the benchmark's data and splits."""
        records = Records(
            row for row in stored if row.task.method.casefold() == f"external:{name}".casefold()
        )
        scalings = {entry.fingerprint: entry.scaling for entry in map(catalogue.find, self.datasets)}
        return [
            row
            for row in records.current_rows()
            if (row.protocol, row.task.scaling, row.task.groups)
            == (self.protocol, scalings.get(row.task.data), "")
        ]

    def leaderboard(
        self,
        own: Sequence[Row] = (),
        measures: Sequence[str] | None = None,
        rope: float | None = None,
        against: Sequence[str] = (),
    ) -> Leaderboard:
        """The shipped columns, or those in `against`, and the user's. One that is both is shown once."""
        asked = {"measures": measures or self.settings["measures"], "rope": rope}
        style = style_of(given_settings(self.settings | asked))
        if further := [name for name in style.measures if name not in MEASURES]:
            raise InputError(
                f"The benchmark ships no predictions, so it has only the 14 measures, not {further[0]}."
            )
        names = {catalogue.find(name).fingerprint: name for name in self.with_rows()}
        columns, joining = Records(self.shipped).columns(against), Records(own).columns()
        for title, records in joining.items():
            twins = (
                name
                for name in columns
                if records[0].request.cell in {each.request.cell for each in columns[name]}
            )
            joining[title] = columns.pop(twin) if (twin := next(twins, None)) else records
        joining = {
            f"{title} (yours)" if title in columns else title: records for title, records in joining.items()
        }
        cells = {
            (name, title): next((each for each in records if each.task.data == data), None)
            for data, name in sorted(names.items(), key=lambda item: item[1])
            for title, records in (columns | joining).items()
        }
        results = Results.of("", self.protocol, style, cells)
        kinds = {name: catalogue.find(name).kind for name in results.datasets}
        absent = [name for name in self.datasets if name not in kinds]
        return Leaderboard(self.title, results, list(joining), kinds, absent)
