import io
from dataclasses import replace

import numpy as np
from scipy.io import loadmat

from mlbench.data.files import File
from mlbench.data.sheet import Sheet, from_matrices


def read(file: File) -> Sheet:
    v = loadmat(io.BytesIO(file.content))
    X = np.vstack([v["train_data"], v["test_data"]])
    Y = np.vstack([v["train_target"].T, v["test_target"].T])
    return replace(from_matrices(file.name, X, Y), train_rows=len(v["train_data"]))
