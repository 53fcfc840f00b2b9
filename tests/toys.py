"""Small data, small user algorithms and made-up rows, shared by the tests."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd

from mlbench.measures import COLUMNS
from mlbench.report.analysis.results import Entry
from mlbench.store.records import Records
from mlbench.store.row import RowReader
from mlbench.studies.quick import generated

# Every fit leaves a line in fits.log beside the file, so that a test can count what ran.
RIDGE = '''
import os, time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator


class Ridge(BaseEstimator):
    """Least squares."""

    def __init__(self, alpha=1.0, act="", pause=0.0, random_state=None):
        self.alpha, self.act, self.pause, self.random_state = alpha, act, pause, random_state

    def fit(self, X, Y):
        with open(Path(__file__).with_name("fits.log"), "a") as log:
            log.write(f"{os.getpid()}\\n")
        time.sleep(self.pause)
        if self.act == "raise":
            raise RuntimeError("my own bug")
        if self.act == "crash":
            os._exit(3)
        if self.act == "print":
            print("chatter")
        X = np.c_[X, np.ones(len(X))]
        self.W_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ (2 * Y - 1))
        self.W_ += np.random.default_rng(self.random_state).normal(0, 0.05, self.W_.shape)
        return self

    def decision_function(self, X):
        return np.c_[X, np.ones(len(X))] @ self.W_ * (np.nan if self.act == "nan" else 1)

    def predict(self, X):
        return self.decision_function(X) > 0
'''


def write_data(path, rows=60):
    dataset = generated(Path(path).stem, rows, 6, 3)
    np.savez(path, X=dataset.X, Y=dataset.Y)
    return dataset


def fits():
    return len(Path("fits.log").read_text().splitlines()) if Path("fits.log").exists() else 0


def parsed(text):
    return list(csv.DictReader(io.StringIO(text)))


def figures(cli, *arguments):
    """Each exported task's measures, without the times and stamps that differ from run to run."""
    return {
        (row["dataset"], row["algorithm"], row["repeat"], row["fold"]): [row[column] for column in COLUMNS]
        for row in parsed(cli("export", *arguments).stdout)
    }


def made_up(dataset, algorithm, values, **fields):
    """One row a fold, in which every measure has the given value."""
    defaults = {
        "cv": str(len(values)) if len(values) > 1 else "given",
        "method": algorithm,
        "revision": "1",
        "data": dataset,
        "data_summary": {"rows": 100, "features": 5, "labels": 4, "cardinality": 1.5},
        "machine": "a machine",
    }
    common = {"dataset": dataset, "algorithm": algorithm, "repeat": 1, **defaults, **fields}
    read = RowReader()
    common["cell"] = read(common).task.key_of_cell()
    return [
        read({"fold": fold, "split": f"s{fold}", "measures": dict.fromkeys(COLUMNS, value), **common})
        for fold, value in enumerate(values, 1)
    ]


def entry_of(rows):
    """What a report makes of one cell's rows."""
    return Entry.of(Records(rows).all[0])


def changed(row, **values):
    """The row with other values under some columns of an export."""
    return RowReader()(row.flat() | values)


def line(report, first_cell):
    """The cells after the first in a Markdown table's row."""
    found = next(text for text in report.splitlines() if text.startswith(f"| {first_cell} "))
    return [cell.strip() for cell in found.strip("|").split("|")][1:]


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def write_table(path, seed=0, rows=40, **more):
    """A CSV file with the features a to d, any further columns, and last the labels x, y and z."""
    dataset = generated(f"table {seed}", rows, 4, 3)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    columns = (
        dict(zip("abcd", dataset.X.T.round(4), strict=True))
        | more
        | dict(zip("xyz", dataset.Y.T, strict=True))
    )
    pd.DataFrame(columns).to_csv(path, index=False)
