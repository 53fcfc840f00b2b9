"""MATLAB files: v4 to v7 through SciPy, and v7.3, which is HDF5."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.data.formats.variables import Variables
from mlbench.errors import InputError

_NUMERIC = {"double", "single", "logical", "sparse"} | {
    f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)
}


def variables(file: File) -> Variables:
    if file.content.startswith(b"# Created by Octave"):
        raise InputError(f"{file.name}: this is Octave's text format. Save it with: save -v7 FILE")
    with _reading(file):
        if file.content.startswith(b"MATLAB 7.3"):
            import h5py

            with h5py.File(io.BytesIO(file.content)) as hdf:
                return {name: partial(_read_hdf5, file, name) for name in hdf if not name.startswith("#")}
        listed = whosmat(io.BytesIO(file.content))
        return {name: partial(_read_v5, file, name, shape, kind) for name, shape, kind in listed}


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage surfaces in SciPy and h5py as errors of many types
        raise InputError(f"{file.name}: not a MATLAB file, or cut off or damaged ({error}).") from error


def _read_v5(file: File, name: str, shape: tuple[int, ...], kind: str) -> Any:
    if kind not in _NUMERIC:
        return None
    limits.require_shape(shape, f"{file.name}, variable {name!r}", is_sparse=kind == "sparse")
    with _reading(file):
        value = loadmat(io.BytesIO(file.content), variable_names=[name])[name]
        if sparse.issparse(value):
            value = sparse.csc_array(value)
            value.check_format()
        return value


def _read_hdf5(file: File, name: str) -> Any:
    import h5py

    place = f"{file.name}, variable {name!r}"

    def read(group: h5py.Group, key: str) -> Any:
        node = group[key] if isinstance(group.get(key, getlink=True), h5py.HardLink) else None
        if node is None or (isinstance(node, h5py.Dataset) and (node.external or node.is_virtual)):
            raise InputError(f"{place}: the data lie outside the file.")
        if isinstance(node, h5py.Group):
            return node
        limits.require_shape(node.shape if node.ndim > 1 else (node.size // 10 + 1, 10), place)
        return np.asarray(node).T if node.dtype.kind in "biuf" else None

    with _reading(file), h5py.File(io.BytesIO(file.content)) as hdf:
        value = read(hdf, name)
        marks = hdf[name].attrs
        if marks.get("MATLAB_class") == b"char" or "MATLAB_empty" in marks:
            return None
        if "MATLAB_sparse" not in marks:
            return value
        starts = read(value, "jc").astype(np.int64)
        shape = int(marks["MATLAB_sparse"]), len(starts) - 1
        limits.require_shape(shape, place, is_sparse=True)
        if "data" not in value:
            return sparse.csc_array(shape)
        stored = sparse.csc_array(
            (read(value, "data"), read(value, "ir").astype(np.int64), starts), shape=shape
        )
        stored.check_format()
        return stored
