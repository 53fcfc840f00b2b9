"""Where a row was computed, in words that name no person or host."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from mlbench import __version__

NUMERICAL = ("numpy", "scipy", "scikit-learn", "numba")
_version = cache(version)


@cache
def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")  # on Linux `platform` knows only the architecture
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1].strip() if model else platform.processor() or platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {psutil.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"


def installed(distributions: Iterable[str]) -> dict[str, str]:
    """The version of each that is there."""
    found = {}
    for name in distributions:
        with suppress(PackageNotFoundError):
            found[name] = _version(name)
    return found


@cache
def versions() -> str:
    libraries = map(" ".join, installed(NUMERICAL).items())
    return ", ".join([f"mlbench {__version__}", f"Python {platform.python_version()}", *libraries])
