"""The result store: one SQLite file, in which each finished search and task is committed at once.

`results` holds each identity's result once. `names` points at it, once for each data set name and label.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from mlbench.errors import InputError
from mlbench.resources import relative_path
from mlbench.store.predictions import Predictions
from mlbench.store.row import FORMAT_VERSION, NAME_FIELDS, SEARCH_FIELDS, Row, RowReader

_APPLICATION_ID = int.from_bytes(b"mlbn")
_SCHEMA = (
    "CREATE TABLE results (key TEXT PRIMARY KEY, failed INTEGER NOT NULL, result TEXT NOT NULL)",
    "CREATE TABLE names (key TEXT, dataset TEXT, algorithm TEXT, names TEXT NOT NULL,"
    " PRIMARY KEY (key, dataset, algorithm))",
    "CREATE TABLE IF NOT EXISTS searches (key TEXT PRIMARY KEY, result TEXT NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_ROWS_OF_FORMAT = {
    1: "SELECT key, dataset, algorithm, row, '{}' FROM tasks",
    2: "SELECT key, dataset, algorithm, result, names FROM names JOIN results USING (key)",
}
_LOCK_WAIT_SECONDS = 120
_KEYS_A_QUERY = 500


class Store:
    """Reading creates and changes nothing; writing brings an older format up to date. Runs may share one."""

    def __init__(self, folder: str | os.PathLike[str] = "results") -> None:
        self.folder = Path(folder)
        self.path = self.folder / "store.sqlite"
        self.predictions = Predictions(self.folder / "predictions")

    def rows(self, keys: Iterable[str] | None = None) -> list[Row]:
        """All rows, or those with these keys."""
        with self._reading() as (connection, version):
            return list(self._read(connection, version, keys)) if version else []

    def searches(self, keys: Iterable[str] | None = None) -> dict[str, dict[str, Any]]:
        with self._reading() as (connection, version):
            found = _selected(connection, "SELECT key, result FROM searches", keys) if version else ()
            return {key: self._parsed(result, f"the search {key}") for key, result in found}

    def save(self, rows: Iterable[Row]) -> None:
        """Store rows in place of those of the same tasks, except that a failure never replaces a result."""
        if rows := list(rows):
            with self._writing() as connection:
                self._write(connection, rows)

    def save_search(self, key: str, result: dict[str, Any]) -> None:
        with self._writing() as connection:
            connection.execute("INSERT OR REPLACE INTO searches VALUES (?, ?)", (key, json.dumps(result)))

    def merge(self, rows: Sequence[Row]) -> list[Row]:
        """Add the rows that the store lacks, with their searches, and return them."""
        with self._writing() as connection:
            stored = self._read(connection, FORMAT_VERSION, (row.key for row in rows))
            worth = {(row.key, row.dataset): _worth(row) for row in stored}
            best = {key: value for (key, _), value in worth.items()}
            new = [row for row in rows if _worth(row) > worth.get((row.key, row.dataset), ())]
            better = sorted((row for row in new if _worth(row) > best.get(row.key, ())), key=_worth)
            self._write_results(connection, better)
            self._write_names(connection, new)
            searches = (
                (row.search_key, json.dumps({name: getattr(row, name) for name in SEARCH_FIELDS}))
                for row in new
                if row.chosen and not row.reused
            )
            connection.executemany("INSERT OR IGNORE INTO searches VALUES (?, ?)", searches)
        return new

    def remove(self, rows: Sequence[Row]) -> None:
        """Delete these names, and the results, searches and predictions that no other name then needs."""
        with self._writing() as connection:
            connection.executemany(
                "DELETE FROM names WHERE key = ? AND dataset = ? AND algorithm = ?",
                ((row.key, row.dataset, row.algorithm) for row in rows),
            )
            connection.execute("DELETE FROM results WHERE key NOT IN (SELECT key FROM names)")
            left = list(self._read(connection, FORMAT_VERSION))
            unused = _searches_of(rows) - _searches_of(left)
            connection.executemany("DELETE FROM searches WHERE key = ?", ((key,) for key in unused))
        self.predictions.remove(rows, but=left)

    def remove_predictions(self, rows: Sequence[Row]) -> None:
        with self._writing() as connection:
            self._write_results(connection, (replace(row, predictions="") for row in rows))
            left = list(self._read(connection, FORMAT_VERSION))
        self.predictions.remove(rows, but=left)

    def _read(
        self, connection: sqlite3.Connection, version: int, keys: Iterable[str] | None = None
    ) -> Iterator[Row]:
        read, from_here = RowReader(), cache(lambda path: relative_path(self.folder / path))
        for key, dataset, algorithm, *texts in _selected(connection, _ROWS_OF_FORMAT[version], keys):
            what = f"the row {key} ({algorithm} on {dataset})"
            result, names = (self._parsed(text, what) for text in texts)
            yield read(
                _with_paths({**result, **names, "dataset": dataset, "algorithm": algorithm}, from_here)
            )

    def _parsed(self, text: str, what: str) -> dict[str, Any]:
        try:
            return dict(json.loads(text))
        except (ValueError, TypeError):
            raise InputError(
                f"{self.path}: {what} is damaged. `mlbench results remove --damaged` deletes it, and the next"
                " run computes it again."
            ) from None

    def damaged(self, delete: bool = False) -> list[str]:
        """The keys of the rows and searches that cannot be read."""
        with self._reading() as (connection, version):
            tables = {1: {"tasks": "row"}, 2: {"results": "result", "names": "names"}}.get(version, {})
            found = [
                (table, key)
                for table, column in (tables and {**tables, "searches": "result"}).items()
                for key, text in connection.execute(f"SELECT key, {column} FROM {table}")
                if not _is_readable(text)
            ]
            for table, key in found if delete else ():
                connection.execute(f"DELETE FROM {table} WHERE key = ?", [key])
        return list(dict.fromkeys(key for _, key in found))

    def _write(self, connection: sqlite3.Connection, rows: list[Row]) -> None:
        finished = "SELECT 1 FROM results WHERE key = ? AND NOT failed"
        kept = [row for row in rows if not (row.error and connection.execute(finished, [row.key]).fetchone())]
        self._write_results(connection, kept)
        self._write_names(connection, kept)

    def _write_results(self, connection: sqlite3.Connection, rows: Iterable[Row]) -> None:
        def result(row: Row) -> str:
            return json.dumps(
                {name: value for name, value in row.as_dict().items() if name not in NAME_FIELDS}
            )

        connection.executemany(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?)",
            ((row.key, bool(row.error), result(row)) for row in rows),
        )

    def _write_names(self, connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
        """A task's earlier labels give way to these. Paths are kept from the store's own folder."""
        from_store = cache(lambda path: relative_path(path, self.folder))

        def names(row: Row) -> str:
            return json.dumps(_with_paths({name: getattr(row, name) for name in NAME_FIELDS[2:]}, from_store))

        connection.executemany(
            "DELETE FROM names WHERE key = ? AND dataset = ?", ((row.key, row.dataset) for row in rows)
        )
        connection.executemany(
            "INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?)",
            ((row.key, row.dataset, row.algorithm, names(row)) for row in rows),
        )

    @contextmanager
    def _reading(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        with self._connection(self.path if self.path.exists() else ":memory:") as connection:
            connection.execute("BEGIN")
            yield connection, self._version(connection)
            connection.execute("COMMIT")

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._connection(self.path) as connection:
            connection.execute("BEGIN IMMEDIATE")
            if (version := self._version(connection)) < FORMAT_VERSION:
                earlier = list(self._read(connection, version)) if version else []
                for statement in ("DROP TABLE IF EXISTS tasks", *_SCHEMA):
                    connection.execute(statement)
                self._write_results(connection, sorted(earlier, key=_worth))
                self._write_names(connection, earlier)
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _connection(self, path: Path | str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
            ) as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise InputError(
                f"{self.path}: {error}. Is the disk full or read-only? Stored rows are safe."
            ) from error
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} cannot be read as a result store: {error}.") from error

    def _version(self, connection: sqlite3.Connection) -> int:
        """0 for a file that has no tables yet."""
        application, version, n_tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if n_tables and application != _APPLICATION_ID:
            raise InputError(
                f"{self.path} is a database of another program. Choose another --results folder."
            )
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, from a newer mlbench; this one reads up to "
                f"{FORMAT_VERSION}. Upgrade mlbench."
            )
        return version if n_tables else 0


def _selected(connection: sqlite3.Connection, query: str, keys: Iterable[str] | None) -> Iterator[Any]:
    if keys is None:
        yield from connection.execute(query)
        return
    wanted = list(dict.fromkeys(keys))
    for start in range(0, len(wanted), _KEYS_A_QUERY):
        some = wanted[start : start + _KEYS_A_QUERY]
        yield from connection.execute(f"{query} WHERE key IN ({','.join('?' * len(some))})", some)


def _is_readable(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, TypeError):
        return False


def _with_paths(values: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
    return values | {
        "data_files": list(map(moved, values.get("data_files", ()))),
        "code_files": {moved(path): value for path, value in values.get("code_files", {}).items()},
    }


def _worth(row: Row) -> tuple[bool, bool]:
    """A result is worth more than a failure, and one's own more than one that ships with mlbench."""
    return not row.error, not row.reused


def _searches_of(rows: Iterable[Row]) -> set[str]:
    return {row.search_key or row.tuned_as for row in rows}
