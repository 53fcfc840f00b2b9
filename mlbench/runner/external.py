"""Algorithms in other languages: the splits go out as files, and scores come back as rows."""

import base64
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from mlbench.arrays import Array, Matrix, dense
from mlbench.data import read_matrix
from mlbench.errors import InputError
from mlbench.experiment.experiment import DataSource
from mlbench.experiment.splits import splits_of
from mlbench.measures import evaluate_all
from mlbench.protocol import Protocol
from mlbench.resources import replacing, write_text
from mlbench.runner.features import prepared_features
from mlbench.store.row import FORMAT_VERSION, Row, data_summary, split_row

logger = logging.getLogger(__name__)

MANIFEST = "splits.json"
_ANSWERS = ("result.mat", "scores.csv", "predictions.csv")


def write_splits(
    sources: list[DataSource], protocol: Protocol, scaling: str | None, folder: Path, form: str
) -> int:
    """Write a folder for each split, and the manifest that `score` reads. Return how many there are."""
    if old := next((path for name in _ANSWERS for path in folder.glob(f"*/*/{name}")), None):
        raise InputError(
            f"{old} holds answers to earlier splits. Choose another --out folder, or empty this one."
        )
    names = [re.sub(r"[^\w.-]", "_", source.name) for source in sources]
    if len(set(map(str.casefold, names))) < len(names):
        raise InputError("Two data sets have the same name; rename a file to tell them apart.")
    planned = [splits_of(source.dataset, protocol) for source in sources]
    manifest = []
    for source, name, splits in zip(sources, names, planned, strict=True):
        dataset, its_scaling = source.dataset, scaling or source.scaling
        summary = data_summary(dataset)
        for split in splits:
            place = f"{name}/repeat{split.repeat:02}-fold{split.fold:02}"
            X_train, X_test = prepared_features(dataset, split.train, split.test, its_scaling)
            Y_train, Y_test = dataset.Y[split.train], dataset.Y[split.test]
            _write(
                {"X_train": X_train, "Y_train": Y_train, "X_test": X_test, "Y_test": Y_test},
                folder / place,
                form,
            )
            row = replace(split_row(source.name, dataset, protocol, split, its_scaling), data_summary=summary)
            # The manifest has its own copy of the truth, out of reach of a script that saves over the data.
            truth = base64.b64encode(np.packbits(Y_test).tobytes()).decode()
            manifest.append({"folder": place, "truth": truth, "row": asdict(row)})
    write_text(folder / MANIFEST, json.dumps({"format": FORMAT_VERSION, "splits": manifest}))
    return len(manifest)


def score_folder(folder: Path, name: str) -> list[Row]:
    """Rows for the answers in `folder`. A data set is scored whole or, without any answer, passed over."""
    splits = list(_manifest(folder))
    answered = {row.dataset for place, row, _ in splits if any((place / file).exists() for file in _ANSWERS)}
    if not answered:
        raise InputError(
            f"{splits[0][0]} has no result.mat, nor scores.csv and predictions.csv; nor has any other split."
        )
    for dataset in dict.fromkeys(row.dataset for _, row, _ in splits if row.dataset not in answered):
        logger.warning(f"{dataset} has no answers yet, and is left out.")
    return [
        replace(row, algorithm=name, method=f"external:{name}", measures=_measures(place, truth)).stamped()
        for place, row, truth in splits
        if row.dataset in answered
    ]


def _write(matrices: dict[str, Matrix], folder: Path, form: str) -> None:
    if form == "mat":
        with replacing(folder / "data.mat") as path:
            savemat(
                path, {name: matrix.astype(float) for name, matrix in matrices.items()}, do_compression=True
            )
        return
    for name, matrix in matrices.items():
        lines = (",".join(map(repr, row.tolist())) + "\n" for row in dense(matrix))
        write_text(folder / f"{name}.csv", "".join(lines))


def _manifest(folder: Path) -> Iterator[tuple[Path, Row, Array]]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} has no {MANIFEST}. Name the folder that `mlbench splits --out` wrote.")
    try:
        manifest: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer mlbench. Upgrade mlbench.")
        for split in manifest["splits"]:
            row = Row(**split["row"])
            shape = (row.n_test, row.data_summary["labels"])
            bits = np.unpackbits(np.frombuffer(base64.b64decode(split["truth"]), np.uint8))
            yield folder / split["folder"], row, bits[: shape[0] * shape[1]].reshape(shape)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Write the splits again.") from None


def _measures(folder: Path, truth: Array) -> dict[str, float]:
    scores, scores_place = _answer(folder, "scores", truth.shape)
    predictions, predictions_place = _answer(folder, "predictions", truth.shape)
    _refuse_cells(~np.isfinite(scores), scores, scores_place, "a score must be a finite number")
    absent = -1 if (predictions == -1).any() else 0
    _refuse_cells(
        ~np.isin(predictions, (absent, 1)), predictions, predictions_place, "predictions are 0/1 or -1/+1"
    )
    return evaluate_all(truth, scores, predictions == 1)


def _answer(folder: Path, name: str, shape: tuple[int, ...]) -> tuple[Array, str]:
    found = [path for path in (folder / "result.mat", folder / f"{name}.csv") if path.exists()]
    if len(found) != 1:
        amount = "both result.mat and" if found else "neither result.mat nor"
        raise InputError(f"{folder} has {amount} {name}.csv; it needs one of them.")
    place = f"{found[0]}, variable {name}" if found[0].suffix == ".mat" else str(found[0])
    matrix = read_matrix(found[0], name)
    if matrix.shape == shape:
        return matrix, place
    if matrix.shape == shape[::-1]:  # labels x rows, as many MATLAB packages return
        return matrix.T, place
    raise InputError(
        f"{place}: expected {shape[0]} rows and {shape[1]} labels, not {matrix.shape[0]} x {matrix.shape[1]}."
    )


def _refuse_cells(wrong: Array, matrix: Array, place: str, rule: str) -> None:
    for row, label in np.argwhere(wrong)[:1]:
        raise InputError(
            f"{place}: test row {row + 1}, label {label + 1} is {matrix[row, label]:g}, but {rule}."
        )
