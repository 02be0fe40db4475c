"""A study's database and folder: connections, transactions, settings, and the faults of a disk."""

import json
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

from filelock import Timeout

from tongue_core.errors import TongueMapError
from tongue_core.runtime.cache import ArrayCache
from tongue_core.runtime.locks import file_lock
from tongue_core.study.storage.text_search import affirmed

DATABASE = "study.sqlite"
LOCKS = "locks"
STAGING = "staging"
"""The study's folder for uploads that are not imported yet."""
BUSY_SECONDS = 60
_SECONDS_BETWEEN_TRIES = 0.005
PAGE_BYTES = 4096
_UNWRITABLE = {
    sqlite3.SQLITE_FULL: "free some disk space and try again",
    sqlite3.SQLITE_IOERR: "check that its disk is connected and has free space",
    sqlite3.SQLITE_CANTOPEN: "check that the folder is still there and is yours",
    sqlite3.SQLITE_READONLY: "move it to a folder that you can write to, on a disk with free space",
}
"""What a user can do about each fault of the disk."""
_BUSY = "wait for the other work on it to end and try again"

Values: TypeAlias = Sequence[Any] | Mapping[str, Any]


class Unwritable(TongueMapError):
    """The study's disk is full, read-only or gone."""


class Damaged(TongueMapError):
    """The database is not whole. Nothing is written or deleted in such a study."""


@dataclass
class _Transaction:
    folder: Path
    db: sqlite3.Connection
    after_commit: list[Callable[[], object]] = field(default_factory=list)


class _SpareConnections(threading.local):
    """Those that `Database.connected` keeps for this thread, while no query is using them."""

    def __init__(self) -> None:
        self.by_study: dict[Database, sqlite3.Connection] = {}


_spare = _SpareConnections()
_open_transaction: ContextVar[_Transaction | None] = ContextVar("transaction", default=None)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Database(ABC):
    """What the rooms need of a study. It holds no connection, so it can pass between processes."""

    folder: Path
    read_only: bool = False
    """Its disk is full or cannot be written. It is read from a copy of its database in memory."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def cache(self) -> ArrayCache:
        return _PhotoCache(self)

    def photo_path(self, sha256: str) -> Path:
        return self.folder / "photos" / sha256[:2] / sha256

    @contextmanager
    def transaction(self, *, foreign_keys: bool = True) -> Iterator[sqlite3.Connection]:
        """All of the writes inside, or none. Nested calls join the outermost."""
        with self.connection() as db:
            if db.in_transaction:
                yield db
                return
            with self._sole_writer(db):
                db.execute(f"PRAGMA foreign_keys={foreign_keys:d}")
                db.execute("BEGIN IMMEDIATE")
                current = _Transaction(self.folder, db)
                token = _open_transaction.set(current)
                try:
                    yield db
                    self.settle()
                    db.execute("COMMIT")
                finally:
                    _open_transaction.reset(token)
                    db.rollback()
        for action in current.after_commit:
            with suppress(OSError):
                action()

    def empty_log(self, *, vacuum: bool) -> bool:
        """Move the write-ahead log into the database. False if another program's reading prevents that."""
        with self.connection() as db, self._sole_writer(db):
            if vacuum:
                db.execute("VACUUM")
            return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    @contextmanager
    def _sole_writer(self, db: sqlite3.Connection) -> Iterator[None]:
        """Let this connection write, while no other commits or checkpoints.

        SQLite before 3.51.3 can lose pages if one connection commits just as another begins a checkpoint
        (sqlite.org/wal.html#walresetbug). Its own write lock ends before the checkpoint that follows a
        commit, so this lock covers both. Readers need none: they checkpoint only on closing, and only if
        they can lock every other connection out.
        """
        with ExitStack() as held:
            if not self.read_only:
                self._lock_for_writing(held)
                db.execute("PRAGMA query_only=OFF")
                held.callback(db.execute, "PRAGMA query_only=ON")
            yield

    def _lock_for_writing(self, held: ExitStack) -> None:
        try:
            lock = file_lock(self.folder / LOCKS / "writing", BUSY_SECONDS)
            held.enter_context(lock.acquire(poll_interval=_SECONDS_BETWEEN_TRIES))
        except Timeout as error:
            raise TongueMapError(_cannot_use(self.folder, "it is locked", _BUSY)) from error
        except OSError as error:
            advice = _UNWRITABLE[sqlite3.SQLITE_READONLY]
            raise Unwritable(_cannot_use(self.folder, error.strerror, advice)) from error

    @property
    def in_transaction(self) -> bool:
        current = _open_transaction.get()
        return current is not None and current.folder == self.folder

    def settle(self) -> None:
        """Work out again what follows from this transaction's writes: outlines, matches and histology.

        Every commit does this first. Call it to read such things inside a transaction.
        """
        if self.in_transaction and self.rows("SELECT 1 FROM unsettled LIMIT 1"):
            self._derive()

    @abstractmethod
    def _derive(self) -> None:
        """Bring up to date all that the table `unsettled` names, and empty it."""

    def after_commit(self, tidy_up: Callable[[], object]) -> None:
        """Inside a transaction, name some tidying of files that is right only once it has been committed."""
        current = _open_transaction.get()
        assert current and current.folder == self.folder
        current.after_commit.append(tidy_up)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        current = _open_transaction.get()
        if current and current.folder == self.folder:
            yield current.db
        elif db := _spare.by_study.pop(self, None):
            try:
                with explained(self.folder):
                    yield db
            finally:
                _spare.by_study[self] = db
        else:
            with self._new_connection() as db:
                yield db

    @contextmanager
    def connected(self) -> Iterator[None]:
        """This thread's queries inside share a connection, since opening one takes longer than most of them.

        It is no snapshot: each query still sees whatever has been committed.
        """
        with self.connection() as db:
            _spare.by_study[self] = db
            try:
                yield
            finally:
                _spare.by_study.pop(self, None)

    @contextmanager
    def _new_connection(self) -> Iterator[sqlite3.Connection]:
        with (
            explained(self.folder),
            closing(sqlite3.connect(self._address(), BUSY_SECONDS, isolation_level=None, uri=True)) as db,
        ):
            db.row_factory = sqlite3.Row
            db.create_function("affirmed", 1, affirmed, deterministic=True)
            # Only `_sole_writer` lifts query_only, so no write can pass its lock by.
            db.executescript("PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA query_only=ON")
            yield db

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

    def _address(self) -> str:
        # SQLite would take an empty file for a new database, and would not notice a short last page.
        size = _size(self.folder / DATABASE)
        if (not size and self.folder.is_dir()) or (size % PAGE_BYTES and not has_log(self.folder)):
            raise damaged(self.folder)
        return f"{(self.folder / DATABASE).as_uri()}?mode=rw"

    def require_sound(self) -> None:
        """Read the whole database, before something that would make any damage to it worse."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise damaged(self.folder)


class _PhotoCache(ArrayCache):
    """Keeps nothing of a photo that is not in the study, even if it was erased during the computing."""

    def __init__(self, study: Database) -> None:
        super().__init__(study.folder / "cache")
        self._study = study

    def _may_keep(self, photo_key: str) -> bool:
        return self._study.photo_path(photo_key).is_file()


def has_log(folder: Path) -> bool:
    return _size(folder / f"{DATABASE}-wal") > 0


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise damaged(folder) from error
        if code in _UNWRITABLE:
            raise Unwritable(_cannot_use(folder, error, _UNWRITABLE[code])) from error
        if code == sqlite3.SQLITE_BUSY:
            raise TongueMapError(_cannot_use(folder, error, _BUSY)) from error
        raise


def _cannot_use(folder: Path, cause: object, advice: str) -> str:
    return f"The study {folder} cannot be used ({cause}): {advice}."


def damaged(folder: Path) -> Damaged:
    return Damaged(f"The database of the study {folder} is missing or damaged: restore it from a backup.")
