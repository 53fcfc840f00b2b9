import pytest
from sklearn.linear_model import RidgeClassifier

import mlbench
from mlbench.algorithms import MLkNN
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.references import in_sentences
from mlbench.studies.quick import generated


def test_objects_and_texts_run_alike_and_a_changed_object_runs_again(inline, tmp_path):
    data = generated("d", 60, 5, 3)
    rows = mlbench.run({"object": MLkNN(k=3), "text": "ml-knn[k=3]"}, data, cv=2, results=tmp_path)
    by_label = rows.groupby("algorithm").average_precision.apply(list)
    assert by_label["object"] == by_label["text"]
    weak, strong = (mlbench.run(RidgeClassifier(alpha), data, cv=2, results=tmp_path) for alpha in (1e6, 0.1))
    assert weak.hamming_loss.mean() > strong.hamming_loss.mean()
    assert len(mlbench.load_results(tmp_path)) == 6
    assert "RidgeClassifier" in mlbench.make_report(results=tmp_path, format="latex")


def test_every_public_name_can_be_had():
    assert all(callable(getattr(mlbench, name)) for name in mlbench.__all__)
    with pytest.raises(AttributeError):
        mlbench.rnu  # noqa: B018


def test_algos_describes_every_algorithm(cli):
    listing = cli("algos").stdout
    for name, algorithm in ALGORITHMS.entries().items():
        assert f"\n  {name} " in listing
        details = cli("algos", name.upper()).stdout
        assert in_sentences(algorithm.citation) in details
        assert f"Basis: {algorithm.basis}" in details
    assert "lambda: 0, 2^-7, 2^-6, 2^-5" in cli("algos", "lsffsl").stdout
