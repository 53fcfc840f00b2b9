"""A trained model: it labels new rows, and can be saved and opened again."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mlbench import __version__, devices
from mlbench.arrays import Array, Matrix
from mlbench.data.columns.coding import Coding
from mlbench.data.columns.embedding import Embedding
from mlbench.data.new_rows import NewRows
from mlbench.errors import Failure, InputError
from mlbench.machine import installed
from mlbench.measures import checked_prediction
from mlbench.model import probes
from mlbench.model.file import archive
from mlbench.model.file.names import OwnCode
from mlbench.model.model import Predictor
from mlbench.user_code import own_traceback
from mlbench.writing import Writer

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_STORED = ("predictor", "coding", "label_names", "variables", "probe_rows", "probe_scores")


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    """What `mlbench.train` and `mlbench.load_model` return.

    Attributes
    ----------
    summary : all that `mlbench train --json` prints.
    label_names : the labels, in the order of the columns of `predict`.
    """

    summary: dict[str, Any]
    predictor: Predictor
    coding: Coding
    label_names: tuple[str, ...]
    variables: str | Sequence[str] | None = None
    probe_rows: dict[str, Any] = field(default_factory=dict)
    probe_scores: Array | None = None
    own: OwnCode = field(default_factory=OwnCode)

    def __repr__(self) -> str:
        return (
            f"<TrainedModel {self.algorithm}: {len(self.label_names)} labels, {self.summary['rows']:,} rows>"
        )

    @property
    def algorithm(self) -> str:
        """The name of the algorithm that was chosen."""
        return self.summary["algorithm"]

    @property
    def estimate(self) -> dict[str, float | None]:
        """Each measure's expected value on new rows; None where it is undefined."""
        return self.summary["estimate"]

    @property
    def per_label(self) -> pd.DataFrame:
        """Each label's support, precision, recall, F1, AUC and threshold."""
        return pd.DataFrame(self.summary["labels"]).set_index("name").astype(float).astype({"support": int})

    def predict(self, rows: str | os.PathLike[str] | pd.DataFrame, *, id: str | None = None) -> pd.DataFrame:
        """Label the rows of a file or a DataFrame, whose index the result then shares.

        The columns are the identifier (`id`, or one that is found), `labels` with the predicted names joined
        by `|`, each label as 0 or 1, and `score_NAME` for each label.
        """
        table = pd.concat(self.labelled(self.read(rows, id)), ignore_index=True)
        if all(map(_WHOLE_NUMBER.fullmatch, identifiers := table.iloc[:, 0])):
            table.isetitem(0, identifiers.astype(np.int64))
        return table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else table

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model file. It replaces only another model; with `force`, any other file is renamed."""
        self.write(Path(path).expanduser(), Writer(force))

    def read(self, rows: str | os.PathLike[str] | pd.DataFrame, identifier: str | None = None) -> NewRows:
        return NewRows.read(rows, self.coding, identifier, self.variables)

    def labelled(self, new: NewRows) -> Iterator[pd.DataFrame]:
        """The table of `predict`, a batch of rows at a time."""
        names, start = np.array(self.label_names), 0
        headings = [new.heading, "labels", *self.label_names, *(f"score_{name}" for name in self.label_names)]
        for X in new.batches:
            scores, labels = self._answers(X)
            named = {0: new.identifiers[start : start + len(labels)]}
            named[1] = ["|".join(names[row == 1]) for row in labels]
            yield pd.concat(map(pd.DataFrame, (named, labels, scores)), axis=1).set_axis(headings, axis=1)
            start += len(labels)

    def write(self, path: Path, writer: Writer) -> None:
        """A file that would not open again is not written."""
        probed = self if self.probe_scores is not None else replace(self, probe_scores=self._probed())
        with writer.file(path, archive.is_model) as temporary, self.own.active():
            archive.write(
                temporary, self.summary, {name: getattr(probed, name) for name in _STORED}, self.own
            )
            try:
                self.open(temporary, self.own)
            except InputError as error:
                cause = str(error).replace(str(temporary), "the file")
                raise InputError(f"The model is not saved, as it would not open again: {cause}") from error

    @classmethod
    def open(cls, path: Path, own: OwnCode, embed: str | os.PathLike[str] | None = None) -> Self:
        """`embed` says where the embedding model lies now. Its files must be the same."""
        devices.check()
        with own.active():
            summary, state = archive.read(path, own)
        try:
            model = cls(summary, **state, own=own)
            if embed:
                model = replace(model, coding=_embedding_with(embed, model.coding, path))
            is_sound = probes.agree(model._probed(), state["probe_scores"])
            symptom = "gives other scores than when it was saved"
        except (Failure, AttributeError, KeyError, TypeError) as error:
            is_sound, symptom = False, f"does not work ({str(error).strip().splitlines()[-1]})"
        if not is_sound:
            raise InputError(f"{path} {symptom}. {_what_changed(summary.get('versions', {}), own)}")
        return model

    def _probed(self) -> Array:
        [X] = self.coding.apply(probes.as_sheet(self.probe_rows, self.coding))
        scores, labels = self._answers(X)
        return np.where(np.isnan(scores), labels, scores)

    def _answers(self, X: Matrix) -> tuple[Array, Array]:
        """Scores, which are NaN if the algorithm has none, and decisions."""
        shape = X.shape[0], len(self.label_names)
        try:
            with self.own.active(), redirect_stdout(sys.stderr):  # an algorithm's prints are not results
                scores, labels = checked_prediction(*self.predictor.predict(X), shape)
        except (InputError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            raise Failure(f"{self.algorithm} failed:\n{own_traceback(error)}") from error
        return np.full(labels.shape, np.nan) if scores is None else scores, labels.astype(np.int64)


def _embedding_with(model: str | os.PathLike[str], coding: Coding, path: Path) -> Coding:
    if coding.embedding is None:
        raise InputError(f"{path} was trained without --embed.")
    if (found := Embedding.of(model)).revision != coding.embedding.revision:
        raise InputError(f"{path} was trained with {coding.embedding.model}, and {model} has other files.")
    return replace(coding, embedding=found)


def _what_changed(saved: dict[str, str], own: OwnCode) -> str:
    now = installed(saved) | {"mlbench": __version__}
    if changed := [f"{name}=={version}" for name, version in saved.items() if now.get(name) != version]:
        return f"Install the versions that it was trained with ({' '.join(changed)}), or train it again."
    if own.members:
        return "Your class may have changed, or may draw random numbers when it predicts. Train it again."
    return "The file may have been changed. Train the model again."
