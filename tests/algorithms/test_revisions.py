"""Under one revision, an algorithm's defaults, grid and scores stay as they were recorded.

Stored and shipped rows rely on that. If a change is meant, raise the revision, run the algorithm's shipped
rows again, and record it anew: python -m tests.algorithms.test_revisions NAME...
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from mlbench.algorithms.registry import find_algorithm
from mlbench.digests import digest
from mlbench.experiment.method import Method
from tests.algorithms.splits import generated

FILE = Path(__file__).with_name("revisions.json")
RECORDED = json.loads(FILE.read_text(encoding="utf-8"))
# Rounding grows with each step of these, so they take few. Where a margin is exactly 1, it decides a step.
CALM = {"ml-gal": {"max_iter": 8}, "glocal": {"max_iter": 1}}
ONLINE = {"eta": np.pi / 4}
# As a share of the largest score: ten times the most that other processors' kernels moved them, or more.
WITHIN, WIDER = 1e-4, {"glocal": 3e-2, "ml-loc": 5e-3, "lift": 1e-3}


def observed(name, **changes):
    algorithm, split = find_algorithm(name), generated(n=80, q=3)
    settings = CALM.get(name, ONLINE if name.startswith(("falt", "omkmc")) else {}) | changes
    scores, labels = split.predict(Method("", algorithm, settings).create(seed=0))
    return {
        "revision": algorithm.revision,
        "defaults": algorithm.create().get_params(),
        "grid": digest({name: list(values) for name, values in algorithm.grid.items()}),
        "labels": "".join(map(str, np.asarray(labels[:8], int).ravel())),
        "scores": [float(f"{score:.7g}") for score in scores[:8].ravel()],
    }


def differences(name, **changes):
    now, then, within = observed(name, **changes), RECORDED[name], WIDER.get(name, WITHIN)
    # A new parameter is no change, so long as its default gives the same scores.
    now = now | {"defaults": {key: now["defaults"].get(key) for key in then["defaults"]}}
    moved = np.abs(np.subtract(now["scores"], then["scores"])).max() > within * np.abs(then["scores"]).max()
    return [part for part in then if (moved if part == "scores" else now[part] != then[part])]


@pytest.mark.parametrize("name", RECORDED)
def test_nothing_has_changed_under_this_revision(name):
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
