"""Under one revision, the defaults, grid and scores of each algorithm and step stay as they were recorded.

Stored and shipped rows rely on that. If a change is meant, raise the revision, run the shipped rows again,
and record it anew: python -m tests.algorithms.test_revisions NAME...
"""

import json
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.digests import digest
from mlbench.steps.registry import STEPS, Kind
from tests.algorithms.splits import generated

FILE = Path(__file__).with_name("revisions.json")
RECORDED = json.loads(FILE.read_text(encoding="utf-8"))
# Rounding grows with each step of these, so they take few. Where a margin is exactly 1, it decides a step.
CALM = {"ml-gal": {"max_iter": 8}, "glocal": {"max_iter": 1}}
# PyTorch's dropout draws other numbers on other kinds of processor.
NETWORKS = ("dela", "clif", "tabm", "deep-mlp")
CALM |= {
    name: {"epochs": 3, "validation": 0} | ({} if name == "clif" else {"dropout": 0}) for name in NETWORKS
}
ONLINE = {"eta": np.pi / 4}
# As a share of the largest score: ten times the most that other processors' kernels moved them, or more.
WITHIN, WIDER = 1e-4, {"glocal": 3e-2, "ml-loc": 5e-3, "lift": 1e-3} | dict.fromkeys(NETWORKS, 5e-4)

# The scores of these are their library's, so they are compared only under the recorded version.
LIBRARIES = {"boomer": "mlrl", "xgboost": "xgboost"}


def seeded(estimator):
    return estimator.set_params(random_state=0) if "random_state" in estimator.get_params() else estimator


def output_of_algorithm(algorithm, changes):
    settings = CALM.get(algorithm.name, ONLINE if algorithm.name.startswith(("falt", "omkmc")) else {})
    scores, labels = generated(n=80, q=3).predict(seeded(algorithm.create(**settings | changes)))
    return scores[:8], labels[:8]


def output_of_step(step):
    """Numbers and 0/1 values that show what the step did. One label is rare."""
    X, Y, X_test, _ = generated(n=80, q=3)
    Y, estimator = np.c_[Y, np.arange(80) < 6], seeded(step.estimator())
    if step.family == Kind.SELECTION:
        return estimator.set_params(keep=3).fit(X, Y).ranking_, estimator.get_support()
    if step.family == Kind.RESAMPLING:
        X, Y = estimator.fit_resample(X, Y)
        return np.append(X[-3:], len(X)), Y[-8:]
    scores = (Y + 2 * X[:, :4]) / 3
    folds = [(Y[start::3], scores[start::3]) for start in range(3)]
    decisions = estimator.fit(Y, folds).decide(X_test[:, :4])
    return decisions.sum(axis=0), decisions[:8]


def library_version(name):
    return metadata.version(sorted(metadata.packages_distributions()[LIBRARIES[name]])[0])


def observed(name, **changes):
    entry = (STEPS if name in STEPS.index else ALGORITHMS).entry(name)
    scores, labels = output_of_step(entry) if name in STEPS.index else output_of_algorithm(entry, changes)
    record = {
        "revision": entry.revision,
        "defaults": entry.create().get_params(),
        "grid": digest({name: list(values) for name, values in entry.grid.items()}),
        "labels": "".join(map(str, np.asarray(labels, int).ravel())),
        "scores": [float(f"{score:.7g}") for score in scores.ravel()],
    }
    return record | {"library": library_version(name)} if name in LIBRARIES else record


def differences(name, **changes):
    now, then, within = observed(name, **changes), RECORDED[name], WIDER.get(name, WITHIN)
    # A new parameter is no change, so long as its default gives the same scores.
    now = now | {"defaults": {key: now["defaults"].get(key) for key in then["defaults"]}}
    moved = np.abs(np.subtract(now["scores"], then["scores"])).max() > within * np.abs(then["scores"]).max()
    return [part for part in then if (moved if part == "scores" else now[part] != then[part])]


@pytest.mark.parametrize("name", [*ALGORITHMS.index, *STEPS.index])
def test_nothing_has_changed_under_this_revision(name):
    if name in LIBRARIES:
        assert ALGORITHMS.index[name].revision == RECORDED[name]["revision"]
        if not is_installed(name) or library_version(name) != RECORDED[name]["library"]:
            pytest.skip(f"{name} was recorded with version {RECORDED[name]['library']} of its library")
    if name in ALGORITHMS.index and not is_installed(extra := ALGORITHMS.index[name].extra):
        pytest.skip(f"needs the extra {extra}")
    assert differences(name) == []


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ml-gal", {"lambda2": 1.02 * 2**-5}),
        ("lsffsl", {"C": 4.08}),
        ("glocal", {"rho": 0.25}),
        ("omkmc-ik", {"alpha": 1.02 * 2**-5}),
        ("ml-loc", {"lambda1": 1.05}),
    ],
)
def test_a_term_that_is_a_little_off_is_noticed(name, change):
    assert "scores" in differences(name, **change)


if __name__ == "__main__":
    records = RECORDED | {name: observed(name) for name in sys.argv[1:]}
    lines = (f"{json.dumps(name)}: {json.dumps(records[name])}" for name in sorted(records))
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")
