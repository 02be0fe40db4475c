"""The study's folder and its database."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

from tongue_core.errors import TongueMapError
from tongue_core.runtime.cache import ArrayCache
from tongue_core.runtime.files import private_folder
from tongue_core.study.migration import SCHEMA_VERSION, migrate

DATABASE = "study.sqlite"
BUSY_SECONDS = 60

Values: TypeAlias = Sequence[Any] | Mapping[str, Any]
_open_transaction: ContextVar[tuple[Path, sqlite3.Connection] | None] = ContextVar(
    "transaction", default=None
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def is_study(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


@dataclass(frozen=True)
class Study:
    """A handle that holds no connection, so it can pass between threads and processes."""

    folder: Path

    @staticmethod
    def open(folder: Path | str) -> "Study":
        study = Study(Path(folder).expanduser().resolve())
        if not is_study(study.folder):
            raise TongueMapError(f"{folder} is not a study: check the path, or import photos to create one.")
        study._migrate()
        return study

    @staticmethod
    def create(folder: Path | str) -> "Study":
        """Open the study in `folder`, making it first if the folder is new or empty."""
        path = Path(folder).expanduser().resolve()
        if not is_study(path):
            if path.exists() and (path.is_file() or any(path.iterdir())):
                raise TongueMapError(f"{folder} holds other things: give the study a new or empty folder.")
            private_folder(path).chmod(0o700)
            (path / DATABASE).touch(mode=0o600)
        return Study.open(path)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def cache(self) -> ArrayCache:
        return ArrayCache(self.folder / "cache")

    @contextmanager
    def transaction(self, *, foreign_keys: bool = True) -> Iterator[sqlite3.Connection]:
        """All of the writes inside, or none. Nested calls join the outermost."""
        with self.connection() as db:
            if db.in_transaction:
                yield db
                return
            if not foreign_keys:
                db.execute("PRAGMA foreign_keys=OFF")
            db.execute("BEGIN IMMEDIATE")
            token = _open_transaction.set((self.folder, db))
            try:
                yield db
                db.execute("COMMIT")
            finally:
                # Closing the connection rolls back whatever was not committed.
                _open_transaction.reset(token)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        current = _open_transaction.get()
        if current and current[0] == self.folder:
            yield current[1]
            return
        address = f"{(self.folder / DATABASE).as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, uri=True)) as db:
                db.row_factory = sqlite3.Row
                db.executescript("PRAGMA foreign_keys=ON; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
                yield db
        except sqlite3.DatabaseError as error:
            advice = _advice(error)
            if advice is None:
                raise
            raise TongueMapError(f"The study {self.folder} cannot be used ({error}): {advice}.") from error

    def rows(self, sql: str, values: Values = ()) -> list[sqlite3.Row]:
        with self.connection() as db:
            return db.execute(sql, values).fetchall()

    def value(self, sql: str, values: Values = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def write(self, sql: str, values: Values = ()) -> int:
        """Run one statement. Gives the id of the row that it inserted, if any."""
        with self.transaction() as db:
            return db.execute(sql, values).lastrowid or 0

    def setting(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", (key,))
        return default if stored is None else json.loads(stored)

    def set_setting(self, key: str, value: Any) -> None:
        self.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value)))

    @property
    def seed(self) -> int:
        return self.setting("seed", 0)

    @property
    def synthetic(self) -> bool:
        return self.setting("synthetic", False)

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise TongueMapError(f"{self.folder} was saved by a newer TongueMap: upgrade to open it.")
        if version == SCHEMA_VERSION:
            return
        self.rows("PRAGMA journal_mode=WAL")
        migrate(self)


def _advice(error: sqlite3.DatabaseError) -> str | None:
    """What a user can do about a fault of the disk or the file. None for a fault in the program."""
    return {
        sqlite3.SQLITE_FULL: "free some disk space and try again",
        sqlite3.SQLITE_IOERR: "check that its disk is connected and has free space",
        sqlite3.SQLITE_BUSY: "wait for the other work on it to end and try again",
        sqlite3.SQLITE_CANTOPEN: "check that the folder is still there and is yours",
        sqlite3.SQLITE_READONLY: "move it to a folder that you can write to",
        sqlite3.SQLITE_CORRUPT: "restore it from a backup",
        sqlite3.SQLITE_NOTADB: "restore it from a backup",
    }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
