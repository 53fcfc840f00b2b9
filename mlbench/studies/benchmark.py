"""The benchmark: an experiment file, the rows that ship for it, and how other algorithms join them."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

from mlbench.data import catalogue
from mlbench.errors import InputError
from mlbench.experiment.assembly import assemble
from mlbench.experiment.experiment import Experiment
from mlbench.experiment.method import Method
from mlbench.experiment.settings import Options, given_settings, style_of
from mlbench.grouping import grouped
from mlbench.measures import MEASURES
from mlbench.measures.thresholds import THRESHOLDED, thresholded
from mlbench.report.analysis.leaderboard import Leaderboard
from mlbench.report.analysis.results import Results
from mlbench.resources import BUNDLED
from mlbench.spec.protocol import Protocol
from mlbench.store.database import Store
from mlbench.store.records import Records
from mlbench.store.row import Row
from mlbench.store.shipped import read_shipped, shipped_means
from mlbench.words import listed

TIME_LIMIT = 3600  # seconds for a fit or a search
SMALL_ROWS = 1100
# No predictions ship, so every row holds these beside the 14 measures.
FURTHER_MEASURES = (
    *(f"{name}@{k}" for name in ("precision", "psp") for k in (1, 3, 5)),
    *("ndcg@3", "ndcg@5", "macro_average_precision"),
)


@dataclass(frozen=True)
class Benchmark:
    """`settings` are the file's but for its two lists. `folder` has a file of rows for each data set."""

    title: str
    datasets: Sequence[str]
    algorithms: Sequence[str]
    settings: dict[str, Any]
    folder: Path

    @classmethod
    def of(cls, suite: str = "full") -> Self:
        file, folder = ("benchmark-large", "large") if suite == "large" else ("benchmark", "full")
        settings = tomllib.loads((BUNDLED / "experiments" / f"{file}.toml").read_text(encoding="utf-8"))
        datasets = [
            name
            for name in settings.pop("datasets")
            if suite != "small" or (catalogue.find(name).rows or 0) <= SMALL_ROWS
        ]
        title = settings.pop("title") + (", small suite" if suite == "small" else "")
        return cls(
            title, datasets, settings.pop("algorithms"), settings, BUNDLED / "results" / "benchmark" / folder
        )

    @cached_property
    def untuned(self) -> Self:
        """The same with one trial, which is each method's defaults."""
        return replace(self.with_trials(1), folder=self.folder / "defaults")

    def with_trials(self, trials: int) -> Self:
        return replace(self, settings=self.settings | {"trials": trials})

    @property
    def protocol(self) -> Protocol:
        return Protocol.parse(self.settings["cv"], self.settings["stratify"])

    def path(self, dataset: str) -> Path:
        return self.folder / f"{dataset}.csv"

    @cached_property
    def shipped(self) -> list[Row]:
        return [row for name in self.datasets for row in read_shipped(self.path(name))]

    def experiment(
        self, algorithms: Sequence[str | Method], datasets: Sequence[str], grid: Any = None
    ) -> Experiment:
        """Some algorithms under the benchmark's protocol. Only these are imported, and need be installed."""
        settings = self.settings | {"measures": [*self.settings["measures"], *FURTHER_MEASURES]}
        return assemble(None, Options(algorithms, datasets, settings, grid or {}))

    def study_file(self) -> str:
        """An experiment file under this protocol, in which an author's method meets shipped rivals."""
        settings = self.settings | {"datasets": self.datasets}
        del settings["all_trials_up_to"]
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        lines += [
            "",
            "[all_trials_up_to]    # rows times labels; on larger data these methods get fewer trials",
        ]
        lines += [f"{json.dumps(name)} = {size}" for name, size in self.settings["all_trials_up_to"].items()]
        template = (BUNDLED / "experiments" / "benchmark-study.toml").read_text(encoding="utf-8")
        return template.replace("# PROTOCOL", "\n".join(lines))

    def scored_outside(
        self, store: Store, names: Sequence[str], measures: Sequence[str]
    ) -> dict[str, list[Row]]:
        """The rows, with these measures, of those names under which `mlbench score` has stored any."""
        by_method = grouped(store.rows(), lambda row: row.task.method.casefold())
        return {
            name: self._on_own_splits(store, name, stored, measures)
            for name in names
            if (stored := by_method.get(f"external:{name}".casefold()))
        }

    def _on_own_splits(
        self, store: Store, name: str, stored: Sequence[Row], measures: Sequence[str]
    ) -> list[Row]:
        scalings = {entry.fingerprint: entry.scaling for entry in map(catalogue.find, self.datasets)}
        splits = {(row.task.data, row.task.split) for row in self.shipped}
        rows = [
            store.predictions.measured(row, measures, self.settings["convention"])
            for row in Records(stored).current_rows()
            if (row.protocol, row.task.scaling) == (self.protocol, scalings.get(row.task.data))
            and (row.task.data, row.task.split) in splits
        ]
        if not rows:
            raise InputError(f"{name} was not scored on the splits of `mlbench benchmark --splits`.")
        for row, measure in product(rows, measures):
            if measure in FURTHER_MEASURES and measure not in row.result.measures:
                cure = "Write the splits anew, and score them" if row.result.predictions else "Score it again"
                raise InputError(
                    f"{name} lacks {measure} on {row.request.dataset}. {cure} without --no-predictions."
                )
        return rows

    def leaderboard(
        self,
        own: Sequence[Row] = (),
        measures: Sequence[str] | None = None,
        rope: float | None = None,
        against: Sequence[str] = (),
        own_decisions: bool = False,
    ) -> Leaderboard:
        """The shipped columns, or those in `against`, and the user's. One that is both is shown once."""
        asked = {"measures": measures or self.settings["measures"], "rope": rope}
        style = style_of(given_settings(self.settings | asked))
        held = [*MEASURES, *FURTHER_MEASURES]
        if further := [name for name in style.measures if name not in held]:
            raise InputError(f"The benchmark's rows lack {further[0]}. They have {listed(held)}.")
        shipped, has_one_rule = self.shipped, not own_decisions
        if has_one_rule:
            shipped, own = list(map(_at_thresholds, shipped)), list(map(_at_thresholds, own))
        names = {catalogue.find(name).fingerprint: name for name in self.datasets}
        columns, joining = Records(shipped).columns(against), Records(own).columns()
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
        lead = style.measures[0]
        defaults = self._defaults(
            results, thresholded(lead) if has_one_rule and lead in THRESHOLDED else lead
        )
        return Leaderboard(self.title, results, list(joining), kinds, has_one_rule, defaults)

    def _defaults(self, results: Results, measure: str) -> dict[tuple[str, str], float]:
        means = {name: shipped_means(self.untuned.path(name), measure) for name in results.datasets}
        return {
            (name, title): means[name][entry.rows[0].request.label]
            for (name, title), entry in results.entries.items()
            if entry.rows and entry.rows[0].origin.reused and entry.rows[0].request.label in means[name]
        }


def _at_thresholds(row: Row) -> Row:
    """With the figures of the common rule in place of those of the method's own decisions."""
    figures = row.result.measures
    tuned = {name: figures[thresholded(name)] for name in THRESHOLDED if thresholded(name) in figures}
    return row.with_result(measures=figures | tuned)
