import numpy as np

from mlbench.data.files import File
from mlbench.data.sheet import Column, Sheet


def read(file: File) -> Sheet:
    header, *rows = file.text().splitlines()
    return Sheet(file.name, tuple(map(Column, header.split(","))), np.loadtxt(rows, delimiter=","))
