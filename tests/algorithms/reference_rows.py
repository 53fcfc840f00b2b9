"""The runs of other programs that `reference/canon.csv` and `reference/recent.csv` record."""

import csv
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mlbench.experiment.method import Method
from mlbench.model.estimators import create
from mlbench.spec.notation import parse_value
from tests.algorithms.splits import FIVE_MEASURES, Split, authors_scores, given_split

_STEPS = {
    "minmax_train": "minmax",
    "minmax_pm1_train": "symmetric",
    "zscore_train": "standard",
    "whiten_train": "whiten",
    "l2rows": "unit",
}


def with_hidden_labels(Y):
    """Two in five entries are 0."""
    rows, labels = np.indices(Y.shape)
    return np.where((rows + labels) % 5 < 2, 0, Y)


def with_false_labels(Y):
    """Row i gains the first two labels that it lacks, counting round from label i."""
    Y, q = Y.copy(), Y.shape[1]
    for i, row in enumerate(Y):
        row[[label % q for label in range(i, i + q) if not row[label % q]][:2]] = 1
    return Y


_TRAINING_LABELS = {"clean": lambda Y: Y, "hide40": with_hidden_labels, "add2": with_false_labels}


def training_split(dataset, labels="clean"):
    split = given_split(dataset, "none")
    return split._replace(Y=_TRAINING_LABELS[labels](split.Y))


class Case(NamedTuple):
    """One setting, and the five measures of each of its runs."""

    name: str
    split: Split
    parameters: dict
    runs: np.ndarray

    def model(self, seed=0, **changes):
        method = Method.parse(self.name)
        return create(method, method.names.named(self.parameters | changes), seed)

    def mean_figures(self, n_seeds, **changes):
        return np.mean([self.split.figures(self.model(seed, **changes)) for seed in range(n_seeds)], axis=0)

    def assert_matched(self, tolerance=1e-6):
        figures = self.split.figures(self.model())
        assert (abs(figures - self.runs) <= tolerance).all(), (self.parameters, figures, self.runs)

    def assert_matched_on_average(self, n_seeds, **changes):
        """Within 0.005 in Hamming loss, and 0.01 in ranking loss and average precision."""
        gaps = self.mean_figures(n_seeds, **changes) - self.runs.mean(axis=0)
        assert (abs(gaps[[0, 3, 4]]) <= [0.005, 0.01, 0.01]).all(), (self.parameters, gaps)


def reference_cases(shared, named_set, name, datasets=("emotions", "yeast"), without=()):
    """A method's settings, but for those that leak and those that mention a text in `without`."""
    runs = defaultdict(list)
    for file_name in ("canon", "recent"):
        with shared(f"reference/{file_name}.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                text = f"{row['params']} {row['preprocessing']}"
                is_unwanted = any(part in text for part in ("threshold_labels=true", "_and_test", *without))
                if row["method"] == name and row["dataset"] in datasets and not is_unwanted:
                    stated = tuple(pair for pair in row["params"].split(";") if not pair.startswith("run="))
                    figures = [float(row[measure]) for measure in FIVE_MEASURES]
                    runs[row["dataset"], row["preprocessing"], stated].append(figures)
    cases = []
    for (dataset, steps, stated), figures in runs.items():
        parameters = {key: parse_value(value) for key, value in (pair.split("=") for pair in stated)}
        parameters.pop("threshold_labels", None)
        parameters["preprocess"] = "+".join(_STEPS.get(step, step) for step in steps.split("+"))
        split = training_split(named_set(dataset), parameters.pop("train_labels", "clean"))
        cases.append(Case(name, split, parameters, np.array(figures)))
    return cases


def canon_prediction(shared, name):
    """The scores and decisions of a reference program on the test rows of emotions."""
    return np.hsplit(authors_scores(shared, f"canon-{name}"), 2)
