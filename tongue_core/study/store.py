"""Opening and creating a study."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tongue_core.errors import TongueMapError
from tongue_core.runtime.disks import is_empty, refuse_network_share, refuse_shared_folder
from tongue_core.runtime.files import private_folder
from tongue_core.runtime.locks import file_lock
from tongue_core.study.lesions.settling import SettlingDatabase
from tongue_core.study.opening import (
    BEING_CREATED,
    address_in_memory,
    copy_into_memory,
    create_database,
    require_recent_sqlite,
    upgrade,
)
from tongue_core.study.storage.database import BUSY_SECONDS, DATABASE, LOCKS, Unwritable
from tongue_core.study.storage.sweeping import resume_sweep

if TYPE_CHECKING:
    import pandas


def is_study(folder: Path) -> bool:
    """True also for one that has lost its database, so that nothing new is made on top of its photos."""
    return (folder / DATABASE).is_file() or any(folder.glob(f"photos/??/{'[0-9a-f]' * 64}"))


@dataclass(frozen=True)
class Study(SettlingDatabase):
    """An open study. It holds no connection, so it can pass between threads and processes."""

    @staticmethod
    def open(folder: Path | str) -> "Study":
        """Open a study, bringing it up to today's format and completing an erasure that was cut short."""
        require_recent_sqlite()
        study = Study(Path(folder).expanduser().resolve())
        refuse_network_share(study.folder)
        if not is_study(study.folder):
            raise TongueMapError(f"{folder} is not a study: check the path, or import photos to create one.")
        try:
            upgrade(study)
        except Unwritable:
            copy_into_memory(study.folder)
            return Study(study.folder, read_only=True)
        resume_sweep(study)
        return study

    @staticmethod
    def create(folder: Path | str) -> "Study":
        """Open the study in `folder`, making it first if the folder is new or empty."""
        require_recent_sqlite()
        path = Path(folder).expanduser().resolve()
        if not is_study(path):
            refuse_shared_folder(path)
            if not is_empty(path, but=(LOCKS, BEING_CREATED, DATABASE)):
                raise TongueMapError(f"{folder} holds other things: give the study a new or empty folder.")
            private_folder(path).chmod(0o700)
            with file_lock(path / LOCKS / "creating", BUSY_SECONDS):
                if not is_study(path):
                    create_database(path)
        return Study.open(path)

    def patients(self) -> "pandas.DataFrame":
        """A row for each patient, under the clinic's own id, with their details and their latest plan."""
        from tongue_core.study.browsing.frames import patients_frame  # pandas is slow to load

        return patients_frame(self)

    def lesions(self) -> "pandas.DataFrame":
        """A row for each lesion, with its state, its latest size and its latest biopsy."""
        from tongue_core.study.browsing.frames import lesions_frame

        return lesions_frame(self)

    def _address(self) -> str:
        return address_in_memory(self.folder) if self.read_only else super()._address()
