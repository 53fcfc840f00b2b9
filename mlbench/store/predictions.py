"""Each task's scores, decisions and objective curve, in a file beside the store.

A file is written before its row, and the row holds its hash. So a file that is left over, cut short or from
another run is never taken for the row's.
"""

import hashlib
import io
import json
import logging
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.arrays import Array
from mlbench.digests import digest
from mlbench.errors import InputError
from mlbench.measures import Evaluation, LabelCounts, OwnMeasure, column_of, find_measure
from mlbench.store.row import Row
from mlbench.unknown import has_unknown, with_nan
from mlbench.writing import replacing

logger = logging.getLogger(__name__)

MAX_SCORES = 20_000_000
_DAMAGE = (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False)
class TaskPredictions:
    """What one algorithm predicted on one split.

    Attributes
    ----------
    repeat, fold : the split; both count from 1.
    rows : the test rows' numbers in the data set, from 0; -1 for a `splits` folder of format 1.
    truth, scores, predicted : arrays of shape (test rows, labels); `scores` is None if the class gave none.
        `truth` has NaN where a label is unknown.
    objective : the estimator's `objective_`, one value an iteration; empty if it has none.
    label_names : one for each column.
    training : the training rows' counts of the labels; None where they were not kept.
    """

    repeat: int
    fold: int
    rows: Array
    truth: Array
    scores: Array
    predicted: Array
    objective: Array
    label_names: tuple[str, ...]
    training: LabelCounts | None = None


class NoPredictions(InputError):
    """A row's predictions were not kept, or their file is missing or damaged."""


def packed(**arrays: Array) -> bytes:
    """An .npz file's content. Light compression saves nearly as much as NumPy's own, in far less time."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array, allow_pickle=False)
    return content.getvalue()


def packed_predictions(
    scores: Array,
    predicted: Array,
    objective: Sequence[float] | Array = (),
    training: LabelCounts | None = None,
) -> bytes:
    return packed(
        **({"label_counts": training.counts} if training else {}),
        scores=np.asarray(scores, dtype=np.float64),
        predicted=np.packbits(np.asarray(predicted, dtype=bool), axis=1),
        objective=np.asarray(objective, dtype=np.float64),
    )


class Predictions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._said: set[str] = set()
        self._written: set[Path] = set()
        self._intact: set[Path] = set()

    def save(self, row: Row, content: bytes, test_rows: Array | None, truth: Array) -> str:
        """Write what `packed_predictions` gave, and return its hash. A full disk costs only these."""
        try:
            path = self._truth_path(row)
            if path not in self._written and not (test_rows is None and path.exists()):
                rows = np.full(len(truth), -1) if test_rows is None else test_rows
                unknown = {"unknown": np.isnan(truth)} if has_unknown(truth) else {}
                self._write(path, packed(rows=rows, truth=truth == 1, **unknown))
            self._write(self._path(row), content)
        except OSError as error:
            self._say(f"Predictions cannot be kept in {self.folder}: {error.strerror or error}.")
            return ""
        return _hash(content)

    def save_label_names(self, row: Row, names: Sequence[str]) -> None:
        if names and self._names_path(row) not in self._written:
            try:
                self._write(self._names_path(row), json.dumps(list(names)).encode())
            except OSError as error:
                self._say(f"Predictions cannot be kept in {self.folder}: {error.strerror or error}.")

    def load(self, row: Row) -> TaskPredictions:
        if not row.result.predictions:
            raise NoPredictions(f"No predictions are kept for {row.request.label} on {row.place}.")
        path = self._path(row)
        try:
            if _hash(content := path.read_bytes()) != row.result.predictions:
                raise ValueError("not the row's file")
            own = _arrays(content)
            path = self._truth_path(row)
            shared = _arrays(path.read_bytes())
            rows, truth = shared["rows"], with_nan(shared["truth"].astype(np.int64), shared.get("unknown"))
        except _DAMAGE as error:
            state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
            raise NoPredictions(f"{path}, for {row.request.label} on {row.place}, is {state}.") from None
        n_labels = truth.shape[1]
        predicted = np.unpackbits(own["predicted"], axis=1, count=n_labels).astype(np.int64)
        names = self._label_names(row, n_labels)
        scores: Any = own["scores"] if own["scores"].ndim else None  # None was packed as one NaN
        training = LabelCounts(row.result.n_train, own["label_counts"]) if "label_counts" in own else None
        return TaskPredictions(
            row.task.repeat, row.task.fold, rows, truth, scores, predicted, own["objective"], names, training
        )

    def are_lost(self, row: Row) -> bool:
        """Whether the row's predictions were kept, and a file of them is now missing or damaged."""
        if not row.result.predictions:
            return False
        try:
            if (truth := self._truth_path(row)) not in self._intact:
                _arrays(truth.read_bytes())
                self._intact.add(truth)
            return _hash(self._path(row).read_bytes()) != row.result.predictions
        except _DAMAGE:
            return True

    def get(self, row: Row) -> TaskPredictions | None:
        """None in place of an error, with a notice if the file should have been there."""
        try:
            return self.load(row)
        except NoPredictions as error:
            if row.result.predictions:
                self._say(str(error), once_for=f"{row.request.label} {row.request.dataset}")
            return None

    def measured(self, row: Row, measures: Iterable[str], convention: str) -> Row:
        """The row with those of these measures that it lacks, if its predictions are there."""
        lacking = [name for name in measures if column_of(name, convention) not in row.result.measures]
        lacking = [name for name in lacking if not isinstance(name, OwnMeasure) or name.function]
        if row.result.error or not lacking or not (kept := self.get(row)):
            return row
        lacking = [name for name in lacking if kept.training or not find_measure(name).reads_training]
        evaluation = Evaluation(kept.truth, kept.scores, kept.predicted, kept.training)
        try:
            values = {column_of(name, convention): evaluation.measure(name, convention) for name in lacking}
        except InputError as error:
            raise InputError(f"{row.request.label} on {row.place}: {error}") from None
        return row.with_result(measures=row.result.measures | values)

    def size(self, rows: Iterable[Row]) -> int:
        paths = {self._path(row) for row in rows if row.result.predictions}
        return sum(path.stat().st_size for path in paths if path.exists())

    def copy_from(self, other: "Predictions", rows: Iterable[Row]) -> None:
        """Take from another store the files that these rows of ours lack."""
        for row in (row for row in rows if self.are_lost(row) and not other.are_lost(row)):
            # The scores go last, so that a copy which is cut short is made again.
            for place in (Predictions._names_path, Predictions._truth_path, Predictions._path):
                if place(other, row).exists() and place(self, row) not in self._written:
                    self._write(place(self, row), place(other, row).read_bytes())

    def remove(self, rows: Iterable[Row], but: Iterable[Row]) -> None:
        for path in self._files_of(rows) - self._files_of(row for row in but if row.result.predictions):
            path.unlink(missing_ok=True)

    def _files_of(self, rows: Iterable[Row]) -> set[Path]:
        places = (self._path, self._truth_path, self._names_path)
        return {place(row) for row in rows for place in places}

    def _path(self, row: Row) -> Path:
        key = row.result.predictions_key or row.key
        return self.folder / key[:2] / f"{key}.npz"

    def _truth_path(self, row: Row) -> Path:
        return self.folder / "truth" / f"{digest(row.task.data, row.task.split)}.npz"

    def _names_path(self, row: Row) -> Path:
        # A report may have put the file's path behind a name that two data sets share.
        name = row.request.dataset.removesuffix(f" ({row.request.data_source})")
        return self.folder / "labels" / f"{digest(row.task.data, name)}.json"

    def _label_names(self, row: Row, n_labels: int) -> tuple[str, ...]:
        try:
            return tuple(json.loads(self._names_path(row).read_bytes()))
        except (OSError, ValueError):
            return tuple(f"label {number}" for number in range(1, n_labels + 1))

    def _write(self, path: Path, content: bytes) -> None:
        with replacing(path) as temporary:
            temporary.write_bytes(content)
        self._written.add(path)

    def _say(self, notice: str, once_for: str = "") -> None:
        if (once_for or notice) not in self._said:
            self._said.add(once_for or notice)
            logger.warning(notice)


def _arrays(content: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(content)))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
