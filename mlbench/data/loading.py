"""`load`: from what the user typed to a data set."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mlbench.data import catalogue
from mlbench.data.columns.labels import UnknownSpec
from mlbench.data.columns.roles import Roles
from mlbench.data.copies import first_equal
from mlbench.data.dataset import Dataset
from mlbench.data.files import File, plain_name
from mlbench.data.formats import arff
from mlbench.data.named import load_named
from mlbench.data.reading import SUFFIXES, read_apart, read_dataset, read_frame, reader_of
from mlbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


def load(
    source: "str | os.PathLike | pd.DataFrame",
    labels: str | os.PathLike | int | Sequence[str] | None = None,
    *,
    test: str | os.PathLike | None = None,
    groups: str | None = None,
    features: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    copies: str | None = None,
    drop: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    numeric: str | Sequence[str] | None = None,
    unknown: UnknownSpec = None,
    embed: str | os.PathLike | bool | None = None,
) -> Dataset:
    """Load a named data set, or one from files or a DataFrame.

    Parameters
    ----------
    source : a catalogue name, "kdis:NAME", a path, "TRAIN,TEST" for the two files of a given split, or a
        DataFrame.
    labels : which columns are the labels: a count (6 for the first six, -6 for the last six), names, a
        pattern such as "tag_*", or one column of tags. Or a file: Mulan's XML, or the labels themselves
        ("TRAIN,TEST" for two). Named sets, and formats that keep their labels apart, need none.
    test : the test file of a given split, whose training file is `source`.
    groups : the column or variable that says which rows belong together. It is no feature.
        By default it is a column that names subjects, such as `patient_id`; "none" turns that off.
    features : the names or patterns of the columns or variables to learn from, in place of all.
    text : columns of text. X gets their word counts, which a run weighs by tf-idf.
    copies : "together" or "apart": whether rows with equal features stay on one side of every split.
        The default is "together" for files, and the catalogue's choice for a named set.
    drop : columns to leave out.
    categorical, numeric : columns to read as categories or as numbers, whatever they look like. In a numeric
        one, a word is a missing value.
    unknown : what marks an unknown label, such as -1, beside an empty cell, NA and ?.
    embed : a sentence encoder's name or folder, or True for the default. X also gets its vectors of `text`.

    Raises
    ------
    InputError : a file cannot be read, or its labels are in doubt.
    DataUnavailable : a named set is not on this machine and cannot be downloaded.

    Examples
    --------
    >>> yeast = load("yeast")
    >>> yeast.X.shape, yeast.Y.shape, [len(part) for part in yeast.given_split]
    ((2417, 103), (2417, 14), [1500, 917])
    """
    if test is None and is_named(source):
        if features or text or drop or categorical or numeric or embed or unknown is not None:
            logger.info("%s is a named set, to which the options for columns do not apply.", source)
        dataset = load_named(catalogue.find(os.fspath(source)), groups, copies)
        _say_if_tied(dataset)
        return dataset
    roles = Roles(
        labels,
        features,
        text,
        groups,
        drop=drop,
        categorical=categorical,
        numeric=numeric,
        unknown=unknown,
        embed=embed,
    )
    if isinstance(source, str | os.PathLike):
        paths = paths_of(os.fspath(source)) if test is None else [_path(source), _path(test)]
        dataset = _read_files(paths, roles)
    elif test is None:
        dataset = read_frame(source, roles)
    else:
        raise InputError("A given split must be two files.")
    if copies:
        dataset = replace(dataset, copies=copies)
    _say_if_tied(dataset)
    _say_if_leaking(dataset)
    return dataset


def _read_files(paths: list[Path], roles: Roles) -> Dataset:
    parts = ["full"] if len(paths) == 1 else ["train", "test"]
    files = {part: File.read(path) for part, path in zip(parts, paths, strict=True)}
    if apart := label_paths(roles.labels):
        return read_apart(name_of(paths), list(files.values()), list(map(File.read, apart)), roles)
    if roles.labels is None and reader_of(files[parts[0]]) is arff.read and (xml := _xml_beside(paths[0])):
        files["labels"] = File.read(xml)
    return read_dataset(name_of(paths), files, roles)


def label_paths(labels: object) -> list[Path]:
    """The files that hold the labels, if that is what `labels` names. A column may be called `a.t` too."""
    if not isinstance(labels, str | os.PathLike):
        return []
    text = os.fspath(labels).strip()
    suffix = plain_name(text).suffix.lower()
    exists = any(_path(part.strip()).is_file() for part in (text, *text.split(",")))
    is_plainly_file = suffix in (".csv", ".tsv", ".txt", ".arff", ".xlsx", ".mat", ".npy", ".npz")
    return paths_of(text) if is_plainly_file or (suffix and suffix in SUFFIXES and exists) else []


def _say_if_tied(dataset: Dataset) -> None:
    if dataset.units is not None and dataset.units is not dataset.groups:
        logger.info(
            "%s: some rows have equal features. They stay on one side of every split that mlbench cuts, "
            "which leaves %d sets of rows; --copies apart undoes this.",
            dataset.name,
            dataset.units.max() + 1,
        )


def _say_if_leaking(dataset: Dataset) -> None:
    if dataset.given_split is None:
        return
    train, test = dataset.given_split
    if dataset.groups is not None and (n_seen := np.isin(dataset.groups[test], dataset.groups[train]).sum()):
        logger.warning(
            "%s: %d test rows share their %r with training rows, so --cv given is refused. "
            "Use folds, such as --cv 5, or give --groups none.",
            dataset.name,
            n_seen,
            dataset.group_column,
        )
    first, Y = first_equal(dataset.X), dataset.Y
    repeats = test[np.isin(first[test], first[train])]
    trained = {(first[row], Y[row].tobytes()) for row in train[np.isin(first[train], first[repeats])]}
    if n_shared := sum((first[row], Y[row].tobytes()) in trained for row in repeats):
        logger.warning(
            "%s: %d of the %d test rows are copies of training rows.", dataset.name, n_shared, len(test)
        )


def is_named(source: str | os.PathLike) -> bool:
    """Whether `source` is a name to look up, and not a path."""
    if not isinstance(source, str):
        return False
    if source.lower().startswith("kdis:") or source in catalogue.entries():
        return True
    return not re.search(r"[/\\.,]", source) and not Path(source).is_file()


def _path(text: str | os.PathLike) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises for an unknown user)


def paths_of(text: str) -> list[Path]:
    """One path, or the two on either side of a comma. A path may hold commas of its own."""
    if "," not in text or _path(text).exists():
        return [_path(text)]
    pairs = [
        [_path(text[: comma.start()].strip()), _path(text[comma.end() :].strip())]
        for comma in re.finditer(",", text)
    ]
    best = max(pairs, key=lambda pair: sum(map(Path.is_file, pair)))
    if not any(map(Path.is_file, best)):
        raise InputError(f"{text}: this is neither a file nor a pair of files, TRAIN,TEST.")
    return best


def _xml_beside(path: Path) -> Path | None:
    """The XML file whose name begins the ARFF's, as birds.xml does birds-train.arff."""
    stem = plain_name(path).stem.lower()
    found = [
        other
        for other in sorted(path.parent.iterdir())
        if (name := plain_name(other)).suffix.lower() == ".xml"
        and re.match(rf"{re.escape(name.stem.lower())}(?![a-z])", stem)
    ]
    return max(found, key=lambda other: len(plain_name(other).stem), default=None)


def name_of(paths: list[Path]) -> str:
    stem = plain_name(paths[0]).stem
    if len(paths) == 1:
        return stem
    shared = re.sub(r"(?i)(?<![a-z])train(ing)?(?![a-z])", "", stem).strip("-_. ")
    return shared or paths[0].resolve().parent.name or stem
