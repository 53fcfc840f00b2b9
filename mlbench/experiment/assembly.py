"""Building an experiment from a TOML file, from options, or from a file with options on top."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mlbench.data import Dataset, catalogue
from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.experiment import Comparison, Experiment, Sweep
from mlbench.experiment.file import experiment_path, read_experiment
from mlbench.experiment.method import Method
from mlbench.experiment.own import Loader, Recaller
from mlbench.experiment.settings import COLUMN_KEYS, SEARCH_KEYS, Options, given_settings, place_of, style_of
from mlbench.experiment.source import DataSource
from mlbench.experiment.tuning import added_methods, tuned, written_methods
from mlbench.spec.protocol import Condition, Protocol
from mlbench.spec.request import Request


def assemble(
    file: str | os.PathLike[str] | None, options: Options, recorded: Sequence[Request] | None = None
) -> Experiment:
    """With `recorded` requests, the code that the file names is not run. That serves a report."""
    path = None if file is None else experiment_path(file)
    folder = path.parent if path else Path()
    loader = Loader(folder) if recorded is None else Recaller(folder, requests=recorded)
    written, given = read_experiment(path, loader) if path else {}, given_settings(options.settings)
    added = added_methods(options, given)
    # Beside added algorithms, `--search` and its like are meant for those alone.
    override = {key: value for key, value in given.items() if not added or key not in SEARCH_KEYS}
    with place_of(str(path or "")):
        methods = tuned([*written_methods(written, loader, override), *added], written)
        n_written = len(methods) - len(added)
        assembly = _Assembly(written, given, options, methods[:n_written], methods[n_written:])
        experiment = assembly.experiment(written.get("title", path.stem if path else "Results"))
    return experiment.check()


@dataclass(frozen=True)
class _Assembly:
    """A setting is taken from the call, else from a comparison's table, else from the top of the file."""

    file: Mapping[str, Any]
    given: Mapping[str, Any]
    options: Options
    methods: Sequence[Method]
    added: Sequence[Method]
    sources: dict[Any, DataSource] = field(default_factory=dict)

    def experiment(self, title: str) -> Experiment:
        sweeps = tuple(
            Sweep(**vars(level), axes=table.get("vary", {}))
            for table in self.file.get("sweeps", ())
            for level in self._comparisons(table, ())
        )
        only = {"numbers": self.file.get("numbers", {})}
        tables = self.file.get("comparisons") or ([] if sweeps and not self.added else [only])
        comparisons = tuple(level for table in tables for level in self._comparisons(table, self.added))
        # A misspelt `on.NAME` would silently leave parameters unfixed.
        names = [data.name for data in self.sources.values()]
        for name in {name for method in self.methods for name in method.on}:
            if fold_name(name) not in map(fold_name, catalogue.entries()):
                match_name(name, names, "data set after on.")
        return Experiment(title, comparisons, sweeps, self.file.get("paper"), self.file.get("reuse", False))

    def _comparisons(self, table: Mapping[str, Any], added: Sequence[Method]) -> Iterator[Comparison]:
        """One for each level of the table's condition."""
        settings = {**self.file, "title": "", "numbers": {}, **table, **self.given}
        written = {method.label: method for method in self.methods}
        labels = (match_name(label, written, "algorithm") for label in table.get("algorithms", written))
        methods, datasets = (*(written[label] for label in labels), *added), self._datasets(settings)
        if not methods or not datasets:
            raise InputError(
                f"Name at least one {'data set (--dataset)' if methods else 'algorithm (--algo)'}."
            )
        place = self.file.get("place", {}) | table.get("place", {})
        style = replace(style_of(settings), latex=self._latex_forms(), place=place)
        if style.control:
            known = methods if "control" in table else (*self.methods, *self.added)
            style = replace(
                style, control=match_name(style.control, [each.label for each in known], "control")
            )
        protocol = Protocol.parse(
            settings.get("cv", 10), settings.get("stratify", False), settings.get("seed", 0)
        )
        for level in settings.get("condition", [Condition()]):
            yield Comparison(
                settings["title"], datasets, methods, protocol.under(level), settings.get("scale"), style
            )

    def _latex_forms(self) -> dict[str, str]:
        entries = self.file.get("algorithms")
        tables = entries.items() if isinstance(entries, dict) else ()
        return {label: table["latex"] for label, table in tables if "latex" in table}

    def _datasets(self, settings: Mapping[str, Any]) -> tuple[DataSource, ...]:
        own = [
            self._source(entry["path"], {**self.file, **self.given, **entry})
            for entry in settings.get("datasets", ())
        ]
        # The file's columns are those of its own data, but how rows are kept together holds for all.
        roles = {"groups": self.file.get("groups"), "copies": self.file.get("copies"), **self.given}
        added = (
            self._source(data if isinstance(data, Dataset) else os.fspath(data), roles)
            for data in self.options.datasets
        )
        return *own, *(
            new for new in added if not any(new.name == each.name and new.is_same(each) for each in own)
        )

    def _source(self, source: str | Dataset, settings: Mapping[str, Any]) -> DataSource:
        """One object for each data set, so that it is loaded once."""
        roles = {key: settings.get(key) for key in COLUMN_KEYS}
        new = DataSource(source, settings.get("name"), **roles)
        return self.sources.setdefault((source, new.label, repr(roles)), new)
