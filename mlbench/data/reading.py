"""From the files of one data set, in any format, to a `Dataset`."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns import label_file
from mlbench.data.columns.labels import choose
from mlbench.data.columns.roles import Roles, to_dataset
from mlbench.data.copies import first_equal
from mlbench.data.dataset import Dataset, OverlapWarning
from mlbench.data.files import File, plain_name
from mlbench.data.formats import arff, delimited, frame, libsvm, matlab, npz, variables, workbook
from mlbench.data.sheet import Sheet, stack
from mlbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

# A format is a function from a file to its sheet, or to its named matrices.
READERS: dict[str, Callable[[File], Sheet]] = {
    ".arff": arff.read,
    **dict.fromkeys((".csv", ".tsv", ".tab", *workbook.SUFFIXES), delimited.read),
    **dict.fromkeys((".svm", ".libsvm", ".svmlight"), libsvm.read),
}
VARIABLE_READERS = {".mat": matlab.variables, ".npz": npz.variables, ".npy": npz.variables}

_ANY_TEXT = ("", ".txt", ".dat", ".data", ".train", ".test", ".t")
_NOTES = re.compile(r"read.?me|licen[cs]e|copying|notes?|citation|changes|description", re.IGNORECASE)
SUFFIXES = (*READERS, *VARIABLE_READERS, ".zip", *_ANY_TEXT)


def reader_of(file: File) -> Callable[[File], Sheet] | None:
    """What reads a file, by its ending or else by its content. None for an archive or a file of variables."""
    if file.suffix not in SUFFIXES:
        known = ", ".join((*READERS, *VARIABLE_READERS))
        raise InputError(f"{file.name}: cannot read {file.suffix}. Use {known} or .zip.")
    reader, start = READERS.get(file.suffix), file.content[:100_000]
    if file.suffix not in _ANY_TEXT and reader is not libsvm.read:
        return reader
    if libsvm.MATRIX_START.match(start):
        return libsvm.read_matrix
    if reader is None and re.search(rb"(?i)@attribute\s", start):
        return arff.read
    return libsvm.read if reader or re.search(rb"(?m)^[\d,]*[ \t]+\d+:\S", start) else delimited.read


def read_dataset(name: str, files: Mapping[str, File], roles: Roles) -> Dataset:
    """Read files by part: "full", or "train" and "test", or all three; and "labels", a Mulan XML file."""
    if "full" in files and files["full"].suffix == ".zip":
        files = _parts(files["full"])
    full = _sheet([files["full"]], roles) if "full" in files else None
    parts = _sheet([files["train"], files["test"]], roles) if "train" in files else None
    sheet, first = full or parts, files.get("full") or files["train"]
    assert sheet is not None
    keeps_labels_apart = sheet.labels and sheet.columns[sheet.labels[0]].is_unnamed
    labels = choose(sheet, None if keeps_labels_apart else roles.labels, files.get("labels"))
    dataset = to_dataset(name, replace(sheet, labels=labels), sheet.take(labels), _for_columns(first, roles))
    if full and parts:
        rows = _find_rows(parts, full)
        with warnings.catch_warnings(action="ignore", category=OverlapWarning):  # a run on the split warns
            return replace(dataset, given_split=(rows[: parts.train_rows], rows[parts.train_rows :]))
    return dataset


def read_frame(table: "pd.DataFrame", roles: Roles) -> Dataset:
    sheet = frame.read(table)
    labels = choose(sheet, roles.labels)
    return to_dataset("DataFrame", replace(sheet, labels=labels), sheet.take(labels), roles)


def read_apart(name: str, features: Sequence[File], labels: Sequence[File], roles: Roles) -> Dataset:
    """Read a file of features and a file of labels, or a train and a test file of each."""
    if len(features) != len(labels):
        names = ",".join(file.name for file in labels)
        raise InputError(f"{names}: give --labels one file for each file of features, as in TRAIN,TEST.")
    if len(features) == 2 and all(reader_of(file) is libsvm.read for file in features):
        sheet, targets = label_file.aligned(libsvm.read(*features), stack(*map(_labels_alone, labels)))
    else:
        parts = [
            label_file.aligned(features_alone(x, roles.features), _labels_alone(y))
            for x, y in zip(features, labels, strict=True)
        ]
        sheet, targets = (reduce(stack, sheets) for sheets in zip(*parts, strict=True))
    sheet = label_file.joined(sheet, targets)
    targets = replace(targets, columns=sheet.columns[-len(targets.columns) :])
    return to_dataset(name, sheet, targets, _for_columns(features[0], roles))


def features_alone(file: File, chosen: str | Sequence[str] | None = None) -> Sheet:
    """The sheet of a file that need not hold labels."""
    if file.suffix not in VARIABLE_READERS:
        return _sheet([file], Roles())
    found = VARIABLE_READERS[file.suffix](file)
    return variables.one_side(
        file.name, found, variables.FEATURES, variables.chosen(file.name, found, chosen)
    )


def _labels_alone(file: File) -> Sheet:
    if file.suffix in VARIABLE_READERS:
        return variables.one_side(file.name, VARIABLE_READERS[file.suffix](file), variables.LABELS)
    sheet = _sheet([file], Roles())
    return sheet.take(sheet.labels) if sheet.labels else sheet


def _for_columns(file: File, roles: Roles) -> Roles:
    """The roles, without a --features that has been spent on choosing variables."""
    read = VARIABLE_READERS.get(file.suffix)
    is_spent = roles.features and read and variables.chosen(file.name, read(file), roles.features)
    return replace(roles, features=None) if is_spent else roles


def _sheet(files: list[File], roles: Roles) -> Sheet:
    """The sheet of one file, or of a train file above a test file."""
    if all(reader_of(file) is libsvm.read for file in files):
        return libsvm.read(*files)
    first, *rest = sheets = [_read(file, roles) for file in files]
    for file, sheet in zip(files, sheets, strict=True):
        if not sheet.rows:
            raise InputError(f"{file.name}: there are no rows of data.")
        if rest and sheet.train_rows is not None:
            raise InputError(f"{file.name}: the file has a train and a test part of its own. Give it alone.")
    return stack(first, *rest) if rest else first


def _read(file: File, roles: Roles) -> Sheet:
    reader = reader_of(file)
    if reader is libsvm.read:
        raise InputError(f"{file.name}: both halves of a split must be LIBSVM files, or neither.")
    if reader:
        return reader(file)
    if file.suffix == ".zip":
        raise InputError(f"{file.name}: an archive must hold a whole data set. Give it alone, or unpack it.")
    found = VARIABLE_READERS[file.suffix](file)
    label_variable = roles.labels if isinstance(roles.labels, str) and roles.labels in found else None
    features = variables.chosen(file.name, found, roles.features)
    return variables.to_sheet(file.name, found, label_variable, roles.groups, features)


def _data_among(members: Sequence[File]) -> list[File]:
    """Those whose ending names a format; or else text in a known format; or else any text but notes."""
    if named := [member for member in members if member.suffix in (*READERS, *VARIABLE_READERS)]:
        return named
    texts = [
        member.unpacked()
        for member in members
        if member.suffix in _ANY_TEXT and not _NOTES.match(plain_name(member.name).name)
    ]
    known = [member for member in texts if reader_of(member) is not delimited.read]
    for member in texts if known else ():
        if member not in known:
            logger.info("%s is not read.", member.name)
    return known or texts


def _parts(archive: File) -> dict[str, File]:
    found = defaultdict(list)
    members = archive.members()
    xml = [member for member in members if member.suffix == ".xml"]
    for member in _data_among(members):
        part = re.search(r"(?<![a-z])(train|test)(?![a-z])", plain_name(member.name).name.lower())
        found[part[1] if part else "full"].append(member)
    data = [member for members in found.values() for member in members]
    if len(data) == 1:
        found = defaultdict(list, full=data)
    if not data or len(data) > len(found) or len(xml) > 1 or ("train" in found) != ("test" in found):
        names = ", ".join(plain_name(member.name).name for member in (data + xml)[:12]) or "no data file"
        raise InputError(
            f"{archive.name}: expected one data set, whole or as a train and a test file, but found {names}. "
            "Unpack it and name the files to read."
        )
    return {role: members[0].unpacked() for role, members in (found | {"labels": xml}).items() if members}


def _find_rows(parts: Sheet, full: Sheet) -> Array:
    """For each row of `parts`, the number of a row of `full` with exactly the same cells.

    Equal rows are handed out in turn. Only if the parts repeat a row more often than the full file does, as
    genbase's do once, is a number used twice.
    """
    keys = first_equal(stack(full, parts).values).tolist()
    unused = defaultdict(list)
    for row in reversed(range(full.rows)):
        unused[keys[row]].append(row)
    found = []
    for row, key in enumerate(keys[full.rows :]):
        if key not in unused:
            raise InputError(
                f"{parts.locate(row)}: {full.source} has no such row. Read the two parts by themselves."
            )
        found.append(unused[key].pop() if len(unused[key]) > 1 else unused[key][0])
    return np.array(found)
