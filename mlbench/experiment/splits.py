"""Protocols and the training and test rows that they give."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.digests import rows_digest, shuffled
from mlbench.errors import InputError

MAX_SPLITS = 10_000


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers for training, in training order, and for testing. Repeats and folds count from 1."""

    repeat: int
    fold: int
    train: Array
    test: Array

    @cached_property
    def digest(self) -> str:
        return rows_digest(self.train, self.test)

    @cached_property
    def sorted_train(self) -> Array:
        return np.sort(self.train)


@dataclass(frozen=True)
class Protocol:
    """How a data set is split. Build one with `parse`.

    >>> Protocol.parse("10X5").description
    '10 repeats of 5-fold cross-validation (seed 0)'
    """

    cv: str = "10"
    stratify: bool = False
    seed: int = 0

    @classmethod
    def parse(cls, cv: str | int, stratify: bool = False, seed: int = 0) -> Self:
        text = "".join(str(cv).lower().replace("×", "x").split())
        match = re.fullmatch(r"(?:(\d{1,9})x)?(\d{1,9}|given)", text)
        if not match:
            raise InputError(f"cv must look like 10, 10x5, given or 20xgiven, not {str(cv)!r}.")
        repeats, given = int(match[1] or 1), match[2] == "given"
        folds = 1 if given else int(match[2])
        if repeats < 1 or (folds < 2 and not given):
            raise InputError(f"cv {text} needs at least 1 repeat and 2 folds.")
        if repeats * folds > MAX_SPLITS:
            raise InputError(f"cv {text} gives {repeats * folds:,} splits; the limit is {MAX_SPLITS:,}.")
        if given:
            if stratify:
                raise InputError("A given split cannot be stratified; use folds, such as cv 10.")
            return cls(f"{repeats}xgiven" if match[1] else "given", False, seed)
        return cls(f"{repeats}x{folds}" if repeats > 1 else str(folds), stratify, seed)

    @property
    def is_given(self) -> bool:
        return self.cv.endswith("given")

    @property
    def repeats(self) -> int:
        return int(self.cv.rpartition("x")[0] or 1)

    @property
    def folds(self) -> int:
        return 1 if self.is_given else int(self.cv.rpartition("x")[2])

    @property
    def n_splits(self) -> int:
        return self.repeats * self.folds

    @property
    def description(self) -> str:
        if self.is_given:
            orders = f"{self.repeats} random training order{'s' * (self.repeats > 1)}"
            text = "the given train/test split" + ("" if self.cv == "given" else f" in {orders}")
        else:
            text = f"{'stratified ' * self.stratify}{self.folds}-fold cross-validation"
            text = f"{self.repeats} repeats of {text}" if self.repeats > 1 else text
        return f"{text} (seed {self.seed})"

    def splits(self, dataset: Dataset) -> list[Split]:
        if self.is_given:
            return self._given_splits(dataset)
        n_rows = len(dataset.Y)
        if n_rows < self.folds:
            raise InputError(f"{dataset.name} has {n_rows} rows, too few for {self.folds} folds.")
        splits = []
        for repeat in range(1, self.repeats + 1):
            order = shuffled(n_rows, "folds", self.seed, repeat)
            fold_of = np.empty(n_rows, dtype=int)
            fold_of[order] = (
                stratified_folds(dataset.Y[order], self.folds)
                if self.stratify
                else np.arange(n_rows) % self.folds
            )
            splits += [
                Split(repeat, fold + 1, np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
                for fold in range(self.folds)
            ]
        return splits

    def _given_splits(self, dataset: Dataset) -> list[Split]:
        if dataset.given_split is None:
            raise InputError(f"{dataset.name} has no given train/test split; use folds, such as --cv 10.")
        train, test = dataset.given_split
        if self.cv == "given":
            return [Split(1, 1, train, test)]
        return [
            Split(repeat, 1, train[shuffled(len(train), "order", self.seed, repeat)], test)
            for repeat in range(1, self.repeats + 1)
        ]


def stratified_folds(Y: Array, n_folds: int) -> Array:
    """Iterative stratification (Sechidis, Tsoumakas, Vlahavas 2011) of rows that are already shuffled.

    The label with the fewest unplaced rows goes first, and each of its rows joins the fold that has least of
    that label, or on a tie the smallest fold. Beyond the paper, a row first avoids the folds that already
    hold one of its scarce labels: those with no more rows than there are folds.
    """
    carries = Y.astype(bool)
    fold_of = np.full(len(Y), -1)
    unplaced = carries.sum(axis=0)
    scarce = carries & (unplaced <= n_folds)
    has_scarce = scarce.any(axis=1)
    held = np.zeros((n_folds, Y.shape[1]), dtype=int)
    sizes = [0] * n_folds
    no_clash = [0] * n_folds

    while unplaced.any():
        label = np.where(unplaced > 0, unplaced, len(Y) + 1).argmin()
        rows = np.flatnonzero(carries[:, label] & (fold_of < 0))
        for row in rows:
            clashes = held[:, scarce[row]].sum(axis=1).tolist() if has_scarce[row] else no_clash
            *_, fold = min(zip(clashes, held[:, label].tolist(), sizes, range(n_folds), strict=True))
            fold_of[row] = fold
            held[fold] += carries[row]
            sizes[fold] += 1
        unplaced -= carries[rows].sum(axis=0)
    for row in np.flatnonzero(fold_of < 0):
        fold_of[row] = fold = sizes.index(min(sizes))
        sizes[fold] += 1
    return fold_of
