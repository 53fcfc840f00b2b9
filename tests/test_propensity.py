import json

import numpy as np
import pytest

import mlbench
from mlbench.errors import InputError
from mlbench.measures import Evaluation, LabelCounts
from mlbench.measures.further.propensity import inverse_propensities
from tests.toys import parsed

TRAINING = LabelCounts(100, np.array([50, 20, 5, 1]))
TRUTH = np.array([[1, 0, 1, 0], [0, 1, 0, 0], [1, 1, 0, 1]])
SCORES = np.array([[0.9, 0.6, 0.4, 0.1], [0.7, 0.8, 0.2, 0.3], [0.5, 0.2, 0.1, 0.6]])


def test_the_worked_example():
    assert inverse_propensities(TRAINING) == pytest.approx([1.682808, 2.103956, 3.131525, 4.605170], abs=1e-6)
    evaluation = Evaluation(TRUTH, SCORES, TRUTH, TRAINING)
    assert [evaluation.measure(f"psp@{k}") for k in (1, 2, 3)] == pytest.approx(
        [0.852782, 0.7393, 1], abs=1e-6
    )


def test_a_tie_earns_nothing_and_the_training_rows_are_needed():
    assert Evaluation(TRUTH, np.zeros((3, 4)), TRUTH, TRAINING).measure("psp@1") == 0
    with pytest.raises(InputError, match="how many training rows"):
        Evaluation(TRUTH, SCORES, TRUTH).measure("psp@1")


def test_kept_predictions_give_what_the_run_gives(cli, project, inline):
    run = ("run", "--algo", "plst", "--dataset", "a.npz", "--cv", 2)
    cli(*run, "--measure", "psp@2", "--results", "asked")
    cli(*run)
    rows = parsed(cli("export", "--results", "asked").stdout)
    mean = np.mean([json.loads(row["other_measures"])["psp@2"] for row in rows])
    assert f"{mean:.4f}" in cli("report", "--measure", "psp@2", "--digits", 4).stdout


def test_a_model_can_be_chosen_for_it(project, inline):
    model = mlbench.train("a.npz", algorithms="plst", search="light", trials=2, select="psp@1", cv=2)
    assert 0 < model.estimate["psp@1"] <= 1
