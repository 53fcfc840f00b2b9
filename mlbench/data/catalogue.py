"""The named data sets, as datasets/catalogue.toml lists them."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache

from mlbench.errors import InputError, match_name
from mlbench.resources import BUNDLED

KDIS = "https://www.uco.es/grupos/kdis/MLLResources/ucobigfiles/Datasets"


@dataclass(frozen=True)
class Remote:
    """One file of a named set. A bundled file has no address, and a KDIS archive no known hash.

    `or_archive` names an archive that serves as well, where the user has it already.
    """

    name: str
    url: str | None = None
    sha256: str | None = None
    or_archive: str | None = None


@dataclass(frozen=True)
class Entry:
    """A named set. The head of datasets/catalogue.toml explains the fields."""

    name: str
    files: dict[str, Remote]
    citation: str = ""
    rows: int | None = None
    features: int | None = None
    labels: int | None = None
    split: list[int] | None = None
    train_from: int | None = None
    label_columns: str | None = None
    scaling: str = "none"
    copies: str = "apart"
    note: str = ""
    kind: str = "other"
    fingerprint: str = ""

    @property
    def folder(self) -> str:
        return self.name.replace(":", "-")


@cache
def entries() -> dict[str, Entry]:
    tables = tomllib.loads((BUNDLED / "datasets" / "catalogue.toml").read_text(encoding="utf-8"))
    return {
        name: Entry(name, {role: Remote(**file) for role, file in table.pop("files").items()}, **table)
        for name, table in tables.items()
    }


def find(name: str) -> Entry:
    """The entry of a catalogue name, or one made for `kdis:NAME` from KDIS's address pattern."""
    if not name.lower().startswith("kdis:"):
        return entries()[match_name(name, entries(), "data set")]
    kdis_name = name[len("kdis:") :]
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", kdis_name, re.ASCII):
        raise InputError(
            f"{name!r} is not a KDIS name. Write it as their page does, such as kdis:Yahoo_Arts."
        )
    archive = f"{kdis_name}_Mulan.zip"
    return Entry(f"kdis:{kdis_name}", {"full": Remote(archive, f"{KDIS}/Full/{archive}")}, scaling="minmax")
