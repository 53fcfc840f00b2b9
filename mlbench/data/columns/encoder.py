"""Finding a sentence encoder, on the Hugging Face Hub or in a folder, and running it."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.arrays import Array
from mlbench.data.download import is_offline
from mlbench.digests import digest
from mlbench.errors import InputError
from mlbench.grouping import grouped

logger = logging.getLogger(__name__)

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_SETTINGS = ("tokenizer.json", "tokenizer_config.json", "sentence_bert_config.json", "1_Pooling/config.json")
_MOST_TOKENS = 512
_BATCH_TOKENS = 1024


def find_model(name: str, commit: str = "") -> "Encoder":
    """A folder, or else a model of the Hub. A copy on this machine means no network use."""
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise InputError('--embed needs an optional extra. Install it: pip install "mlbench[embed]"')
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if commit or not folder.is_dir():
        folder = _from_hub(name, commit)
        commit = folder.name
    if not _is_complete(folder):
        raise InputError(
            f"{name} is no model for --embed: it needs tokenizer.json and {' or '.join(_WEIGHTS)}."
        )
    return _encoder(folder.resolve(), commit, tuple(path.stat().st_mtime_ns for path in _files(folder)))


@lru_cache(maxsize=1)
def _encoder(folder: Path, commit: str, last_changed: tuple[int, ...]) -> "Encoder":
    """Rows that come in batches share one loading and hashing."""
    return Encoder(folder, commit)


def _from_hub(name: str, commit: str) -> Path:
    import huggingface_hub

    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise InputError(f"--embed {name}: there is no such folder, and it is no name like OWNER/MODEL.")
    cached = huggingface_hub.try_to_load_from_cache(name, "tokenizer.json", revision=commit or None)
    if isinstance(cached, str) and _is_complete(Path(cached).parent):
        return Path(cached).parent
    advice = (
        "Without a network, copy its tokenizer.json and onnx/model.onnx to a folder, and give --embed FOLDER."
    )
    if is_offline():
        raise InputError(f"{name} is not on this machine, and MLBENCH_OFFLINE forbids downloads. {advice}")
    logger.info("Downloading %s from the Hugging Face Hub.", name)
    wanted = [*_SETTINGS, *_WEIGHTS, *(f"{weights}_data" for weights in _WEIGHTS)]
    try:
        return Path(huggingface_hub.snapshot_download(name, revision=commit or None, allow_patterns=wanted))
    except Exception as error:  # its own errors and its HTTP library's share no base
        raise InputError(
            f"{name} cannot be downloaded ({type(error).__name__}). Check its name. {advice}"
        ) from None


def _is_complete(folder: Path) -> bool:
    return (folder / "tokenizer.json").is_file() and any((folder / name).is_file() for name in _WEIGHTS)


def _weights(folder: Path) -> Path:
    return next(folder / name for name in _WEIGHTS if (folder / name).is_file())


def _files(folder: Path) -> list[Path]:
    """Those that decide the vectors. A large model has its numbers in a file beside the graph."""
    paths = [
        *(folder / name for name in _SETTINGS),
        _weights(folder),
        _weights(folder).with_suffix(".onnx_data"),
    ]
    return list(filter(Path.is_file, paths))


@dataclass(frozen=True)
class Encoder:
    """A text's vector is the mean of its tokens' outputs, or the first if the model says so, at length 1."""

    folder: Path
    commit: str

    @cached_property
    def revision(self) -> str:
        hashes = []
        for path in _files(self.folder):
            if path.suffix != ".json" or path.name == "tokenizer.json":
                with path.open("rb") as file:
                    hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        return digest(hashes, self.max_tokens, self._takes_first)

    @cached_property
    def width(self) -> int:
        return self.encode(["a"])[0].shape[1]

    @cached_property
    def max_tokens(self) -> int:
        declared = (
            self._settings("sentence_bert_config.json").get("max_seq_length")
            or (self._settings("tokenizer.json").get("truncation") or {}).get("max_length")
            or self._settings("tokenizer_config.json").get("model_max_length")
        )
        return int(min(declared or _MOST_TOKENS, _MOST_TOKENS))

    def encode(self, texts: Sequence[str]) -> tuple[Array, list[bool]]:
        """The vectors, and for each text whether it was cut."""
        try:
            tokens, are_cut = self._tokens(texts)
            vectors: dict[int, Array] = {}
            # Texts of one length need no padding, so no vector depends on the texts beside it.
            for length, rows in grouped(range(len(texts)), lambda row: len(tokens[row])).items():
                size = max(1, _BATCH_TOKENS // length)
                for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                    pooled = self._pooled(np.array([tokens[row] for row in batch], np.int64))
                    vectors.update(zip(batch, pooled, strict=True))
        except MemoryError:
            raise
        except Exception as error:  # onnxruntime's errors share no base
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{self.folder} cannot be used as a sentence encoder: {cause}") from None
        return np.array([vectors[row] for row in range(len(texts))], np.float32), are_cut

    def _tokens(self, texts: Sequence[str]) -> tuple[list[Sequence[int]], list[bool]]:
        from tokenizers import Truncation

        whole = self._tokenizer.encode_batch(list(texts), padding=None, truncation=None)
        are_cut = [len(each.ids) > self.max_tokens for each in whole]
        limit = Truncation(max_length=self.max_tokens)
        return [
            (self._tokenizer.encode(text, padding=None, truncation=limit) if is_cut else each).ids
            for text, each, is_cut in zip(texts, whole, are_cut, strict=True)
        ], are_cut

    def _pooled(self, ids: Array) -> Array:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(
            None, {each.name: given[each.name] for each in self._session.get_inputs()}
        )[0]
        if output.ndim == 3:
            output = output[:, 0] if self._takes_first else output.mean(axis=1)
        return output / np.maximum(np.linalg.norm(output, axis=1, keepdims=True), 1e-12)

    @cached_property
    def _takes_first(self) -> bool:
        return bool(self._settings("1_Pooling/config.json").get("pooling_mode_cls_token"))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self.folder / "tokenizer.json")).compile()

    @cached_property
    def _session(self) -> Any:
        import onnxruntime
        from joblib import cpu_count

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cpu_count(
            only_physical_cores=True
        )  # its own count ignores a job's limit
        options.add_session_config_entry(
            "session.intra_op.allow_spinning", "0"
        )  # other programs need the cores
        return onnxruntime.InferenceSession(_weights(self.folder), options, ["CPUExecutionProvider"])

    def _settings(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged. Get the model's files again.") from None
