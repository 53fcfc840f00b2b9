"""How an experiment treats a data set: its splits, and a condition on its training rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

from mlbench.errors import InputError, match_name
from mlbench.words import listed

SCALINGS = ("none", "minmax", "standard")
# What a light search tries beside the data's own scaling, each with the method of `Views` that does it.
VIEWS = {"bounded": "bounded", "ranked": "ranked", "standardised": "standard"}
SCALING_AXIS, OWN_SCALING = "features.scaling", "own"
MAX_SPLITS = 10_000


class _Kind(NamedTuple):
    clean: int | None  # the level that changes nothing
    allowed: str
    axis_title: str
    subject: str
    column_title: str = ""


_CONDITIONS = {
    "hide": _Kind(0, "a share from 0 to 1", "Share of labels hidden", "hidden labels", "Hidden"),
    "unknown": _Kind(0, "a share from 0 to below 1", "Share of labels unknown", "unknown labels", "Unknown"),
    "add": _Kind(0, "a whole number from 0", "Number of false labels a row", "false labels", "Added"),
    "train": _Kind(1, "a share above 0, up to 1", "Share of training rows", "fewer training rows", "Kept"),
    "candidates": _Kind(None, "", "", "candidate labels"),
}


@dataclass(frozen=True, order=True)
class Condition:
    """A change to the training rows, at one level. `Condition()` is none.

    >>> [each.description for each in Condition.levels("hide=0.4,20%")]
    ['20% of the training labels hidden', '40% of the training labels hidden']
    """

    kind: str = ""
    level: float = 0

    @classmethod
    def levels(cls, text: str) -> list[Self]:
        """Read `hide=0.2,0.4`, `add=1,2`, `candidates` and so on. The levels come in rising order."""
        kind, _, values = text.partition("=")
        kind = match_name(kind.strip(), _CONDITIONS, "condition")
        if kind == "candidates":
            if values.strip():
                raise InputError("The condition candidates has no levels.")
            return [cls(kind)]
        typed = [item.strip() for item in values.split(",") if item.strip()]
        if not typed:
            raise InputError(
                f"{kind} needs its levels, as in {kind}={'1,2' if kind == 'add' else '0.2,0.4'}."
            )
        return sorted({cls(kind, _level(kind, item)) for item in typed})

    @classmethod
    @cache
    def parse(cls, text: str) -> Self:
        """The inverse of `str`."""
        return cls.levels(text)[0] if text else cls()

    def __str__(self) -> str:
        return self.kind if self.kind in ("", "candidates") else f"{self.kind}={self.level:.12g}"

    @property
    def clean(self) -> Self:
        """The level of this kind that changes nothing, if it has one."""
        level = _CONDITIONS[self.kind].clean if self.kind else None
        return type(self)() if level is None else replace(self, level=level)

    @property
    def in_effect(self) -> str:
        """What a row records. A level that changes nothing is the same task as a run without a condition."""
        return "" if self == self.clean else str(self)

    @property
    def axis_title(self) -> str:
        return _CONDITIONS[self.kind].axis_title

    @property
    def column_title(self) -> str:
        return _CONDITIONS[self.kind].column_title

    @property
    def subject(self) -> str:
        return _CONDITIONS[self.kind].subject

    @property
    def description(self) -> str:
        return described([self])


def described(levels: Sequence[Condition]) -> str:
    """Levels of one kind, in words.

    >>> described(Condition.levels("add=1,2,3"))
    '1, 2 and 3 false labels added to each training row'
    """
    shares = listed(f"{100 * each.level:.10g}%" for each in levels)
    counts = listed(f"{each.level:.0f}" for each in levels)
    return {
        "": "",
        "hide": f"{shares} of the training labels hidden",
        "unknown": f"{shares} of the training labels made unknown",
        "add": f"{counts} false label{'s' * (counts != '1')} added to each training row",
        "train": f"{shares} of the training rows kept",
        "candidates": "the candidate labels in training",
    }[levels[0].kind]


def _level(kind: str, text: str) -> float:
    try:
        level = round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 12)
    except ValueError:
        level = -1
    allowed = {
        "hide": 0 <= level <= 1,
        "unknown": 0 <= level < 1,
        "train": 0 < level <= 1,
        "add": 0 <= level < 1e9 and level % 1 == 0,
    }
    if not allowed[kind]:
        raise InputError(f"A level of {kind} must be {_CONDITIONS[kind].allowed}, not {text}.")
    return abs(level)


@dataclass(frozen=True)
class Protocol:
    """How a data set is split, and what then happens to the training rows. Build one with `parse`.

    >>> Protocol.parse("10X5").description
    '10 repeats of 5-fold cross-validation (seed 0)'
    >>> Protocol.parse("5x.30").description
    '5 random splits that test on 30% of the rows (seed 0)'
    """

    cv: str = "10"
    stratify: bool = False
    seed: int = 0
    condition: Condition = Condition()

    @classmethod
    def parse(cls, cv: Any, stratify: bool = False, seed: int = 0) -> Self:
        text = "".join(str(cv).lower().replace("×", "x").split())
        match = re.fullmatch(r"(?:(\d{1,9})x)?(?:(\d{1,9})|(-?\d{0,9}\.\d{1,18})|given)", text)
        if not match:
            raise InputError(f"cv must look like 10, 10x5, 0.3, 10x0.3, given or 20xgiven, not {str(cv)!r}.")
        repeats, folds = int(match[1] or 1), int(match[2] or 1)
        if repeats < 1 or (match[2] and folds < 2):
            raise InputError(f"cv {text} needs at least 1 repeat and 2 folds.")
        if repeats * folds > MAX_SPLITS:
            raise InputError(f"cv {text} gives {repeats * folds:,} splits; the limit is {MAX_SPLITS:,}.")
        if match[3] and not 0 < round(float(match[3]), 9) < 1:
            raise InputError(f"cv {text}: the share of test rows must lie between 0 and 1.")
        if match[2] or match[3]:
            each = f"{float(match[3]):.9f}".rstrip("0") if match[3] else str(folds)
            return cls(f"{repeats}x{each}" if repeats > 1 else each, stratify, seed)
        if stratify:
            raise InputError("A given split cannot be stratified; use folds, such as cv 10.")
        return cls(f"{repeats}xgiven" if match[1] else "given", False, seed)

    def under(self, condition: Condition) -> Self:
        return replace(self, condition=condition)

    @property
    def is_given(self) -> bool:
        return self.cv.endswith("given")

    @property
    def test_share(self) -> float | None:
        """The share of rows that a hold-out tests on; None for any other protocol."""
        return float(self.cv.rpartition("x")[2]) if "." in self.cv else None

    @property
    def repeats(self) -> int:
        return int(self.cv.rpartition("x")[0] or 1)

    @property
    def folds(self) -> int:
        return 1 if self.is_given or self.test_share else int(self.cv.rpartition("x")[2])

    @property
    def n_splits(self) -> int:
        return self.repeats * self.folds

    @property
    def description(self) -> str:
        several = self.repeats > 1
        if self.is_given:
            orders = f"{self.repeats} random training order{'s' * several}"
            text = "the given train/test split" + ("" if self.cv == "given" else f" in {orders}")
        elif self.test_share:
            text = f"{self.repeats if several else 'one'} {'stratified' if self.stratify else 'random'} "
            text += f"{'splits that test' if several else 'split that tests'} "
            text += f"on {100 * self.test_share:.10g}% of the rows"
        else:
            text = f"{'stratified ' * self.stratify}{self.folds}-fold cross-validation"
            text = f"{self.repeats} repeats of {text}" if several else text
        changed = f", with {self.condition.description}" if self.condition.in_effect else ""
        return f"{text} (seed {self.seed}){changed}"
