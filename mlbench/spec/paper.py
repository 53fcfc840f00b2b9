"""A paper as an experiment file describes it: its claims and its published figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Claim:
    """A statement of a paper, and the check that decides it with the check's arguments."""

    text: str
    check: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Paper:
    """What a reproduction's report says beside the results.

    Attributes
    ----------
    preface : what a reader must know before the findings, such as what was not available.
    rests_on : what the verdicts rest on, such as substitute data; it may differ by the claims' subject.
    choices, revisions : what the paper leaves open, and what was changed with first results in sight.
    published : a CSV file of the paper's means.
    published_as : for an algorithm that the paper does not have, the published column to set it beside.
    differences : for an algorithm, why its figures are far from the published ones.
    stand_ins : in a quick trial, the name of the data that replaces each of the paper's sets.
    """

    citation: str
    choices: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    datasets_table: str = ""
    published: Path | None = None
    published_as: Mapping[str, str] = field(default_factory=dict)
    differences: Mapping[str, str] = field(default_factory=dict)
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    preface: str = ""
    rests_on: str | Mapping[str, str] = ""
    revisions: tuple[str, ...] = ()
