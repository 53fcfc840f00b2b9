"""Algorithms in other languages: the splits go out as files, and scores come back as rows."""

import base64
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from mlbench.arrays import Array, Matrix, dense
from mlbench.data import read_matrix
from mlbench.data.conditions import training_part
from mlbench.digests import digest
from mlbench.errors import InputError
from mlbench.experiment.cell import protocol_fields
from mlbench.experiment.source import DataSource
from mlbench.measures import evaluate_all
from mlbench.measures.cells import LabelCounts
from mlbench.model.features import prepared_features
from mlbench.resources import relative_path
from mlbench.runner.tasks import key_of_cell, now, on_split, sizes
from mlbench.spec.identity import Identity
from mlbench.spec.protocol import Condition, Protocol
from mlbench.spec.request import Request
from mlbench.store.migration import upgraded
from mlbench.store.predictions import MAX_SCORES, Predictions, packed_predictions
from mlbench.store.row import FORMAT_VERSION, Row, RowReader, with_paths
from mlbench.unknown import has_unknown, with_nan
from mlbench.words import listed
from mlbench.writing import Writer, adopt

logger = logging.getLogger(__name__)

MANIFEST = "splits.json"
_ANSWERS = ("result.mat", "scores.csv", "predictions.csv")
_WRITTEN = (
    "data.mat",
    *(f"{name}.csv" for name in ("X_train", "Y_train", "X_test", "Y_test", "groups_train")),
)


@dataclass(frozen=True)
class SplitFiles:
    """What a split's folder gets. Test labels come only on request, so that nothing tunes on them."""

    form: str
    with_test_labels: bool = False
    unknown_as_zero: bool = False


@dataclass(frozen=True)
class _Written:
    """One split of the manifest. Its truth is out of reach of a script that saves over the data."""

    folder: Path
    row: Row
    truth: Array
    test_rows: Array | None
    label_names: Sequence[str]
    training: LabelCounts | None


def write_splits(
    sources: Sequence[DataSource],
    protocols: Sequence[Protocol],
    scaling: str | None,
    folder: Path,
    files: SplitFiles,
    writer: Writer,
) -> int:
    """Write a folder for each split, and the manifest that `score` reads. Return how many there are.

    Earlier splits of the same data sets are removed, and those of others stay.
    """
    parts = {
        _folder_name(source, protocol): (source, protocol) for source in sources for protocol in protocols
    }
    if len(set(map(str.casefold, parts))) < len(sources) * len(protocols):
        raise InputError("Two data sets have the same name; rename a file to tell them apart.")
    if old := next((path for name in parts for path in _answers_in(folder / name)), None):
        raise InputError(
            f"{old} holds answers to earlier splits. Choose another --out folder, or empty this one."
        )
    planned = {name: source.splits(protocol) for name, (source, protocol) in parts.items()}
    writer.check(folder / MANIFEST, _is_manifest)
    earlier = _entries(folder) if _is_manifest(folder / MANIFEST) else []
    if earlier:
        adopt(folder, (f"{entry['folder']}/{name}" for entry in earlier for name in _WRITTEN))
    replaced = f"(?i)({'|'.join(map(re.escape, parts))})/repeat[0-9]+-fold[0-9]+"
    kept, new = [entry for entry in earlier if not re.fullmatch(replaced, entry["folder"])], []
    n_with_nan = 0
    with writer.folder(folder, replaces=rf"{replaced}/[\w.]+") as staging:
        for name, (source, protocol) in parts.items():
            dataset, its_scaling = source.dataset, scaling or source.scaling
            common = Identity(**protocol_fields(protocol), **source.identity(protocol), scaling=its_scaling)
            cell = key_of_cell([on_split(common, split) for split in planned[name]])
            request = Request(dataset=source.name, cell=cell, **source.files)
            for split in planned[name]:
                place = f"{name}/repeat{split.repeat:02}-fold{split.fold:02}"
                training = training_part(dataset, split.train, protocol)
                X_train, X_test = prepared_features(
                    training.X, dataset.X[split.test], its_scaling, dataset.words, dataset.embedded
                )
                row = Row(request, on_split(common, split), sizes(source, split, common))
                if files.unknown_as_zero and training.unknown is not None:
                    row = row.with_result(parameters={"unknown_as_zero": True})
                Y_train = training.Y if files.unknown_as_zero else training.truth
                n_with_nan += has_unknown(Y_train)
                matrices = {"X_train": X_train, "Y_train": Y_train, "X_test": X_test}
                if files.with_test_labels:
                    matrices["Y_test"] = dataset.truth[split.test]
                if training.units is not None:
                    matrices["groups_train"] = training.units[:, np.newaxis] + 1
                writer.check_folder(folder, _write(matrices, staging, place, files.form))
                new.append(
                    {
                        "folder": place,
                        "truth": _as_text(dataset.Y[split.test]),
                        **(
                            {}
                            if dataset.unknown is None
                            else {"unknown": _as_text(dataset.unknown[split.test])}
                        ),
                        "row": with_paths(row.flat(), lambda path: relative_path(path, folder)),
                        "test_rows": split.test.tolist(),
                        "label_names": list(dataset.label_names),
                        "label_counts": LabelCounts.of(training.truth).counts.tolist(),
                    }
                )
        if earlier:  # should the move be cut short, no old truth must be left to judge new splits by
            _write_manifest(folder, kept, writer)
    _write_manifest(folder, kept + new, writer)
    for split_folder in (path for name in parts for path in (folder / name).glob("repeat*-fold*/")):
        if not any(split_folder.iterdir()):
            split_folder.rmdir()
    if n_with_nan:
        logger.warning(
            "Y_train has NaN for unknown labels. If your program cannot take that, give --unknown-as-zero."
        )
    return sum(map(len, planned.values()))


def score_folder(
    folder: Path, name: str, predictions: Predictions | None, levels: Sequence[Condition] = ()
) -> list[Row]:
    """Rows for the answers in `folder`. A data set is scored whole or, without any answer, passed over."""
    splits = list(_manifest(folder))
    listed_folders = {split.folder for split in splits}
    if stray := [
        path.parent.parent.name for path in _answers_in(folder, "*/*") if path.parent not in listed_folders
    ]:
        logger.warning(f"Answers in {listed(stray)} are not scored: {MANIFEST} does not list their splits.")
    for level in levels:
        if all(split.row.task.condition != level.in_effect for split in splits):
            raise InputError(
                f"{folder} has no splits for {level}. Write them with `mlbench splits --condition`."
            )
    splits = [
        split
        for split in splits
        if not levels or split.row.task.condition in (level.in_effect for level in levels)
    ]
    answered = {split.folder.parent for split in splits if any(_answers_in(split.folder, "."))}
    if not answered:
        place = splits[0].folder if splits else folder
        raise InputError(
            f"{place} has no result.mat, nor scores.csv and predictions.csv; nor has any other split."
        )
    for part in dict.fromkeys(split.folder.parent for split in splits if split.folder.parent not in answered):
        logger.warning(f"{part.name} has no answers yet, and is left out.")
    splits = [split for split in splits if split.folder.parent in answered]
    # Every answer is checked before any file is replaced.
    measures = [evaluate_all(split.truth, *_answers(split)) for split in splits]
    rows, asked_at = [], now()
    for split, figures in zip(splits, measures, strict=True):
        request = replace(
            split.row.request, label=name, cell=digest(split.row.request.cell, name), updated=asked_at
        )
        task = replace(split.row.task, method=f"external:{name}")
        row = Row(request, task, replace(split.row.result, measures=figures))
        if predictions and split.truth.size <= MAX_SCORES:
            content = packed_predictions(*_answers(split), training=split.training)
            kept = predictions.save(row, content, split.test_rows, split.truth)
            predictions.save_label_names(row, split.label_names)
            row = row.with_result(predictions=kept)
        rows.append(row)
    return rows


def _folder_name(source: DataSource, protocol: Protocol) -> str:
    name = "-".join(filter(None, [source.name, protocol.condition.in_effect.replace("=", "-")]))
    # A name of dots alone would lead out of the folder, and Windows drops dots at the end.
    return re.sub(r"[^\w.-]|\.(?=\.*$)", "_", name) or "_"


def _answers_in(folder: Path, pattern: str = "*") -> Iterator[Path]:
    return (path for name in _ANSWERS for path in folder.glob(f"{pattern}/{name}"))


def _write(matrices: dict[str, Matrix], staging: Path, place: str, form: str) -> list[str]:
    """Write one split's files, and return their names."""
    folder = staging / place
    folder.mkdir(parents=True)
    if form == "mat":
        doubles = {name: matrix.astype(float) for name, matrix in matrices.items()}
        savemat(folder / "data.mat", doubles, do_compression=True)
    else:
        for name, matrix in matrices.items():
            lines = (",".join(map(repr, row.tolist())).replace("nan", "NaN") + "\n" for row in dense(matrix))
            (folder / f"{name}.csv").write_text("".join(lines), encoding="utf-8", newline="\n")
    return [f"{place}/{path.name}" for path in folder.iterdir()]


def _write_manifest(folder: Path, entries: list[dict[str, Any]], writer: Writer) -> None:
    writer.text(folder / MANIFEST, [json.dumps({"format": FORMAT_VERSION, "splits": entries})], _is_manifest)


def _is_manifest(path: Path) -> bool:
    return path.is_file() and bool(re.match(rb'{\s*"format": \d+,\s*"splits": ', path.read_bytes()))


def _entries(folder: Path) -> list[dict[str, Any]]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} has no {MANIFEST}. Name the folder that `mlbench splits --out` wrote.")
    with _reading(path):
        manifest = json.loads(path.read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer mlbench. Upgrade mlbench.")
        return [
            {**entry, "folder": str(entry["folder"]), "row": upgraded(entry["row"], manifest["format"])}
            for entry in manifest["splits"]
        ]


def _manifest(folder: Path) -> Iterator[_Written]:
    read = RowReader()
    with _reading(folder / MANIFEST):
        for entry in _entries(folder):
            row = read(with_paths(entry["row"], lambda path: relative_path(folder / path)))
            shape = (row.result.n_test, row.result.data_summary["labels"])
            unknown = _as_bits(entry["unknown"], shape) if "unknown" in entry else None
            truth = with_nan(_as_bits(entry["truth"], shape), unknown)
            test_rows = np.array(entry["test_rows"]) if "test_rows" in entry else None
            names, counts = entry.get("label_names", ()), entry.get("label_counts")
            training = LabelCounts(row.result.n_train, np.array(counts)) if counts else None
            yield _Written(folder / entry["folder"], row, truth, test_rows, names, training)


def _as_text(bits: Array) -> str:
    return base64.b64encode(np.packbits(bits).tobytes()).decode()


def _as_bits(text: str, shape: tuple[int, int]) -> Array:
    return np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8))[: shape[0] * shape[1]].reshape(
        shape
    )


@contextmanager
def _reading(manifest: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{manifest} is damaged ({error}). Delete it, and write the splits again.") from None


def _answers(split: _Written) -> tuple[Array, Array]:
    folder, truth = split.folder, split.truth
    scores, scores_place = _answer(folder, "scores", truth.shape)
    predictions, predictions_place = _answer(folder, "predictions", truth.shape)
    _refuse_cells(~np.isfinite(scores), scores, scores_place, "a score must be a finite number")
    absent = -1 if (predictions == -1).any() else 0
    _refuse_cells(
        ~np.isin(predictions, (absent, 1)), predictions, predictions_place, "predictions are 0/1 or -1/+1"
    )
    return scores, predictions == 1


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
