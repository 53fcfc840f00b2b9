"""MATLAB files: v4 to v7 through SciPy, and v7.3, which is HDF5.

A struct's fields become variables such as `train.X`, and a cell is read as a list.
"""

import io
import logging
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabOpaque, matfile_version, varmats_from_mat

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.data.formats.variables import Variables
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

_OBJECT = "None"  # what SciPy calls every variable of a MATLAB class
_NUMERIC = {"double", "single", "logical", "sparse"} | {
    f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)
}
_HEADER_BYTES, _COMPRESSED = 128, 15

_Named = Iterator[tuple[str, Callable[[], Any]]]


def variables(file: File) -> Variables:
    if file.content.startswith(b"# Created by Octave"):
        raise InputError(f"{file.name}: this is Octave's text format. Save it with: save -v7 FILE")
    found = {}
    with _reading(file):
        listed = _Hdf5(file).variables() if file.content.startswith(b"MATLAB 7.3") else _v5_variables(file)
        for name, read in listed:
            found[name] = cache(read)
            limits.require_at_most(limits.MAX_VARIABLES, len(found), "variables", file.name)
    return found


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage surfaces in SciPy and h5py as errors of many types
        raise InputError(f"{file.name}: not a MATLAB file, or cut off or damaged ({error}).") from error


def _v5_variables(file: File) -> _Named:
    """One at a time, since SciPy cannot even list a file that holds a string or a table."""
    whole = io.BytesIO(file.content)
    for listed, stream in varmats_from_mat(whole) if matfile_version(whole)[0] else [("version 4", whole)]:
        if listed == _OBJECT:
            logger.info(
                "%s: a string, table or other MATLAB object is not read. If it holds the data, convert it "
                "with table2array or double.",
                file.name,
            )
        elif listed:  # the objects' contents come last, without a name
            for name, shape, kind in whosmat(stream):
                read = partial(_read_v5, file, stream, name, shape, kind)
                fields = []
                if kind == "struct" and shape == (1, 1):
                    with suppress(InputError):  # which matters only if the struct is asked for
                        fields = list(_fields(name, read()))
                yield from fields or [(name, read)]


def _fields(name: str, value: Any) -> _Named:
    is_struct = isinstance(value, np.ndarray) and value.dtype.names and not isinstance(value, MatlabOpaque)
    if is_struct and value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}.{field}", value[field].item())
    else:
        yield name, partial(_plain, value)


def _plain(value: Any) -> Any:
    if sparse.issparse(value):
        value = sparse.csc_array(value)
        value.check_format()
    elif isinstance(value, np.ndarray) and value.dtype == object:
        return [_plain(item) for item in value.ravel(order="F")]
    return value


def _read_v5(file: File, stream: io.BytesIO, name: str, shape: tuple[int, ...], kind: str) -> Any:
    if kind not in (*_NUMERIC, "cell", "struct"):
        return None
    place = f"{file.name}, variable {name!r}"
    with _reading(file):
        # SciPy tells neither what a cell or struct holds, nor whether a logical matrix is sparse.
        if kind in ("cell", "struct"):
            _require_small_unpacked(stream, limits.unpacked_limit(len(file.content)), place)
        elif kind == "logical":
            _require_small_unpacked(stream, limits.MAX_BYTES // 8, place)
        limits.require_shape(shape, place, is_sparse=kind in ("sparse", "logical"))
        return _plain(loadmat(stream, variable_names=[name])[name])


def _require_small_unpacked(stream: io.BytesIO, limit: int, place: str) -> None:
    stream.seek(_HEADER_BYTES)
    if _COMPRESSED not in stream.read(8)[:4]:
        return
    unpacker, size = zlib.decompressobj(), 0
    while piece := stream.read(1 << 12):
        size += len(unpacker.decompress(piece))
        if size > limit:
            raise InputError(f"{place}: unpacks to over {limit:,} bytes, which is past the limit.")


class _Hdf5:
    """The variables of a v7.3 file. All that is read from it counts towards one limit."""

    def __init__(self, file: File) -> None:
        try:
            import h5py
        except ImportError:
            raise InputError(
                f"{file.name}: a MATLAB v7.3 file needs the package h5py. Install it, or save with -v7."
            ) from None
        self._h5py, self._file = h5py, file
        self._root = h5py.File(io.BytesIO(file.content))
        self._n_cells = 0

    def variables(self, group: Any = None, prefix: str = "") -> _Named:
        group = self._root if group is None else group
        limits.require_at_most(limits.MAX_NESTING, prefix.count("."), "levels of nesting", self._file.name)
        for key in (key for key in group if not key.startswith("#")):
            is_here = isinstance(group.get(key, getlink=True), self._h5py.HardLink)
            if is_here and group[key].attrs.get("MATLAB_class") == b"struct" and hasattr(group[key], "keys"):
                yield from self.variables(group[key], f"{prefix}{key}.")
            else:
                yield prefix + key, partial(self._variable, group, key, prefix + key)

    def _variable(self, group: Any, key: str, name: str) -> Any:
        place = f"{self._file.name}, variable {name!r}"
        with _reading(self._file):
            return self._value(self._member(group, key, place), place, may_be_cell=True)

    def _member(self, group: Any, key: str, place: str) -> Any:
        if not isinstance(group.get(key, getlink=True), self._h5py.HardLink):
            raise InputError(f"{place}: the data lie outside the file.")
        return group[key]

    def _value(self, node: Any, place: str, may_be_cell: bool = False) -> Any:
        kind = node.attrs.get("MATLAB_class")
        if kind == b"char" or "MATLAB_empty" in node.attrs or "MATLAB_object_decode" in node.attrs:
            return None
        if "MATLAB_sparse" in node.attrs:
            return self._sparse(node, place)
        if isinstance(node, self._h5py.Group):
            return None
        if kind == b"cell" and may_be_cell:
            limits.require_at_most(limits.MAX_VARIABLES, node.size, "matrices", place)
            return [self._value(self._root[each], place) for each in self._array(node, place).ravel()]
        return self._array(node, place).T if node.dtype.kind in "biuf" else None

    def _array(self, node: Any, place: str) -> Any:
        if node.external or node.is_virtual:
            raise InputError(f"{place}: the data lie outside the file.")
        limits.require_shape(node.shape if node.ndim > 1 else (node.size // 10 + 1, 10), place)
        self._n_cells += math.prod(node.shape)
        limits.require_at_most(limits.MAX_BYTES, 8 * self._n_cells, "bytes", self._file.name)
        return np.asarray(node)

    def _sparse(self, group: Any, place: str) -> sparse.csc_array:
        def part(key: str) -> Any:
            return self._array(self._member(group, key, place), place)

        starts = part("jc").astype(np.int64)
        shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
        limits.require_shape(shape, place, is_sparse=True)
        if "data" not in group:
            return sparse.csc_array(shape)
        return _plain(sparse.csc_array((part("data"), part("ir").astype(np.int64), starts), shape=shape))
