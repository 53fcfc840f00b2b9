"""Reading an experiment file. Its paths are relative to it."""

import os
import tomllib
from pathlib import Path
from typing import Any

from mlbench.data.loading import label_paths
from mlbench.errors import InputError, match_name
from mlbench.experiment.own import Loader
from mlbench.experiment.settings import EXPERIMENT_KEYS, checked, with_own_measures
from mlbench.resources import BUNDLED, PAPERS
from mlbench.spec.paper import Claim, Paper

MAX_FILE_BYTES = 1_000_000


def experiment_path(name: str | os.PathLike[str]) -> Path:
    """A user's file, or the bundled file of the paper with this name."""
    path = Path(name)
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    return BUNDLED / "experiments" / f"{match_name(path.name, PAPERS, 'experiment file or paper')}.toml"


def read_experiment(path: Path, loader: Loader) -> dict[str, Any]:
    """The file's checked table, with its paths as they are from the current folder."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: an experiment file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        table = with_own_measures(
            checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), EXPERIMENT_KEYS), loader
        )
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: brackets are nested too deeply.") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    parts = [table, *table.get("comparisons", ()), *table.get("sweeps", ())]
    for entry in (table, *(entry for part in parts for entry in part.get("datasets", ()))):
        _move_paths(entry, path.parent)
    if "paper" in table:
        table["paper"] = _paper(table["paper"], path.parent)
    return table


def _move_paths(entry: dict[str, Any], folder: Path) -> None:
    if "path" in entry:
        entry["path"] = _from_here(entry["path"], folder)
    if isinstance(model := entry.get("embed"), str) and (folder / model).is_dir():
        entry["embed"] = str(folder / model)
    if isinstance(labels := entry.get("labels"), str):
        moved = _from_here(labels, folder)
        if labels.lower().endswith(".xml") or label_paths(moved):
            entry["labels"] = moved


def _from_here(source: str, folder: Path) -> str:
    """Names of data sets stay as they are."""
    parts = [source] if (folder / source).is_file() else [part.strip() for part in source.split(",")]
    paths = [folder / Path(part).expanduser() for part in parts]
    is_path = not source.lower().startswith("kdis:") and any(path.suffix or path.is_file() for path in paths)
    return ",".join(map(str, paths)) if is_path else source


def _paper(table: dict[str, Any], folder: Path) -> Paper:
    claims = tuple(Claim(claim.pop("text"), claim.pop("check"), claim) for claim in table.get("claims", ()))
    published = folder / table["published"] if "published" in table else None
    return Paper(**{"citation": "", **table, "claims": claims, "published": published})
