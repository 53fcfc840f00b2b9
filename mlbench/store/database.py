"""The result store: one SQLite file, in which each finished search and task is committed at once.

`results` holds each task's result once, under its key. `requests` holds what runs asked for, and `tasks`
says which keys belong to which request. `logs` holds what each task and search printed, if anything.
"""

import itertools
import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mlbench.digests import digest
from mlbench.errors import InputError
from mlbench.grouping import grouped
from mlbench.resources import relative_path
from mlbench.store.migration import upgraded
from mlbench.store.predictions import Predictions
from mlbench.store.row import FORMAT_VERSION, Row, RowReader, with_paths
from mlbench.writing import replacing

logger = logging.getLogger(__name__)

_APPLICATION_ID = int.from_bytes(b"mlbn")
_SCHEMA = (
    *(f"DROP TABLE IF EXISTS {earlier}" for earlier in ("tasks", "results", "names")),
    "CREATE TABLE results (key TEXT PRIMARY KEY, failed INTEGER NOT NULL, result TEXT NOT NULL)",
    "CREATE TABLE requests (id TEXT PRIMARY KEY, request TEXT NOT NULL)",
    "CREATE TABLE tasks (key TEXT, id TEXT, dataset TEXT, algorithm TEXT, PRIMARY KEY (key, id))",
    "CREATE TABLE IF NOT EXISTS searches (key TEXT PRIMARY KEY, result TEXT NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
)
_LOGS = "CREATE TABLE IF NOT EXISTS logs (key TEXT PRIMARY KEY, text TEXT NOT NULL)"
# For each format: the tables that join into rows, and the two columns of JSON that hold a row's values.
_TABLES_OF_FORMAT = {
    1: ("tasks", "row, '{}'"),
    2: ("names JOIN results USING (key)", "result, names"),
    3: ("tasks JOIN results USING (key) JOIN requests USING (id)", "result, request"),
}
_LOCK_WAIT_SECONDS = 120
_KEYS_A_QUERY = 500


class Store:
    """Reading creates and changes nothing; writing brings an older format up to date. Runs may share one."""

    def __init__(self, folder: str | os.PathLike[str] = "results") -> None:
        self.folder = Path(folder)
        self.path = self.folder / "store.sqlite"
        self.predictions = Predictions(self.folder / "predictions")
        self._from_here = cache(lambda path: relative_path(self.folder / path))
        self._from_store = cache(lambda path: relative_path(path, self.folder))

    def rows(self, keys: Iterable[str] | None = None) -> list[Row]:
        """All rows, or those with these keys."""
        with self._reading() as (connection, version):
            if keys is not None and 0 < version < FORMAT_VERSION:  # a migration may change a row's key
                wanted = set(keys)
                return [row for row in self._read(connection, version) if row.key in wanted]
            return list(self._read(connection, version, keys)) if version else []

    def rows_on(self, datasets: Iterable[str]) -> list[Row]:
        """The rows that were asked for under these data sets' names."""
        with self._reading() as (connection, version):
            return list(self._read(connection, version, datasets, "dataset")) if version else []

    def searches(self, keys: Iterable[str] | None = None) -> dict[str, Row]:
        """Each as a row that has only its `search` and `origin`."""
        read = RowReader()
        with self._reading() as (connection, version):
            found = _selected(connection, "SELECT key, result FROM searches", keys) if version else ()
            return {key: read(self._parsed(text, f"the search {key}")) for key, text in found}

    def logs(self, keys: Iterable[str] | None = None) -> dict[str, str]:
        """By the key of a task or of a search."""
        with self._reading() as (connection, _):
            if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'logs'").fetchone():
                return {}
            return dict(_selected(connection, "SELECT key, text FROM logs", keys))

    def save(self, rows: Iterable[Row], log: str | None = None) -> None:
        """Store rows in place of those of the same tasks, except that a failure never replaces a result.

        Without a `log`, theirs stay as they are.
        """
        with self._writing() as connection:
            finished = "SELECT 1 FROM results WHERE key = ? AND NOT failed"
            kept = [
                row
                for row in rows
                if not (row.result.error and connection.execute(finished, [row.key]).fetchone())
            ]
            self._write_results(connection, kept)
            self._write_requests(connection, kept)
            if log is not None:
                _write_logs(connection, {row.key: log for row in kept})

    def save_search(self, row: Row, log: str = "") -> None:
        with self._writing() as connection:
            self._write_searches(connection, [row], "REPLACE")
            _write_logs(connection, {row.search.key: log})

    def merge(self, rows: Sequence[Row], logs: Mapping[str, str] | None = None) -> list[Row]:
        """Add the rows that the store lacks, with their searches and logs, and return them."""
        logs = logs or {}
        with self._writing() as connection:
            stored = self._read(connection, FORMAT_VERSION, (row.key for row in rows))
            worth = {(row.key, row.request.dataset): _worth(row) for row in stored}
            best = {key: value for (key, _), value in worth.items()}
            new = [row for row in rows if _worth(row) > worth.get((row.key, row.request.dataset), ())]
            better = sorted((row for row in new if _worth(row) > best.get(row.key, ())), key=_worth)
            self._write_results(connection, better)
            self._write_requests(connection, new)
            searched = [row for row in new if row.search.chosen and not row.origin.reused]
            self._write_searches(connection, searched, "IGNORE")
            keys = {row.key for row in better} | (_searches_of(better) & logs.keys())
            _write_logs(connection, {key: logs.get(key, "") for key in keys})
        return new

    def remove(self, rows: Sequence[Row]) -> None:
        """Delete these rows, and the results, searches, logs and predictions that no other row then needs."""
        with self._writing() as connection:
            links = ((row.key, digest(row.request.name)) for row in rows)
            connection.executemany("DELETE FROM tasks WHERE key = ? AND id = ?", links)
            connection.execute("DELETE FROM results WHERE key NOT IN (SELECT key FROM tasks)")
            connection.execute("DELETE FROM requests WHERE id NOT IN (SELECT id FROM tasks)")
            left = list(self._read(connection, FORMAT_VERSION))
            unused = _searches_of(rows) - _searches_of(left)
            connection.executemany("DELETE FROM searches WHERE key = ?", ((key,) for key in unused))
            connection.execute(
                "DELETE FROM logs WHERE key NOT IN (SELECT key FROM results UNION SELECT key FROM searches)"
            )
        self.predictions.remove(rows, but=left)

    def remove_predictions(self, rows: Sequence[Row]) -> None:
        with self._writing() as connection:
            self._write_results(connection, (row.with_result(predictions="") for row in rows))
            left = list(self._read(connection, FORMAT_VERSION))
        self.predictions.remove(rows, but=left)

    def damaged(self, delete: bool = False) -> list[str]:
        """The keys of the rows and searches that cannot be read."""
        with self._reading() as (connection, version):
            if not version:
                return []
            tables, columns = _TABLES_OF_FORMAT[version]
            lines = connection.execute(
                f"SELECT key, {columns} FROM {tables} UNION ALL SELECT key, result, '{{}}' FROM searches"
            )
            keys = list(dict.fromkeys(key for key, *texts in lines if not all(map(_is_readable, texts))))
            for table in ("searches", "tasks" if version == 1 else "results") if delete else ():
                connection.executemany(f"DELETE FROM {table} WHERE key = ?", ((key,) for key in keys))
        return keys

    def _read(
        self, connection: sqlite3.Connection, version: int, keys: Iterable[str] | None = None, by: str = "key"
    ) -> Iterator[Row]:
        read, (tables, columns) = RowReader(), _TABLES_OF_FORMAT[version]
        query = f"SELECT key, dataset, algorithm, {columns} FROM {tables}"
        for key, dataset, label, *texts in _selected(connection, query, keys, by):
            result, request = (self._parsed(text, f"the row {key} ({label} on {dataset})") for text in texts)
            yield read(upgraded({**result, **request, "dataset": dataset, "algorithm": label}, version))

    def _parsed(self, text: str, what: str) -> dict[str, Any]:
        try:
            return with_paths(dict(json.loads(text)), self._from_here)
        except (ValueError, TypeError):
            raise InputError(
                f"{self.path}: {what} is damaged. `mlbench results remove --damaged` deletes it, and the next"
                " run computes it again."
            ) from None

    def _json(self, row: Row, *parts: str) -> str:
        """Paths are kept from the store's own folder, so that a project can move."""
        return json.dumps(with_paths(row.flat(*parts), self._from_store))

    def _write_results(self, connection: sqlite3.Connection, rows: Iterable[Row]) -> None:
        connection.executemany(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?)",
            (
                (row.key, bool(row.result.error), self._json(row, "task", "result", "search", "origin"))
                for row in rows
            ),
        )

    def _write_searches(self, connection: sqlite3.Connection, rows: Iterable[Row], if_there: str) -> None:
        connection.executemany(
            f"INSERT OR {if_there} INTO searches VALUES (?, ?)",
            ((row.search.key, self._json(row, "search", "origin")) for row in rows),
        )

    def _write_requests(self, connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
        """A task's earlier labels give way to these."""
        tasks = ((row.key, row.request.dataset) for row in rows)
        connection.executemany("DELETE FROM tasks WHERE key = ? AND dataset = ?", tasks)
        for name, its_rows in grouped(rows, lambda row: row.request.name).items():
            newest, number = max(its_rows, key=lambda row: row.request.updated), digest(name)
            connection.execute(
                "INSERT OR REPLACE INTO requests VALUES (?, ?)", (number, self._json(newest, "request"))
            )
            connection.executemany(
                "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?)",
                ((row.key, number, row.request.dataset, row.request.label) for row in its_rows),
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
                self._migrate(connection, version)
            connection.execute(_LOGS)
            # A write even where there is nothing to store, so that a run meets a read-only store at once.
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield connection
            connection.execute("COMMIT")

    def _migrate(self, connection: sqlite3.Connection, version: int) -> None:
        earlier = list(self._read(connection, version)) if version else []
        if version:
            names = (f"store-format{version}{f'-{n}' if n > 1 else ''}.sqlite" for n in itertools.count(1))
            copy = next(path for path in map(self.path.with_name, names) if not path.exists())
            # Through SQLite, since closing the file by other means would give up this process's lock on it.
            with (
                replacing(copy) as temporary,
                self._connection(self.path) as old,
                self._connection(temporary) as new,
            ):
                old.backup(new)
            logger.warning(
                f"{self.path} is brought to format {FORMAT_VERSION}. The old one is kept as {copy}."
            )
        for statement in _SCHEMA:
            connection.execute(statement)
        self._write_results(connection, sorted(earlier, key=_worth))
        self._write_requests(connection, earlier)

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


def _selected(
    connection: sqlite3.Connection, query: str, keys: Iterable[str] | None, by: str = "key"
) -> Iterator[Any]:
    if keys is None:
        yield from connection.execute(query)
        return
    wanted = list(dict.fromkeys(keys))
    for start in range(0, len(wanted), _KEYS_A_QUERY):
        some = wanted[start : start + _KEYS_A_QUERY]
        yield from connection.execute(f"{query} WHERE {by} IN ({','.join('?' * len(some))})", some)


def _write_logs(connection: sqlite3.Connection, logs: Mapping[str, str]) -> None:
    connection.executemany("DELETE FROM logs WHERE key = ?", ((key,) for key in logs))
    # A message may quote a file name that is not valid Unicode.
    texts = ((key, text.encode(errors="backslashreplace").decode()) for key, text in logs.items() if text)
    connection.executemany("INSERT INTO logs VALUES (?, ?)", texts)


def _is_readable(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, TypeError):
        return False


def _worth(row: Row) -> tuple[bool, ...]:
    """A result is worth more than a failure or a flawed one, and one's own more than a shipped one."""
    return not row.result.error, not row.result.flaw, not row.origin.reused


def _searches_of(rows: Iterable[Row]) -> set[str]:
    return {row.search.key or row.task.tuned_as for row in rows}
