"""Building an experiment from a TOML file, from options, or from a file with options on top."""

import logging
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mlbench.algorithms.entry import Grid
from mlbench.analysis.paper import Claim, Paper
from mlbench.analysis.style import Style
from mlbench.data import Dataset, catalogue
from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.experiment import Comparison, DataSource, Experiment, Sweep
from mlbench.experiment.method import Method
from mlbench.experiment.settings import EXPERIMENT_KEYS, STYLE_KEYS, checked
from mlbench.protocol import Protocol
from mlbench.resources import BUNDLED, PAPERS

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class Options:
    """What a call adds to an experiment file, or says in place of one.

    `algorithms` and `datasets` add to every comparison. `settings` has keys of an experiment file, and wins
    over the file; there `search` and `select` apply to the added algorithms, or to all if none is added.
    """

    algorithms: Sequence[str | Method] = ()
    datasets: Sequence[str | os.PathLike[str] | Dataset] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)


def experiment_path(name: str | os.PathLike[str]) -> Path:
    """A user's file, or the bundled file of the paper with this name."""
    path = Path(name)
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    return BUNDLED / "experiments" / f"{match_name(path.name, PAPERS, 'experiment file or paper')}.toml"


def assemble(file: str | os.PathLike[str] | None, options: Options) -> Experiment:
    path = None if file is None else experiment_path(file)
    assembly = _Assembly(_read(path) if path else {}, path, _given(options.settings), options)
    return assembly.experiment().check()


def style_of(settings: Mapping[str, Any]) -> Style:
    return Style(**{key: value for key, value in _given(settings).items() if key in STYLE_KEYS})


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return checked({key: value for key, value in settings.items() if value is not None}, EXPERIMENT_KEYS)


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: an experiment file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        return checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), EXPERIMENT_KEYS)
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
        self._added_data = [
            DataSource(data if isinstance(data, Dataset) else os.fspath(data), self._given.get("labels"))
            for data in self._options.datasets
        ]
        self._added = self._added_methods()
        try:
            self._methods = self._file_methods()
            sweeps = tuple(self._sweep(table) for table in self._file.get("sweeps", ()))
            tables = self._file.get("comparisons") or ([] if sweeps and not self._added else [{}])
            comparisons = tuple(self._comparison(table) for table in tables)
        except InputError as error:
            raise type(error)(f"{self._place}{error}") from None
        return Experiment(self._title, comparisons, sweeps, self._paper())

    def _added_methods(self) -> list[Method]:
        methods = [
            each if isinstance(each, Method) else Method.parse(each) for each in self._options.algorithms
        ]
        grid = self._options.grid
        for name in grid:
            if not any(method.has_parameter(name) for method in methods):
                raise InputError(
                    f"The grid names {name}, which is a parameter of no algorithm given beside it."
                )
        tuned = []
        for method in methods:
            own = {name: values for name, values in grid.items() if method.has_parameter(name)}
            tuned.append(self._tuned(method, {"grid": own, **self._given}))
        return tuned

    def _file_methods(self) -> dict[str, Method]:
        entries = self._file.get("algorithms", {})
        override = {} if self._added else self._given
        if not isinstance(entries, dict):
            listed = [self._tuned(Method.parse(text, self._folder), override) for text in entries]
            return {method.label: method for method in listed}
        methods = {}
        for label, table in entries.items():
            try:
                method = replace(Method.parse(table.get("use", label), self._folder), label=label)
                methods[label] = self._tuned(method, {**table, **override})
            except InputError as error:
                raise InputError(f"algorithms: {label}: {error}") from None
        return methods

    def _tuned(self, method: Method, own: Mapping[str, Any]) -> Method:
        settings = {**self._file, **own}
        if grid := own.get("grid"):
            method = method.with_grid(grid)
        search = settings.get("search", "grid" if grid else "none")
        if own.get("search", "none") != "none" and not (grid or method.algorithm.grid):
            logger.warning(f"{method.label} has no grid, so it is not searched. Give it your own.")
        return replace(
            method,
            search=search,
            select=settings.get("select", method.select),
            on={name: method.named(fixed) for name, fixed in own.get("on", {}).items()},
        )

    def _comparison(self, table: Mapping[str, Any], added: bool = True) -> Comparison:
        settings = {**self._file, "title": "", "numbers": {}, **table, **self._given}
        if not self._file.get("comparisons"):
            settings["numbers"] = table.get("numbers", self._file.get("numbers", {}))
        labels = [
            match_name(label, self._methods, "algorithm") for label in table.get("algorithms", self._methods)
        ]
        methods = (*(self._methods[label] for label in labels), *(self._added if added else ()))
        datasets = [self._data(entry) for entry in settings.get("datasets", ())]
        names = {data.name for data in datasets}
        datasets += [data for data in self._added_data if data.name not in names]
        if not methods or not datasets:
            missing = "algorithm (--algo)" if not methods else "data set (--dataset)"
            raise InputError(f"Name at least one {missing}.")
        self._check_on_names()
        style = Style(**{key: settings[key] for key in STYLE_KEYS if key in settings})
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
        return Comparison(settings["title"], tuple(datasets), methods, protocol, settings.get("scale"), style)

    def _sweep(self, table: Mapping[str, Any]) -> Sweep:
        return Sweep(**vars(self._comparison(table, added=False)), axes=table.get("vary", {}))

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
            labels = entry.get("labels", self._given.get("labels", self._file.get("labels")))
            if isinstance(labels, str) and labels.lower().endswith(".xml"):
                labels = self._beside_file(labels)
            self._sources[repr(entry)] = DataSource(
                self._beside_file(entry["path"]), labels, entry.get("name")
            )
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
