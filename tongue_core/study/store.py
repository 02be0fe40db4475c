"""The study's folder and its database."""

import json
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

from tongue_core.errors import TongueMapError
from tongue_core.runtime.cache import ArrayCache
from tongue_core.runtime.disks import is_empty, refuse_network_share, refuse_shared_folder
from tongue_core.runtime.files import PARTIAL_SUFFIX, private_folder, when_free
from tongue_core.runtime.locks import file_lock
from tongue_core.study.migration import SCHEMA_VERSION, migrate

DATABASE = "study.sqlite"
LOCKS = "locks"
STAGING = "staging"
"""The study's folder for uploads that are not imported yet."""
BUSY_SECONDS = 60
PAGE_BYTES = 4096
_BEING_CREATED = f"new{PARTIAL_SUFFIX}"
_UNWRITABLE = {
    sqlite3.SQLITE_FULL: "free some disk space and try again",
    sqlite3.SQLITE_IOERR: "check that its disk is connected and has free space",
    sqlite3.SQLITE_CANTOPEN: "check that the folder is still there and is yours",
    sqlite3.SQLITE_READONLY: "move it to a folder that you can write to, on a disk with free space",
}
"""What a user can do about each fault of the disk."""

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


_open_transaction: ContextVar[_Transaction | None] = ContextVar("transaction", default=None)
_copies_in_memory: dict[Path, tuple[str, sqlite3.Connection]] = {}
"""For each read-only study, the address of this process's copy and the connection that keeps it in being."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def is_study(folder: Path) -> bool:
    """True also for one that has lost its database, so that nothing new is made on top of its photos."""
    return (folder / DATABASE).is_file() or any(folder.glob(f"photos/??/{'[0-9a-f]' * 64}"))


@dataclass(frozen=True)
class Study:
    """A handle that holds no connection, so it can pass between threads and processes."""

    folder: Path
    read_only: bool = False
    """Its disk is full or cannot be written. It is read from a copy of its database in memory."""

    @staticmethod
    def open(folder: Path | str) -> "Study":
        """Open a study, bringing it up to today's format and completing an erasure that was cut short."""
        from tongue_core.study.sweeping import resume_sweep  # which is built on this module

        study = Study(Path(folder).expanduser().resolve())
        refuse_network_share(study.folder)
        if not is_study(study.folder):
            raise TongueMapError(f"{folder} is not a study: check the path, or import photos to create one.")
        try:
            study._upgrade()
        except Unwritable:
            _copy_into_memory(study.folder)
            return Study(study.folder, read_only=True)
        resume_sweep(study)
        return study

    @staticmethod
    def create(folder: Path | str) -> "Study":
        """Open the study in `folder`, making it first if the folder is new or empty."""
        path = Path(folder).expanduser().resolve()
        if not is_study(path):
            refuse_shared_folder(path)
            if not is_empty(path, but=(LOCKS, _BEING_CREATED, DATABASE)):
                raise TongueMapError(f"{folder} holds other things: give the study a new or empty folder.")
            private_folder(path).chmod(0o700)
            with file_lock(path / LOCKS / "creating", BUSY_SECONDS):
                if not is_study(path):
                    _create_database(path)
        return Study.open(path)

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
            if not foreign_keys:
                db.execute("PRAGMA foreign_keys=OFF")
            db.execute("BEGIN IMMEDIATE")
            current = _Transaction(self.folder, db)
            token = _open_transaction.set(current)
            try:
                yield db
                db.execute("COMMIT")
            finally:
                # Closing the connection rolls back whatever was not committed.
                _open_transaction.reset(token)
        for action in current.after_commit:
            with suppress(OSError):
                action()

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
            return
        with (
            _explained(self.folder),
            closing(sqlite3.connect(self._address(), BUSY_SECONDS, isolation_level=None, uri=True)) as db,
        ):
            db.row_factory = sqlite3.Row
            db.executescript("PRAGMA foreign_keys=ON; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
            if self.read_only:
                db.execute("PRAGMA query_only=ON")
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
        if self.read_only:
            if self.folder not in _copies_in_memory:
                _copy_into_memory(self.folder)
            return _copies_in_memory[self.folder][0]
        # SQLite would take an empty file for a new database, and would not notice a short last page.
        size = _size(self.folder / DATABASE)
        if (not size and self.folder.is_dir()) or (size % PAGE_BYTES and not _has_log(self.folder)):
            raise _damaged(self.folder)
        return f"{(self.folder / DATABASE).as_uri()}?mode=rw"

    def _upgrade(self) -> None:
        version = self.value("PRAGMA user_version")
        if not version:
            raise _damaged(self.folder)
        if version > SCHEMA_VERSION:
            raise TongueMapError(f"{self.folder} was saved by a newer TongueMap: upgrade to open it.")
        if version < SCHEMA_VERSION:
            self.require_sound()
            migrate(self)

    def require_sound(self) -> None:
        """Read the whole database, before something that would make any damage to it worse."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise _damaged(self.folder)


class _PhotoCache(ArrayCache):
    """Keeps nothing of a photo that is not in the study, even if it was erased during the computing."""

    def __init__(self, study: Study) -> None:
        super().__init__(study.folder / "cache")
        self._study = study

    def _may_keep(self, photo_key: str) -> bool:
        return self._study.photo_path(photo_key).is_file()


@dataclass(frozen=True)
class _Unplaced(Study):
    """A database that is not yet a study's own: a new one, or a copy in memory."""

    address: str = ""

    def _address(self) -> str:
        return self.address


def _create_database(folder: Path) -> None:
    """It takes its name only when it is complete, so that an empty database always means damage."""
    shutil.rmtree(folder / _BEING_CREATED, ignore_errors=True)
    partial = private_folder(folder / _BEING_CREATED) / DATABASE
    partial.touch(mode=0o600)
    new = _Unplaced(folder, address=partial.as_uri())
    with new.connection() as db:
        db.executescript(f"PRAGMA page_size={PAGE_BYTES}; VACUUM")
    migrate(new)
    new.rows("PRAGMA journal_mode=WAL")
    when_free(lambda: partial.replace(folder / DATABASE))
    partial.parent.rmdir()


def _copy_into_memory(folder: Path) -> None:
    # Reading a write-ahead log needs a shared file on disk, unless the reader takes it to be alone.
    alone = f"vfs={'win32' if folder.drive else 'unix'}-none" if _has_log(folder) else "immutable=1"
    address = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    copy = sqlite3.connect(address, uri=True, check_same_thread=False)
    with (
        _explained(folder),
        closing(sqlite3.connect(f"{(folder / DATABASE).as_uri()}?mode=ro&{alone}", uri=True)) as db,
    ):
        db.execute("PRAGMA locking_mode=EXCLUSIVE")
        db.backup(copy)
    _Unplaced(folder, address=address)._upgrade()
    _copies_in_memory[folder] = (address, copy)


def _has_log(folder: Path) -> bool:
    return _size(folder / f"{DATABASE}-wal") > 0


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        cannot = f"The study {folder} cannot be used ({error})"
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(folder) from error
        if code in _UNWRITABLE:
            raise Unwritable(f"{cannot}: {_UNWRITABLE[code]}.") from error
        if code == sqlite3.SQLITE_BUSY:
            raise TongueMapError(f"{cannot}: wait for the other work on it to end and try again.") from error
        raise


def _damaged(folder: Path) -> Damaged:
    return Damaged(f"The database of the study {folder} is missing or damaged: restore it from a backup.")
