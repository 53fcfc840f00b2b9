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


def draws(rows: Array, columns: Array | int, *parts: Any) -> Array:
    """A uniform number from [0, 1) for each pair of a row and a column, whichever others are asked for."""
    start = np.frombuffer(hashlib.sha256(_encoded(parts)).digest(), dtype="<u8")[:1]
    of_rows = _mixed(start + rows.astype(np.uint64))
    return (_mixed(of_rows + np.asarray(columns, dtype=np.uint64)) >> 11) / 2**53


def _mixed(state: Array) -> Array:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    state = state * 0x9E3779B97F4A7C15
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> shift)) * factor
    return state ^ (state >> 31)
