"""The zip archive of a model: `manifest.json`, `state.json`, and the arrays in NumPy's format."""

import json
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning

from mlbench.arrays import Array, require_memory
from mlbench.data import limits
from mlbench.errors import InputError
from mlbench.model.file.names import NotAllowed, OwnCode
from mlbench.model.file.state import Decoder, Encoder

# Raise it when an older release would misread a new file. Files of every earlier format must keep opening.
FORMAT = 1
KIND = "mlbench model"
_MANIFEST, _STATE = "manifest.json", "state.json"
_PICKLE = b"\x80"


def write(path: Path, manifest: Mapping[str, Any], state: Any, own: OwnCode) -> None:
    encoder = Encoder(own)
    texts = {
        _MANIFEST: json.dumps({"kind": KIND, "format": FORMAT, **manifest}, indent=1, allow_nan=False),
        _STATE: json.dumps({"root": encoder.encode(state), "records": encoder.records}, allow_nan=False),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in texts.items():
            with archive.open(name, "w") as member:  # unlike writestr, this stamps no date
                member.write(text.encode())
        for number, array in enumerate(encoder.arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=array.nbytes > 2**30) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: Path, own: OwnCode) -> tuple[dict[str, Any], Any]:
    """The manifest and the state."""
    with _opened(path) as archive:
        manifest = _manifest(path, archive)
        if (number := manifest.pop("format")) > FORMAT:
            raise InputError(
                f"{path} has format {number}, and this mlbench reads formats up to {FORMAT}. "
                "Install a newer mlbench."
            )
        state = json.loads(archive.read(_STATE))
        decoder = Decoder(own, state["records"], partial(_array, archive))
        try:
            # The probes tell whether another version of scikit-learn matters.
            with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
                return manifest, decoder.decode(state["root"])
        except NotAllowed as error:
            raise InputError(_not_allowed(path, str(error), manifest)) from None


def is_model(path: Path) -> bool:
    with suppress(InputError), _opened(path) as archive:
        return bool(_manifest(path, archive))
    return False


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with path.open("rb") as file:
            start = file.read(2)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if start.startswith(_PICKLE):
        raise InputError(
            f"{path} is a pickle, which mlbench never opens, since that could run any code. "
            "A model file comes from mlbench train."
        )
    if start != b"PK":
        raise InputError(f"{path} is {'not a model file of mlbench' if start else 'empty'}.")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            most = max(limits.ANY_EXPANSION_BYTES, limits.MAX_EXPANSION * path.stat().st_size)
            limits.require_at_most(most, size, "unpacked bytes", str(path))
            require_memory(size, f"The model in {path}")
            yield archive
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage surfaces in zipfile, json, NumPy and the classes in many ways
        raise InputError(
            f"{path}: the model file is cut off or damaged ({type(error).__name__}: {error!s:.200})."
        ) from error


def _manifest(path: Path, archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else None
    if not isinstance(manifest, dict) or manifest.pop("kind", None) != KIND:
        raise InputError(f"{path} is not a model file of mlbench.")
    return manifest


def _array(archive: zipfile.ZipFile, number: int) -> Array:
    with archive.open(f"arrays/{number}.npy") as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _not_allowed(path: Path, name: str, manifest: Mapping[str, Any]) -> str:
    if not name.startswith("own:"):
        return f"{path} holds a {name[:100]!r}, which this mlbench does not rebuild. A newer one may."
    trained_with = ", ".join(manifest.get("own_code") or [name.removeprefix("own:")])
    return (
        f"{path} needs {trained_with[:200]!r}, and mlbench runs no code that a model file names. If you "
        "trust that code, name it again: --algo FILE.py:CLASS, or load_model(path, algorithm=...)."
    )
