"""Loading a named set, and finding its given split among the rows of the full file."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import sparse

from mlbench.arrays import Array
from mlbench.data.catalogue import Entry
from mlbench.data.coding import to_dataset
from mlbench.data.dataset import Dataset
from mlbench.data.download import obtain
from mlbench.data.formats import arff, delimited, matlab, mulan
from mlbench.data.sheet import Sheet, stack


def load_named(entry: Entry) -> Dataset:
    files = {role: obtain(entry, remote) for role, remote in entry.files.items()}
    xml = files.pop("labels", None)
    readers = {".arff": arff.read, ".mat": matlab.read, ".csv": delimited.read}
    sheets = {role: readers[file.suffix](file) for role, file in files.items()}
    parts = stack(sheets["train"], sheets["test"]) if "train" in sheets else None
    sheet = sheets.get("full") or parts
    assert sheet is not None and entry.labels
    if xml:
        labels = [sheet.names.index(name) for name in mulan.label_names(xml)]
    else:
        labels = list(sheet.labels or range(len(sheet.columns))[-entry.labels :])
    dataset = to_dataset(entry.name, replace(sheet, source=entry.name), labels)
    split = dataset.given_split
    if entry.split and entry.train_from is not None:
        train = entry.train_from + np.arange(entry.split[0])
        split = train, np.setdiff1d(np.arange(sheet.rows), train)
    elif parts is not None and parts is not sheet:
        rows = _find_rows(parts, sheet)
        split = rows[: parts.train_rows], rows[parts.train_rows :]
    return replace(dataset, given_split=split, scaling=entry.scaling)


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
        for start, stop in zip(values.indptr, values.indptr[1:], strict=False)
    ]
    unused = defaultdict(list)
    for row in reversed(range(full.rows)):
        unused[keys[row]].append(row)
    return np.array(
        [unused[key].pop() if len(unused[key]) > 1 else unused[key][0] for key in keys[full.rows :]]
    )
