"""Small files in each format, written without the code under test."""

import io
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from mlbench.arrays import dense
from mlbench.data import load
from mlbench.errors import InputError

X = np.array([[1.5, 0, -2], [0, 0.25, 3], [4, 0, 0], [0, 7, 0.5]])
Y = np.array([[1, 0], [0, 1], [1, 1], [0, 0]])

CSV = "a,b,c,p,q\n1.5,0,-2,1,0\n0,0.25,3,0,1\n4,0,0,1,1\n0,7,0.5,0,0\n"
ARFF = (
    "@relation 'r: -C -2'\n@attribute a numeric\n@attribute b numeric\n@attribute c numeric\n"
    "@attribute p {0,1}\n@attribute q {0,1}\n@data\n" + CSV.partition("\n")[2]
)
LIBSVM = "0 1:1.5 3:-2\n1 2:0.25 3:3\n0,1 1:4\n 2:7 3:0.5\n"


def xml(*names):
    labels = "".join(f'<label name="{name}"/>' for name in names)
    return f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>'


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def npz(**variables):
    stream = io.BytesIO()
    np.savez_compressed(stream, **variables)
    return stream.getvalue()


def mat5(**variables):
    stream = io.BytesIO()
    savemat(stream, variables, do_compression=True)
    return stream.getvalue()


def cell(*items):
    array = np.empty((1, len(items)), object)
    for k, item in enumerate(items):
        array[0, k] = item
    return array


def _store(parent, name, value):
    h5py = pytest.importorskip("h5py")
    if isinstance(value, dict):
        parent.create_group(name).attrs["MATLAB_class"] = np.bytes_("struct")
        for field, item in value.items():
            _store(parent[name], field, item)
    elif sparse.issparse(value):
        value, group = sparse.csc_array(value), parent.create_group(name)
        group.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        group["jc"] = value.indptr.astype(np.uint64)
        if value.nnz:
            group["data"], group["ir"] = value.data, value.indices.astype(np.uint64)
    elif value.dtype == object:
        items = parent.file.require_group("#refs#")
        references = [[_store(items, str(len(items)), item).ref] for item in value.flat]
        parent.create_dataset(name, data=references, dtype=h5py.ref_dtype).attrs["MATLAB_class"] = np.bytes_(
            "cell"
        )
    else:
        parent[name] = value.T
    return parent[name]


def mat73(edit=None, **variables):
    """HDF5 behind MATLAB's header, with matrices transposed and sparse ones as groups."""
    h5py = pytest.importorskip("h5py")
    stream = io.BytesIO()
    with h5py.File(stream, "w", userblock_size=512) as hdf:
        for name, value in variables.items():
            _store(hdf, name, value)
        if edit:
            edit(hdf)
    return b"MATLAB 7.3 MAT-file".ljust(512) + stream.getvalue()[512:]


def assert_holds(dataset, features=X, labels=Y):
    np.testing.assert_array_equal(dense(dataset.X), features)
    np.testing.assert_array_equal(dataset.Y, labels)
    assert (dataset.X.dtype, dataset.Y.dtype) == (np.float64, np.int64)


def refusal(source, labels=None, **options):
    """The one line with which `load` refuses a source."""
    with pytest.raises(InputError) as caught:
        load(source, labels, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
