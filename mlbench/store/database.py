"""The result store: one SQLite file, in which each finished search and task is committed at once."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mlbench.errors import InputError
from mlbench.store.row import FORMAT_VERSION, SEARCH_FIELDS, Row

_APPLICATION_ID = int.from_bytes(b"mlbn")
_SCHEMA = (
    "CREATE TABLE tasks (key TEXT, dataset TEXT, algorithm TEXT, failed INTEGER NOT NULL, row TEXT NOT NULL,"
    " PRIMARY KEY (key, dataset, algorithm))",
    "CREATE TABLE searches (key TEXT PRIMARY KEY, result TEXT NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_LOCK_WAIT_SECONDS = 120


class Store:
    """Reading a store that does not exist finds nothing and creates nothing. Several runs may share one."""

    def __init__(self, folder: str | os.PathLike[str] = "results") -> None:
        self.path = Path(folder) / "store.sqlite"

    def rows(self) -> list[Row]:
        return [Row(**json.loads(row)) for (row,) in self._select("SELECT row FROM tasks ORDER BY rowid")]

    def searches(self) -> dict[str, dict[str, Any]]:
        return {key: json.loads(result) for key, result in self._select("SELECT key, result FROM searches")}

    def save(self, rows: Iterable[Row]) -> None:
        """Store rows in place of those of the same tasks, except that a failure never replaces a result."""
        with self._writing() as connection:
            finished = "SELECT 1 FROM tasks WHERE key = ? AND NOT failed"
            kept = [
                row for row in rows if not (row.error and connection.execute(finished, [row.key]).fetchone())
            ]
            connection.executemany(
                "DELETE FROM tasks WHERE key = ? AND (dataset = ? OR failed)",
                [(row.key, row.dataset) for row in kept],
            )
            connection.executemany(
                "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?)",
                [
                    (row.key, row.dataset, row.algorithm, bool(row.error), json.dumps(asdict(row)))
                    for row in kept
                ],
            )

    def save_search(self, key: str, result: dict[str, Any]) -> None:
        with self._writing() as connection:
            connection.execute("INSERT OR REPLACE INTO searches VALUES (?, ?)", (key, json.dumps(result)))

    def merge(self, rows: Iterable[Row]) -> int:
        """Add the rows that the store lacks, with their searches. Return how many were new."""
        stored = self.rows()
        present = {(row.key, row.dataset) for row in stored if not row.error and not row.reused}
        known = {(row.key, row.dataset, row.error, row.reused) for row in stored}
        new = [
            row
            for row in rows
            if (row.key, row.dataset) not in present
            and (row.key, row.dataset, row.error, row.reused) not in known
        ]
        self.save(new)
        searches = {
            row.search_key: json.dumps({name: getattr(row, name) for name in SEARCH_FIELDS})
            for row in new
            if row.chosen and not row.reused
        }
        with self._writing() as connection:
            connection.executemany("INSERT OR IGNORE INTO searches VALUES (?, ?)", searches.items())
        return len(new)

    def _select(self, query: str) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connection() as connection:
            return connection.execute(query).fetchall() if self._has_schema(connection) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not self._has_schema(connection):
                for statement in _SCHEMA:
                    connection.execute(statement)
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS, isolation_level=None)) as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise InputError(
                f"{self.path}: {error}. Is the disk full or read-only? Stored rows are safe."
            ) from error
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} cannot be read as a result store: {error}.") from error

    def _has_schema(self, connection: sqlite3.Connection) -> bool:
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
        return bool(n_tables)
