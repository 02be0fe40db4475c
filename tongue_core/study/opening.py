"""Making a new database, upgrading an old one, and reading one that cannot be written."""

import shutil
import sqlite3
import uuid
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from tongue_core.errors import TongueMapError
from tongue_core.runtime.files import PARTIAL_SUFFIX, private_folder, when_free
from tongue_core.study.lesions.settling import SettlingDatabase
from tongue_core.study.storage.database import DATABASE, PAGE_BYTES, Database, damaged, explained, has_log
from tongue_core.study.storage.migration import SCHEMA_VERSION, migrate

OLDEST_SQLITE = (3, 35)
BEING_CREATED = f"new{PARTIAL_SUFFIX}"
_copies_in_memory: dict[Path, tuple[str, sqlite3.Connection]] = {}
"""For each read-only study, the address of this process's copy and the connection that keeps it in being."""


@dataclass(frozen=True)
class _Unplaced(SettlingDatabase):
    """A database that is not yet a study's own: a new one, or a copy in memory."""

    address: str = ""

    def _address(self) -> str:
        return self.address

    def _lock_for_writing(self, held: ExitStack) -> None:
        """Nobody else can reach it."""


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise TongueMapError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and a study needs 3.35 or later: start "
            "TongueMap with TongueMap.bat or TongueMap.command, which bring their own Python."
        )


def create_database(folder: Path) -> None:
    """It takes its name only when it is complete, so that an empty database always means damage."""
    shutil.rmtree(folder / BEING_CREATED, ignore_errors=True)
    partial = private_folder(folder / BEING_CREATED) / DATABASE
    partial.touch(mode=0o600)
    with explained(folder), closing(sqlite3.connect(partial)) as db:
        db.executescript(f"PRAGMA page_size={PAGE_BYTES}; VACUUM")
        migrate(_Unplaced(folder, address=partial.as_uri()))
        db.execute("PRAGMA journal_mode=WAL")
    when_free(lambda: partial.replace(folder / DATABASE))
    partial.parent.rmdir()


def copy_into_memory(folder: Path) -> None:
    # Reading a write-ahead log needs a shared file on disk, unless the reader takes it to be alone.
    alone = f"vfs={'win32' if folder.drive else 'unix'}-none" if has_log(folder) else "immutable=1"
    address = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    copy = sqlite3.connect(address, uri=True, check_same_thread=False)
    with (
        explained(folder),
        closing(sqlite3.connect(f"{(folder / DATABASE).as_uri()}?mode=ro&{alone}", uri=True)) as db,
    ):
        db.execute("PRAGMA locking_mode=EXCLUSIVE")
        db.backup(copy)
    upgrade(_Unplaced(folder, address=address))
    _copies_in_memory[folder] = (address, copy)


def address_in_memory(folder: Path) -> str:
    """Of this process's copy of a read-only study, which is made when it is first wanted."""
    if folder not in _copies_in_memory:
        copy_into_memory(folder)
    return _copies_in_memory[folder][0]


def upgrade(database: Database) -> None:
    version = database.value("PRAGMA user_version")
    if not version:
        raise damaged(database.folder)
    if version > SCHEMA_VERSION:
        raise TongueMapError(f"{database.folder} was saved by a newer TongueMap: upgrade to open it.")
    if version < SCHEMA_VERSION:
        database.require_sound()
        migrate(database)
