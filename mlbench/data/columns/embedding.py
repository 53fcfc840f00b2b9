"""Texts as sentence embeddings, from a pretrained model in ONNX format. Each text is embedded only once."""

import hashlib
import logging
import os
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.encoder import Encoder, find_model
from mlbench.data.columns.numerals import is_missing
from mlbench.data.download import cache_folder
from mlbench.errors import InputError
from mlbench.resources import DEFAULT_ENCODER

logger = logging.getLogger(__name__)

_SAVED_TOGETHER = 1000  # texts, so that an interrupted run keeps most of its work


@dataclass(frozen=True)
class Embedding:
    """Which model embeds a data set's texts.

    Attributes
    ----------
    model : its name on the Hugging Face Hub, or the full path of its folder.
    commit : the Hub's version of it; empty for a folder.
    revision : a hash of its weights, tokenizer and settings, which is the same wherever the files lie.
    width : how many numbers a text becomes.
    """

    model: str
    commit: str
    revision: str
    width: int

    @classmethod
    def of(cls, model: str | os.PathLike[str] | bool) -> Self:
        """True means the default model."""
        name = DEFAULT_ENCODER if model is True else str(model)
        encoder = find_model(name)
        if name == DEFAULT_ENCODER:
            logger.info("%s is a model for English. For other languages, give --embed another.", name)
        return cls(
            name if encoder.commit else str(encoder.folder), encoder.commit, encoder.revision, encoder.width
        )

    @property
    def title(self) -> str:
        return self.model if self.commit else re.split(r"[/\\]", self.model)[-1]

    def batches(self, texts: Sequence[str], place: str, size: int) -> Iterator[Array]:
        """For `size` texts at a time, a row of length 1 for each, or of zeros where the text is missing."""
        encoder = find_model(self.model, self.commit)
        if encoder.revision != self.revision:
            raise InputError(
                f"{self.model} has changed since the training rows were embedded with it. Put the earlier "
                "files back, or train again."
            )
        n_cut = 0
        for start in range(0, len(texts), size):
            some = texts[start : start + size]
            some = ["" if is_missing(text) else unicodedata.normalize("NFC", text) for text in some]
            distinct = list(dict.fromkeys(filter(None, some)))
            found = _embedded(distinct, encoder) | {"": (np.zeros(self.width, np.float32), False)}
            n_cut += sum(found[text][1] for text in some)
            if n_cut and start + size >= len(texts):
                logger.warning(
                    f"{place}: {n_cut:,} of {len(texts):,} texts are cut at the model's {encoder.max_tokens} "
                    "tokens. Their words are still all counted."
                )
            yield np.array([found[text][0] for text in some], np.float64)


def _embedded(texts: Sequence[str], encoder: Encoder) -> dict[str, tuple[Array, bool]]:
    """Each text's vector, and whether it was cut."""
    from tqdm import tqdm

    cache = _Cache(cache_folder() / "embeddings" / f"{encoder.revision}.sqlite")
    found = cache.read(texts)
    new = sorted((text for text in texts if text not in found), key=len)
    with tqdm(total=len(new), desc="Embedding", unit=" texts", delay=2, disable=None, leave=False) as bar:
        for start in range(0, len(new), _SAVED_TOGETHER):
            some = new[start : start + _SAVED_TOGETHER]
            computed = dict(zip(some, zip(*encoder.encode(some), strict=True), strict=True))
            cache.write(computed)
            found |= computed
            bar.update(len(some))
    return found


@dataclass
class _Cache:
    """Holds a hash of each text, not the text. One that cannot be used costs only time."""

    path: Path
    is_usable: bool = True

    def read(self, texts: Sequence[str]) -> dict[str, tuple[Array, bool]]:
        query = "SELECT vector, is_cut FROM vectors WHERE key = ?"
        try:
            with closing(self._connect()) as database:
                rows = {text: database.execute(query, [_key(text)]).fetchone() for text in texts}
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
            return {}
        return {text: (np.frombuffer(row[0], "<f4"), bool(row[1])) for text, row in rows.items() if row}

    def write(self, found: Mapping[str, tuple[Array, bool]]) -> None:
        if not self.is_usable:
            return
        rows = [(_key(text), vector.astype("<f4").tobytes(), cut) for text, (vector, cut) in found.items()]
        try:
            with closing(self._connect()) as database, database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=60)
        database.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, is_cut INTEGER)"
        )
        return database

    def _give_up(self, error: Exception) -> None:
        self.is_usable = False
        logger.warning(
            "Embeddings cannot be kept in %s (%s). Delete it, or set MLBENCH_CACHE to another folder.",
            self.path,
            error,
        )


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
