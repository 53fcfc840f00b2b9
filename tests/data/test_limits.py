"""Small files that ask for huge amounts of memory, read by a process that may not have it."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from scipy import sparse

from tests.data.samples import ARFF, LIBSVM, Y, mat5, mat73, xml, zipped

CAPPED_READER = """
import json, resource, sys
import h5py, psutil
from mlbench.data import load
from mlbench.errors import InputError

cap = psutil.Process().memory_info().vms + 80_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
messages = []
for path in sys.argv[1:]:
    try:
        messages.append(f"read {load(path).X.shape}")
    except InputError as error:
        messages.append(str(error))
print(json.dumps(messages))
"""
MEGABYTE = b"0" * 1_000_000


def zip_bomb():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("d.arff", "w") as member:
        for _ in range(110):
            member.write(MEGABYTE)
    return stream.getvalue()


def npz_with_huge_shape():
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    return zipped({"X.npy": stream.getvalue()})


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
@pytest.mark.slow
def test_oversized_input_is_refused_within_a_memory_cap(saved):
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9))
    saved("entities.xml", f'<!DOCTYPE labels [<!ENTITY e0 "ha">{entities}]>{xml("&e9;")}')
    saved("deep.xml", '<label name="p">' * 100_000)
    tall = sparse.csc_array((2 * 10**9, 1))
    cases = {
        "index.arff": (ARFF + f"{{{10**12} 1}}", "line 12: index 1000000000000 is past"),
        "index.svm": (LIBSVM + f"0 {10**12}:1", "line 5: 1,000,000,000,000 features is past the limit"),
        "label.svm": (LIBSVM + f"{10**12} 1:1", "labels is past the limit"),
        "sizes.svm": (f"4 {10**12} 2\n{LIBSVM}", "line 1"),
        "cells.svm": ("99999 1:1\n" * 30_000, "label cells is past the limit"),
        "bomb.arff.gz": (gzip.compress(MEGABYTE) * 5_000, "unpacks to over"),
        "bomb.csv.bz2": (bz2.compress(MEGABYTE) * 200, "unpacks to over"),
        "bomb.csv.xz": (lzma.compress(MEGABYTE, preset=0) * 200, "unpacks to over"),
        "bomb.zip": (zip_bomb(), "unpacks to over"),
        "many.zip": (zipped({f"{k}.arff": "" for k in range(1001)}), "members is past the limit"),
        "entities.arff": (ARFF, "may not declare XML entities"),
        "deep.arff": (ARFF, "levels of nesting is past the limit"),
        "huge.npz": (npz_with_huge_shape(), "bytes is past the limit"),
        "huge.mat": (
            mat73(lambda hdf: hdf.create_dataset("X", (10**6, 10**6), float, chunks=True), Y=Y),
            "limit",
        ),
        "tall.mat": (mat5(X=tall, Y=tall), "rows or columns is past the limit"),
        "tall73.mat": (mat73(X=tall, Y=tall), "rows or columns is past the limit"),
        "wide-but-fine.svm": (LIBSVM + "0 100000:1", "read (5, 100000)"),
    }
    paths = [saved(name, content) for name, (content, _) in cases.items()]
    result = subprocess.run([sys.executable, "-c", CAPPED_READER, *paths], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for (_, cause), message in zip(cases.values(), json.loads(result.stdout), strict=True):
        assert cause in message
