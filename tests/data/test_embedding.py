"""--embed, on the real default model."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlbench
from mlbench.algorithms import AutoRidge
from mlbench.data import load
from mlbench.data.columns import encoder
from mlbench.data.new_rows import NewRows
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.model.model import Model
from mlbench.resources import DEFAULT_ENCODER

ANIMALS = ["dog", "horse", "rabbit", "sheep", "tiger", "goat", "wolf", "monkey", "zebra", "donkey"]
VEHICLES = ["car", "truck", "bus", "motorcycle", "van", "taxi", "tractor", "jeep", "scooter", "tram"]
FRAME = pd.DataFrame(
    {"text": ANIMALS + VEHICLES, "animal": [1] * 10 + [0] * 10, "vehicle": [0] * 10 + [1] * 10}
)
READING = {"labels": "animal,vehicle", "text": "text"}


@pytest.fixture(scope="module")
def model():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLBENCH_OFFLINE")
        try:
            return encoder.find_model(DEFAULT_ENCODER)
        except InputError as error:
            pytest.skip(str(error))


@pytest.fixture
def folder(model, tmp_path):
    return Path(shutil.copytree(model.folder, tmp_path / "copy"))


def test_a_vector_is_the_mean_of_the_tokens_whatever_stands_beside_it(model):
    texts = ["The cat sits outside", "A man is playing guitar", "The dog plays in the garden", "Hi"]
    vectors, _ = model.encode(texts)
    ids = np.array([model._tokenizer.encode(texts[0]).ids], np.int64)  # padded, as tokenizer.json has it
    mask = (ids > 0).astype(np.int64)
    [tokens] = model._session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
    mean = tokens[0, mask[0] == 1].mean(axis=0)
    np.testing.assert_allclose(vectors[0], mean / np.linalg.norm(mean), atol=1e-5)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.1


def test_it_labels_words_that_no_training_row_has(model, cli, inline):
    FRAME.to_csv("t.csv", index=False)
    rows = [mlbench.run("ridge", "t.csv", cv=2, embed=embed, **READING) for embed in (False, True)]
    assert rows[0].macro_auc.mean() == 0.5
    assert rows[1].macro_auc.mean() > 0.95
    said = cli(
        "run", "--dataset", "t.csv", "--labels", -2, "--text", "text", "--embed", "--algo", "ridge", "--cv", 2
    )
    assert "2 already stored" in said.stderr
    assert "for English" in said.stderr
    assert f"by {DEFAULT_ENCODER} (commit {model.commit[:7]})" in mlbench.make_report(format="html")


def test_each_text_is_embedded_once_and_cut_ones_are_counted(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MLBENCH_CACHE", str(tmp_path))
    seen, encode = [], type(model).encode
    monkeypatch.setattr(type(model), "encode", lambda self, texts: seen.extend(texts) or encode(self, texts))
    frame = FRAME.assign(text=["dog", "", "word " * 300, "word " * 400, "car"] * 4)
    for _ in range(2):
        caplog.clear()
        X = load(frame, embed=True, **READING).X[:, :384].toarray()
        assert "8 of 20 texts are cut at the model's 128 tokens" in caplog.text
    assert len([text for text in seen if text != "a"]) == 4  # "a" finds the model's width
    np.testing.assert_allclose(np.linalg.norm(X[:5], axis=1), [1, 0, 1, 1, 1], atol=1e-6)
    np.testing.assert_allclose(X[2], X[3], atol=1e-6)


def test_a_damaged_cache_costs_only_time(model, tmp_path, monkeypatch, caplog):
    expected = load(FRAME, embed=True, **READING).X.toarray()
    monkeypatch.setenv("MLBENCH_CACHE", str(tmp_path))
    (tmp_path / "embeddings").mkdir()
    (tmp_path / "embeddings" / f"{model.revision}.sqlite").write_text("not a database")
    np.testing.assert_allclose(load(FRAME, embed=True, **READING).X.toarray(), expected, atol=1e-6)
    assert "cannot be kept" in caplog.text


def test_a_folder_is_known_by_its_content_and_new_rows_are_embedded_alike(folder, tmp_path):
    dataset = load(FRAME, embed=folder, **READING)
    assert dataset.fingerprint == load(FRAME, embed=True, **READING).fingerprint
    other = replace(dataset.coding, embedding=replace(dataset.coding.embedding, revision="other"))
    assert dataset.fingerprint != replace(dataset, coding=other).fingerprint
    FRAME[["text"]].to_csv(new := tmp_path / "new.csv", index=False)
    assert (next(NewRows.read(new, dataset.coding).batches) != dataset.X).nnz == 0
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    with pytest.raises(InputError, match="has changed since"):
        next(NewRows.read(new, dataset.coding).batches)
    (folder / "onnx/model.onnx").write_text("cut short")
    with pytest.raises(InputError, match="cannot be used as a sentence encoder"):
        load(FRAME, embed=folder, **READING)


def test_a_saved_model_knows_its_encoder(model, folder, cli, monkeypatch):
    monkeypatch.setattr("mlbench.stats.estimate.DRAWS", 2)
    monkeypatch.setattr("mlbench.data.columns.coding._BATCH_ROWS", (8, 8))
    trained = mlbench.train(FRAME, algorithms="ridge", embed=folder, cv=2, **READING)
    trained.save("m")
    assert trained.summary["embedding"]["revision"] == model.revision
    pd.DataFrame({"text": ["cow", "lorry", "pig " * 200] * 4}).to_csv("new.csv", index=False)
    said = cli("predict", "m", "--on", "new.csv")
    scores = trained.predict("new.csv").score_animal
    assert min(scores[0], scores[9]) > max(scores[1], scores[10])
    assert said.stderr.count("are cut") == said.stderr.count("4 of 12 texts are cut") == 1
    folder.rename("moved")
    assert "no such folder" in cli("predict", "m", "--on", "new.csv", status=2).stderr
    assert cli("predict", "m", "--on", "new.csv", "--embed", "moved").stdout == said.stdout
    Path("moved/sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    assert "other files" in cli("predict", "m", "--on", "new.csv", "--embed", "moved", status=2).stderr


def test_embeddings_change_no_split_and_are_not_scaled(model):
    frame = FRAME.assign(text=["Dog!", *FRAME.text[:-1]], size=np.linspace(3, 9, 20))
    dataset = load(frame, embed=True, drop="size", **READING)
    np.testing.assert_array_equal(dataset.units, load(frame, drop="size", **READING).units)
    dataset = load(frame, embed=True, **READING)
    fitted = Model(Method.parse("mutual-info[keep=300]+ridge"), "minmax", 0).fit(dataset)
    X = fitted.features_.transform(dataset.X)
    assert (X[:, :384] != dataset.X[:, :384]).nnz == 0
    assert X[:, [384]].max() == 1
    assert fitted.estimator_.embedded == fitted.before[0].get_support()[:384].sum()


@pytest.mark.parametrize("telling", [0, 1])
def test_the_stack_trusts_the_block_that_scores_held_out_rows_better(telling):
    blocks = np.random.default_rng(0).normal(size=(2, 200, 5))
    fitted = AutoRidge(embedded=5, random_state=0).fit(np.hstack(blocks), blocks[telling, :, :2] > 0)
    weights = {
        member.start // 5: weight
        for member, weight in zip(fitted.members_, fitted.stack_.weights, strict=True)
    }
    assert weights[telling] > 5 * weights[1 - telling]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"embed": "owner/absent"}, "give --embed FOLDER"),
        ({"embed": "no folder"}, "no such folder"),
        ({"embed": Path(__file__).parent}, "needs tokenizer.json"),
        ({"embed": True, "text": None}, "Name them with --text"),
    ],
)
def test_advice(model, options, advice):
    with pytest.raises(InputError, match=advice):
        load(FRAME, **READING | options)


def test_advice_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"pip install \"mlbench\[embed\]\""):
        load(FRAME, embed=True, **READING)
