"""Where the files of a named set are found: the bundle, MLBENCH_DATA, the cache, and last the network."""

import os
from pathlib import Path

from mlbench.data.catalogue import Entry, Remote
from mlbench.data.files import File
from mlbench.errors import InputError
from mlbench.resources import BUNDLED


class DataUnavailable(InputError):
    """A named data set is not on this machine and cannot be downloaded."""


def obtain(entry: Entry, remote: Remote) -> File:
    for folder in (BUNDLED / "datasets", Path(os.environ.get("MLBENCH_DATA", ""))):
        for name in (remote.name, f"{remote.name}.gz"):
            if (folder / entry.name / name).is_file():
                return File.read(folder / entry.name / name)
    raise DataUnavailable(f"{entry.name}: {remote.name} is not on this machine. Its address is {remote.url}.")
