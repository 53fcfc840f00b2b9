"""Building an experiment from a TOML file, from options, or from a file with options on top."""

import logging
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mlbench.data import Dataset, catalogue
from mlbench.data.loading import label_paths
from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.experiment import Comparison, Experiment, Sweep, refuse_twins
from mlbench.experiment.method import Method
from mlbench.experiment.settings import (
    COLUMN_KEYS,
    EXPERIMENT_KEYS,
    Options,
    checked,
    given_settings,
    style_of,
    with_own_measures,
)
from mlbench.experiment.source import DataSource
from mlbench.resources import BUNDLED, PAPERS
from mlbench.spec.paper import Claim, Paper
from mlbench.spec.protocol import Condition, Protocol
from mlbench.store.names import title_of

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 1_000_000


def experiment_path(name: str | os.PathLike[str]) -> Path:
    """A user's file, or the bundled file of the paper with this name."""
    path = Path(name)
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    return BUNDLED / "experiments" / f"{match_name(path.name, PAPERS, 'experiment file or paper')}.toml"


def assemble(file: str | os.PathLike[str] | None, options: Options) -> Experiment:
    path = None if file is None else experiment_path(file)
    assembly = _Assembly(_read(path) if path else {}, path, given_settings(options.settings), options)
    return assembly.experiment().check()


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: an experiment file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        table = checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), EXPERIMENT_KEYS)
        return with_own_measures(table, path.parent)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: brackets are nested too deeply.") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


class _Assembly:
    def __init__(
        self, file: dict[str, Any], path: Path | None, given: dict[str, Any], options: Options
    ) -> None:
        self._file, self._given, self._options = file, given, options
        self._folder = path.parent if path else Path()
        self._title = file.get("title", path.stem if path else "Results")
        self._place = f"{path}: " if path else ""
        self._sources: dict[str, DataSource] = {}

    def experiment(self) -> Experiment:
        roles = {key: self._given.get(key) for key in COLUMN_KEYS}
        roles["groups"] = roles["groups"] or self._file.get("groups")
        self._added_data = [
            DataSource(data if isinstance(data, Dataset) else os.fspath(data), **roles)
            for data in self._options.datasets
        ]
        self._added = self._added_methods()
        try:
            self._methods = self._file_methods()
            self._added = self._with_added_ablations()
            sweeps = tuple(sweep for table in self._file.get("sweeps", ()) for sweep in self._sweeps(table))
            tables = self._file.get("comparisons") or ([] if sweeps and not self._added else [{}])
            comparisons = tuple(level for table in tables for level in self._comparisons(table))
        except InputError as error:
            raise type(error)(f"{self._place}{error}") from None
        return Experiment(self._title, comparisons, sweeps, self._paper())

    def _added_methods(self) -> list[Method]:
        methods = [
            each if isinstance(each, Method) else Method.parse(each) for each in self._options.algorithms
        ]
        grid = self._options.grid
        for name in grid:
            if not any(method.names.has(name) for method in methods):
                raise InputError(
                    f"The grid names {name}, which is a parameter of no algorithm given beside it."
                )
        ablations = {
            match_name(label, [each.label for each in methods], "ablation")
            for label in self._options.tuned_as
        }
        tuned = []
        for method in methods:
            own = {name: values for name, values in grid.items() if method.names.has(name)}
            # A grid in the call asks for a search, whatever the file says.
            implied = {"search": "grid"} if own and self._file.get("search") == "none" else {}
            is_ablation = method.label in ablations
            tuned.append(
                method if is_ablation else self._tuned(method, {"grid": own, **implied, **self._given})
            )
        return tuned

    def _with_added_ablations(self) -> list[Method]:
        known = self._methods | {method.label: method for method in self._added}
        tuners = {fold_name(label): tuner for label, tuner in self._options.tuned_as.items()}
        return [
            self._ablation(method, tuners[fold_name(method.label)], known)
            if fold_name(method.label) in tuners
            else method
            for method in self._added
        ]

    def _file_methods(self) -> dict[str, Method]:
        entries = self._file.get("algorithms", {})
        override = {} if self._added else self._given
        if not isinstance(entries, dict):
            listed = [
                self._tuned(Method.parse(text, self._folder), override) for text in dict.fromkeys(entries)
            ]
            distinct = {
                (each.label, each.algorithm.name, each.revision({}), each.chain_name, each.setup)
                for each in listed
            }
            refuse_twins([label for label, *_ in distinct], "algorithms", "write Label=name")
            return {method.label: method for method in listed}
        methods: dict[str, Method] = {}
        for label, table in sorted(entries.items(), key=lambda item: "tuned_as" in item[1]):
            try:
                method = replace(Method.parse(table.get("use", label), self._folder), label=label)
                if "tuned_as" not in table:
                    methods[label] = self._tuned(method, {**table, **override})
                elif table.keys() & {"search", "select", "grid"}:
                    raise InputError(
                        "tuned_as takes the place of a search, so give no search, select or grid."
                    )
                else:
                    method = self._tuned(method, {**table, "search": "none"})
                    known = {name: methods.get(name, method) for name in entries}
                    methods[label] = self._ablation(method, table["tuned_as"], known)
            except InputError as error:
                raise InputError(f"algorithms: {label}: {error}") from None
        return {label: methods[label] for label in entries}

    def _ablation(self, method: Method, label: str, known: Mapping[str, Method]) -> Method:
        label = match_name(label, known, "algorithm after tuned_as")
        if not known[label].grid:
            if self._given.get("search") == "none":
                return method
            raise InputError(f"{method.label} is to be tuned as {label}, which has no search of its own.")
        if not method.borrowed(known[label].grid):
            logger.warning(
                f"{method.label} has none of the parameters that {label} searches, or fixes them all."
            )
        return replace(method, tuned_as=known[label])

    def _tuned(self, method: Method, own: Mapping[str, Any]) -> Method:
        settings = {**self._file, **own}
        if grid := own.get("grid"):
            method = method.with_grid(grid)
        method = replace(
            method,
            search=settings.get("search", "grid" if grid else "none"),
            select=settings.get("select", method.select),
            on={name: method.names.named(fixed) for name, fixed in own.get("on", {}).items()},
        )
        if own.get("search", "none") != "none" and not (grid or method.usual_grid):
            logger.warning(f"{method.label} has no grid, so it is not searched. Give it your own.")
        return method

    def _comparisons(self, table: Mapping[str, Any], added: bool = True) -> Iterator[Comparison]:
        """One for each level of the table's condition."""
        settings = {**self._file, "title": "", "numbers": {}, **table, **self._given}
        if not self._file.get("comparisons"):
            settings["numbers"] = table.get("numbers", self._file.get("numbers", {}))
        labels = [
            match_name(label, self._methods, "algorithm") for label in table.get("algorithms", self._methods)
        ]
        methods = (*(self._methods[label] for label in labels), *(self._added if added else ()))
        own = [self._data(entry) for entry in settings.get("datasets", ())]
        more = (
            new
            for new in self._added_data
            if not any(new.name == each.name and new.is_same(each) for each in own)
        )
        datasets = (*own, *more)
        if not methods or not datasets:
            missing = "algorithm (--algo)" if not methods else "data set (--dataset)"
            raise InputError(f"Name at least one {missing}.")
        self._check_on_names()
        style = replace(style_of(settings), latex=self._latex_forms())
        if style.control:
            known = [*self._methods, *(method.label for method in self._added)]
            control = match_name(
                style.control, [m.label for m in methods] if "control" in table else known, "control"
            )
            style = replace(
                style, control=control if control in [method.label for method in methods] else None
            )
        protocol = Protocol.parse(
            settings.get("cv", 10), settings.get("stratify", False), settings.get("seed", 0)
        )
        for level in settings.get("condition", [Condition()]):
            yield Comparison(
                settings["title"], datasets, methods, protocol.under(level), settings.get("scale"), style
            )

    def _sweeps(self, table: Mapping[str, Any]) -> list[Sweep]:
        return [
            Sweep(**vars(level), axes=table.get("vary", {}))
            for level in self._comparisons(table, added=False)
        ]

    def _latex_forms(self) -> dict[str, str]:
        entries = self._file.get("algorithms")
        tables = entries.items() if isinstance(entries, dict) else ()
        return {
            title_of(label, self._methods[label].algorithm.name): table["latex"]
            for label, table in tables
            if "latex" in table
        }

    def _check_on_names(self) -> None:
        """A misspelt `on.NAME` would silently leave parameters unfixed."""
        parts = (self._file, *self._file.get("comparisons", ()), *self._file.get("sweeps", ()))
        for name in {name for method in self._methods.values() for name in method.on}:
            if fold_name(name) not in map(fold_name, catalogue.entries()):
                used = [self._data(entry) for part in parts for entry in part.get("datasets", ())]
                match_name(name, [data.name for data in (*used, *self._added_data)], "data set after on.")

    def _data(self, entry: Mapping[str, Any]) -> DataSource:
        """One object for each data set, so that it is loaded once."""
        if repr(entry) not in self._sources:
            roles = {key: entry.get(key, self._given.get(key, self._file.get(key))) for key in COLUMN_KEYS}
            labels, is_typed = roles["labels"], "labels" in self._given and "labels" not in entry
            if isinstance(labels, str):
                beside = self._beside_file(labels)
                if labels.lower().endswith(".xml") or (not is_typed and label_paths(beside)):
                    roles["labels"] = beside
            source = self._beside_file(entry["path"])
            self._sources[repr(entry)] = DataSource(source, label=entry.get("name"), **roles)
        return self._sources[repr(entry)]

    def _beside_file(self, source: str) -> str:
        """Paths in an experiment file are relative to it; names of data sets stay as they are."""
        parts = (
            [source] if (self._folder / source).is_file() else [part.strip() for part in source.split(",")]
        )
        paths = [self._folder / Path(part).expanduser() for part in parts]
        is_path = not source.lower().startswith("kdis:") and any(
            path.suffix or path.is_file() for path in paths
        )
        return ",".join(map(str, paths)) if is_path else source

    def _paper(self) -> Paper | None:
        if "paper" not in self._file:
            return None
        table = {"citation": "", **self._file["paper"]}
        table["claims"] = tuple(
            Claim(claim.pop("text"), claim.pop("check"), claim) for claim in table.get("claims", ())
        )
        if "published" in table:
            table["published"] = self._folder / table["published"]
        return Paper(**table)
