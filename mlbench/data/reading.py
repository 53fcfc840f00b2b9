"""From the files of one data set, in any format, to a `Dataset`."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from mlbench.arrays import Array
from mlbench.data.coding import to_dataset
from mlbench.data.dataset import Dataset, OverlapWarning
from mlbench.data.files import File, plain_name
from mlbench.data.formats import arff, delimited, libsvm, matlab, npz, variables
from mlbench.data.labels import LabelSpec, choose
from mlbench.data.sheet import Sheet, stack
from mlbench.errors import InputError

_FORMATS = {
    ".arff": "arff",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".svm": "libsvm",
    ".libsvm": "libsvm",
    ".svmlight": "libsvm",
    ".mat": "matlab",
    ".npz": "npz",
    ".zip": "zip",
}
_ANY_TEXT = ("", ".txt", ".dat", ".data", ".train", ".test", ".t")
VARIABLE_READERS = {"matlab": matlab.variables, "npz": npz.variables}


def format_of(file: File) -> str:
    if file.suffix in _FORMATS:
        return _FORMATS[file.suffix]
    if file.suffix not in _ANY_TEXT:
        raise InputError(
            f"{file.name}: cannot read {file.suffix}. Use ARFF, CSV, TSV, LIBSVM, .mat, .npz or .zip."
        )
    start = file.content[:100_000]
    if re.search(rb"(?i)@attribute\s", start):
        return "arff"
    return "libsvm" if re.search(rb"(?m)^[\d,]*[ \t]+\d+:\S", start) else "delimited"


def read_dataset(
    name: str, files: Mapping[str, File], spec: LabelSpec = None, groups: str | None = None
) -> Dataset:
    """Read files by role: "full", or "train" and "test", or all three; and "labels", a Mulan XML file."""
    if "full" in files and format_of(files["full"]) == "zip":
        files = _roles(files["full"])
    full = _sheet([files["full"]], spec, groups) if "full" in files else None
    parts = _sheet([files["train"], files["test"]], spec, groups) if "train" in files else None
    sheet = full or parts
    assert sheet is not None
    keeps_labels_apart = format_of(files.get("full") or files["train"]) not in ("arff", "delimited")
    if spec is not None and keeps_labels_apart and sheet.labels is not None:
        spec = None
    dataset = to_dataset(name, sheet, choose(sheet, spec, files.get("labels")), groups)
    if full and parts:
        rows = _find_rows(parts, full)
        with warnings.catch_warnings(action="ignore", category=OverlapWarning):  # a run on the split warns
            return replace(dataset, given_split=(rows[: parts.train_rows], rows[parts.train_rows :]))
    return dataset


def _sheet(files: list[File], spec: LabelSpec, groups: str | None) -> Sheet:
    """The sheet of one file, or of a train file above a test file."""
    if all(format_of(file) == "libsvm" for file in files):
        return libsvm.read(*files)
    first, *rest = sheets = [_read(file, spec, groups) for file in files]
    for file, sheet in zip(files, sheets, strict=True):
        if not sheet.rows:
            raise InputError(f"{file.name}: there are no rows of data.")
        if rest and sheet.train_rows is not None:
            raise InputError(f"{file.name}: the file has a train and a test part of its own. Give it alone.")
    return stack(first, *rest) if rest else first


def _read(file: File, spec: LabelSpec, groups: str | None) -> Sheet:
    kind = format_of(file)
    if kind in VARIABLE_READERS:
        found = VARIABLE_READERS[kind](file)
        label_variable = spec if isinstance(spec, str) and spec in found else None
        return variables.to_sheet(file.name, found, label_variable, groups)
    if kind == "zip":
        raise InputError(
            f"{file.name}: an archive cannot be one half of a split. Give it alone, or unpack it."
        )
    if kind == "libsvm":
        raise InputError(f"{file.name}: both halves of a split must be LIBSVM files, or neither.")
    return arff.read(file) if kind == "arff" else delimited.read(file)


def _roles(archive: File) -> dict[str, File]:
    found = defaultdict(list)
    for member in archive.members():
        if member.suffix == ".xml":
            found["labels"].append(member)
        elif _FORMATS.get(member.suffix, "zip") != "zip":
            part = re.search(r"(?<![a-z])(train|test)(?![a-z])", plain_name(member.name).stem.lower())
            found[part[1] if part else "full"].append(member)
    xml = found.pop("labels", [])
    data = [member for members in found.values() for member in members]
    if len(data) == 1:
        found = defaultdict(list, full=data)
    if not data or len(data) > len(found) or len(xml) > 1 or ("train" in found) != ("test" in found):
        names = ", ".join(plain_name(member.name).name for member in (data + xml)[:12]) or "no data file"
        raise InputError(
            f"{archive.name}: expected one data set, whole or as a train and a test file, but found {names}. "
            "Unpack it and name the files to read."
        )
    return {role: members[0].gunzipped() for role, members in (found | {"labels": xml}).items() if members}


def _find_rows(parts: Sheet, full: Sheet) -> Array:
    """For each row of `parts`, the number of a row of `full` with exactly the same cells.

    Equal rows are handed out in turn. Only if the parts repeat a row more often than the full file does, as
    genbase's do once, is a number used twice.
    """
    values = sparse.csr_array(stack(full, parts).values)
    values.eliminate_zeros()
    values.sort_indices()
    keys = [
        values.indices[start:stop].tobytes() + values.data[start:stop].tobytes()
        for start, stop in pairwise(values.indptr)
    ]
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
