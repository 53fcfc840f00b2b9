"""An experiment file with shipped rows: which part of it is asked for, its file of rows, and its report."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from mlbench.errors import match_name
from mlbench.experiment.assembly import assemble
from mlbench.experiment.experiment import Comparison, Experiment
from mlbench.experiment.file import experiment_path
from mlbench.experiment.settings import SEARCH_KEYS, Options
from mlbench.report.analysis.asked import results_of, sweep_results
from mlbench.report.analysis.claims import Verdict, excused, verdicts
from mlbench.report.analysis.published import Published
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.reproduction import Outcome
from mlbench.spec.paper import Paper
from mlbench.store.exchange import csv_lines, is_export, read_csv
from mlbench.store.records import Records
from mlbench.store.row import Row
from mlbench.words import listed
from mlbench.writing import Writer

_SECONDS_BETWEEN_WRITES = 60
_CHANGED = (
    "This is the paper's experiment with changed settings ({}), so its verdicts are not about the paper."
)
_EXTENDED = "This is the paper's experiment with additions. The claims are decided without them."
_PARTIAL = "This report is PARTIAL: {}. A claim is tested only when all its results are there."

Part = TypeVar("Part", bound=Comparison)


def on_datasets(experiment: Experiment, names: Sequence[str]) -> Experiment:
    """The experiment on these of its data sets alone; on all where none is named."""
    if not names:
        return experiment
    wanted = {match_name(name, _names(experiment), "data set of this experiment") for name in names}

    def kept(parts: Sequence[Part]) -> tuple[Part, ...]:
        cut = (
            replace(part, datasets=tuple(each for each in part.datasets if each.name in wanted))
            for part in parts
        )
        return tuple(part for part in cut if part.datasets)

    return replace(experiment, comparisons=kept(experiment.comparisons), sweeps=kept(experiment.sweeps))


class RowsFile:
    """An export that a run keeps up to date. It loses a row only to a newer result of the same task."""

    def __init__(self, path: Path, convention: str, writer: Writer = Writer()) -> None:
        writer.check(path, is_export)
        self.path, self._convention, self._writer = path, convention, writer
        self.earlier = read_csv(path) if path.is_file() and is_export(path) else []
        self._latest: Sequence[Row] = ()
        self._written = time.monotonic()

    def note(self, rows: Sequence[Row]) -> None:
        """Take the rows that a run has so far, and write them now and then."""
        self._latest = rows
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self, rows: Sequence[Row] | None = None) -> list[Row]:
        """Write these rows, or those last noted, with the earlier ones. Return them all."""
        every = merged(self.earlier, self._latest if rows is None else rows)
        if every:
            # Without the time of last use, the same results give the same file.
            lines = csv_lines(
                (replace(row, request=replace(row.request, updated="")) for row in every), self._convention
            )
            self._writer.text(self.path, lines, is_export)
        self._written = time.monotonic()
        return every


def merged(older: Iterable[Row], newer: Iterable[Row]) -> list[Row]:
    """A newer row replaces one of the same task, or in the same cell. A failure replaces no result."""
    older = list(older)
    succeeded = {row.key for row in older if not row.result.error}
    newer = [row for row in newer if not (row.result.error and row.key in succeeded)]
    replaced = {mark for row in newer if not row.result.error for mark in (row.key, _place(row))}
    failed = {row.key for row in newer if row.result.error}
    return [
        *(row for row in older if not replaced & {row.key, _place(row)} and row.key not in failed),
        *newer,
    ]


@dataclass(frozen=True)
class Reproduction:
    """A paper's experiment as a call asks for it.

    Attributes
    ----------
    name : of its report's folder. Only the paper's own, whole experiment has the paper's name.
    experiment : what is run and shown.
    claimed : what the claims are decided on: without the user's additions, and with all the data sets.
    warning : why this is not the paper's experiment.
    """

    name: str
    experiment: Experiment
    claimed: Experiment
    warning: str = ""

    @classmethod
    def of(
        cls,
        file: str | os.PathLike[str],
        asked: Options,
        *,
        only: Sequence[str] = (),
        is_custom: bool = False,
    ) -> Self:
        not_for_paper = ("control", "labels", *(SEARCH_KEYS if asked.algorithms else ()))
        changes = {
            key: value
            for key, value in asked.settings.items()
            if value is not None and key not in not_for_paper
        }
        experiment, claimed = assemble(file, asked), assemble(file, Options(settings=changes))
        if only:
            added = [name for name in _names(experiment) if name not in _names(claimed)]
            also = [name for name in map(str, asked.datasets) if name in _names(claimed)]
            experiment = on_datasets(experiment, [*only, *added, *also])
        is_extended = asked.algorithms or asked.datasets
        warning = _CHANGED.format(", ".join(changes)) if changes else _EXTENDED if is_extended else ""
        is_custom = is_custom or bool(warning or only or asked.settings.get("control"))
        return cls(
            experiment_path(file).stem + ("-custom" if is_custom else ""), experiment, claimed, warning
        )

    def quick(self) -> Self:
        from mlbench.studies.quick import WARNING, cut_down, stand_ins

        data = stand_ins(_names(self.claimed) | _names(self.experiment))
        name = f"{self.name.removesuffix('-custom')}-quick"
        return type(self)(name, cut_down(self.experiment, data), cut_down(self.claimed, data), WARNING)

    @property
    def paper(self) -> Paper:
        return self.experiment.paper or Paper("")

    def check(self) -> None:
        """Refuse a mistake in a claim or in the published figures, before any training."""
        self.verdicts([])
        if self.paper.published:
            Published.of(self.paper, [results_of(each, Records([])) for each in self.experiment.comparisons])

    def own_rows(self, rows: Sequence[Row]) -> list[Row]:
        """Those of the rows that are results of this experiment."""
        found = (
            row
            for results in _flat(*self._results(rows))
            for entry in results.entries.values()
            for row in entry.rows
        )
        return list({(row.key, row.request.dataset, row.request.label): row for row in found}.values())

    def verdicts(self, rows: Sequence[Row]) -> list[Verdict]:
        shown = _names(self.experiment)
        records = Records([row for row in rows if row.request.dataset in shown])
        return verdicts(
            self.paper, [results_of(comparison, records) for comparison in self.claimed.comparisons]
        )

    def outcome(self, rows: Sequence[Row]) -> Outcome:
        parts, sweeps = self._results(rows)
        lacks = self._lacks(_flat(parts, sweeps))
        kind = (
            "Not a reproduction:"
            if self.warning
            else "Partial reproduction of"
            if lacks
            else "Reproduction of"
        )
        cautions = [text for text in (self.warning, lacks and _PARTIAL.format(lacks)) if text]
        return Outcome(
            f"{kind} {self.experiment.title}", self.paper, parts, sweeps, self.verdicts(rows), cautions
        )

    def _results(self, rows: Sequence[Row]) -> tuple[list[Results], list[SweepResults]]:
        records = Records(rows)
        parts = [results_of(comparison, records) for comparison in self.experiment.comparisons]
        return parts, [sweep_results(sweep, records) for sweep in self.experiment.sweeps]

    def _lacks(self, shown: Sequence[Results]) -> str:
        every = {**_names(self.claimed), **_names(self.experiment)}
        begun = {name for results in shown for name in results.datasets if results.rows(name)}
        gapped = {name for results in shown for (name, _), entry in results.entries.items() if entry.problem}
        gaps = {
            "it has no results for": [name for name in every if name not in begun | excused(self.paper)],
            "some results are missing for": [name for name in every if name in begun & gapped],
        }
        return "; ".join(f"{words} {listed(names)}" for words, names in gaps.items() if names)


def _flat(parts: Sequence[Results], sweeps: Sequence[SweepResults]) -> list[Results]:
    return [*parts, *(surface.results for sweep in sweeps for surface in sweep.surfaces)]


def _names(experiment: Experiment) -> dict[str, None]:
    """Its data sets' names, in order."""
    parts = (*experiment.comparisons, *experiment.sweeps)
    return dict.fromkeys(data.name for part in parts for data in part.datasets)


def _place(row: Row) -> tuple[Any, ...]:
    return (
        row.request.dataset,
        row.request.label,
        row.protocol,
        row.task.scaling,
        row.task.repeat,
        row.task.fold,
    )
