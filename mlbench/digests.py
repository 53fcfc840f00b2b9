"""Hashes, seeds and shuffles that are the same on every platform and in every release."""

import base64
import hashlib
import json
from typing import Any

import numpy as np

from mlbench.arrays import Array


def _encoded(parts: tuple[Any, ...]) -> bytes:
    return json.dumps(parts, sort_keys=True, default=repr).encode()


def digest(*parts: Any) -> str:
    """A short name for JSON-like values, in letters that no spreadsheet takes for a number."""
    return base64.b32encode(hashlib.sha256(_encoded(parts)).digest()[:10]).decode().lower()


def rows_digest(*row_numbers: Array) -> str:
    return digest(*(hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest() for rows in row_numbers))


def seed_from(*parts: Any) -> int:
    return int.from_bytes(hashlib.sha256(_encoded(parts)).digest()[:4], "little") >> 1


def shuffled(n: int, *parts: Any) -> Array:
    """A random order of 0..n-1. It comes from a hash because NumPy does not promise stable streams."""
    draws = np.frombuffer(hashlib.shake_256(_encoded(parts)).digest(8 * n), dtype="<u8")
    return np.argsort(draws, kind="stable")
