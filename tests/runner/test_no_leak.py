"""No fit, search, step or threshold sees a test row, a clean label under a condition, or a split group."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import mlbench
from mlbench.data.conditions import training_part
from mlbench.data.splits import splits_of
from mlbench.runner.jobs import Job
from mlbench.spec.protocol import Condition, Protocol
from mlbench.steps.base import BaseStep
from mlbench.steps.pcut import PCut
from mlbench.steps.scut import SCut
from mlbench.studies.quick import generated

SEEN = []
N_ROWS = 72


class Recorder:
    """Every feature is the row's number, so any of them says which rows it got."""

    def __init__(self, alpha=1):
        self.alpha = alpha

    def fit(self, X, Y):
        self.rows_, self.shares_ = X[:, 0], Y.mean(axis=0)
        SEEN.append(("fit", X[:, 0], Y))
        return self

    def decision_function(self, X):
        SEEN.append(("both", self.rows_, X[:, 0]))
        return np.sin(self.alpha * X[:, :1] + self.shares_)

    def predict(self, X):
        return np.zeros((len(X), len(self.shares_)))


@pytest.fixture
def jobs(inline, monkeypatch):
    """For each job: its training rows, and all that was fitted or scored in it."""
    log = []
    run, checked = Job.run, BaseStep._checked

    def logged_run(job, dataset):
        SEEN.clear()
        outcome = run(job, dataset)
        log.append((job, list(SEEN)))
        return outcome

    def logged_step(step, X, Y):
        SEEN.append(("step", X[:, 0], Y))
        return checked(step, X, Y)

    monkeypatch.setattr(Job, "run", logged_run)
    monkeypatch.setattr(BaseStep, "_checked", logged_step)
    for kind in (PCut, SCut):
        monkeypatch.setattr(
            kind,
            "fit",
            lambda self, Y, folds, fit=kind.fit: SEEN.append(("threshold", Y, folds)) or fit(self, Y, folds),
        )
    return log


@pytest.mark.parametrize(
    ("cv", "condition", "steps", "search"),
    [
        ("3", "hide=0.4", ("chi2[keep=2]", "ml-ros", Recorder(), "scut"), "grid"),
        ("2x0.3", "add=1", ("ml-ros", "mdfs[keep=2]", Recorder(), "pcut"), "light"),
        ("2", "train=0.6", ("grro[keep=2]", Recorder(), "pcut"), "fast"),
        ("0.4", "candidates", ("mutual-info[keep=2]", Recorder(), "scut"), "grid"),
    ],
)
@pytest.mark.parametrize("grouped", [False, True])
def test_nothing_leaks(jobs, tmp_path, cv, condition, steps, search, grouped):
    Y = generated("d", N_ROWS, 3, 4).Y
    Y[10:, 3] = 0
    groups = np.arange(N_ROWS) % 18 if grouped else None
    X = np.repeat(np.arange(N_ROWS, dtype=float)[:, np.newaxis], 3, axis=1)
    data = mlbench.Dataset("d", X, Y, scaling="none", groups=groups, candidates=Y | np.roll(Y, 1, axis=1))
    grid = {"Recorder.alpha": [1, 2]}
    rows = mlbench.run(
        [steps],
        data,
        cv=cv,
        condition=condition,
        search=search,
        select="macro_f1",
        rescale=False,  # the first column names the rows
        grid=grid,
        results=tmp_path,
    )
    assert not rows.error.any()

    protocol = Protocol.parse(cv).under(Condition.parse(condition))
    splits = {split.train.tobytes(): split for split in splits_of(data, protocol)}
    assert len(jobs) == 2 * len(splits)
    unit = np.arange(N_ROWS) if groups is None else groups
    for job, seen in jobs:
        split = splits[job.train.tobytes()]
        part = training_part(data, split.train, protocol)
        allowed = dict(zip(part.X[:, 0].astype(int), part.Y.tolist(), strict=True))
        assert not set(allowed) & set(split.test)
        assert not np.array_equal(part.Y, Y[split.train])
        assert {kind for kind, *_ in seen} == {"fit", "both", "step", "threshold"}
        for kind, first, second in seen:
            if kind in ("fit", "step"):
                assert [allowed[row] for row in first.astype(int)] == second.tolist()
            elif kind == "both":
                assert not set(unit[first.astype(int)]) & set(unit[second.astype(int)])
            else:
                truth = sorted(row for truth, _ in second for row in truth.tolist())
                assert truth == sorted(first.tolist())
                assert not Counter(map(tuple, truth)) - Counter(map(tuple, allowed.values()))
        tested = [second for kind, _, second in seen if kind == "both" and set(second) & set(split.test)]
        assert len(tested) == hasattr(job, "test")


def test_a_search_under_a_condition_chooses_alike_whatever_the_hidden_labels_were(inline, tmp_path):
    data = generated("d", 90, 5, 4)
    protocol = Protocol.parse("given").under(Condition("hide", 0.5))
    train, test = data.given_split
    Y = data.Y.copy()
    Y[train], Y[test] = training_part(data, train, protocol).Y, 1 - Y[test]
    scores = []
    for name, labels in (("honest", data.Y), ("spoiled", Y)):
        arguments = {
            "cv": "given",
            "condition": "hide=0.5",
            "grid": {"ml-knn.k": [2, 5, 9]},
            "results": tmp_path,
        }
        mlbench.run("mlsmote+mdfs[keep=3]+ml-knn+scut", replace(data, name=name, Y=labels), **arguments)
        [task] = mlbench.load_predictions("ml-knn", name, tmp_path)
        scores.append(np.c_[task.scores, task.predicted])
    np.testing.assert_array_equal(*scores)
