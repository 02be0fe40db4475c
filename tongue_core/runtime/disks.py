"""Whether a folder is a fit place for a study."""

import re
from collections.abc import Collection
from pathlib import Path, PurePath

import psutil

from tongue_core.errors import TongueMapError

_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "fuse.sshfs"}
_CLOUD_FOLDER = re.compile(
    r"(OneDrive|Dropbox)( - .+| \(.+\))?|Google ?Drive|My Drive|Shared drives|iCloud ?Drive|Mobile Documents"
    r"|CloudStorage|Nextcloud|ownCloud|Box Sync",
    re.IGNORECASE,
)
_LEFT_BY_FILE_MANAGERS = re.compile(r"\.DS_Store|\.localized|\._.*|Thumbs\.db|desktop\.ini", re.IGNORECASE)


def is_empty(folder: Path, but: Collection[str] = ()) -> bool:
    """Whether the folder is absent, or holds only these names and what a file manager leaves unseen."""
    return not folder.exists() or (
        folder.is_dir()
        and all(path.name in but or _LEFT_BY_FILE_MANAGERS.fullmatch(path.name) for path in folder.iterdir())
    )


def refuse_network_share(folder: PurePath) -> None:
    """A Windows share, on which SQLite cannot keep a write-ahead log. A mapped drive resolves to one."""
    if folder.drive.startswith("\\\\"):
        raise _on_the_network(folder)


def refuse_shared_folder(folder: PurePath) -> None:
    """For a new study, any folder on the network or copied to a cloud."""
    refuse_network_share(folder)
    if service := next(filter(_CLOUD_FOLDER.fullmatch, folder.parts), None):
        raise TongueMapError(
            f"{folder} is in {service}, a cloud-synced folder, which would upload the patients' photos "
            "and can damage a study: choose a folder that stays on this computer."
        )
    mounts = [disk for disk in psutil.disk_partitions(all=True) if folder.is_relative_to(disk.mountpoint)]
    if mounts and max(mounts, key=lambda disk: len(disk.mountpoint)).fstype in _NETWORK_FILE_SYSTEMS:
        raise _on_the_network(folder)


def _on_the_network(folder: PurePath) -> TongueMapError:
    return TongueMapError(
        f"{folder} is a network folder, where a study can be damaged: "
        "keep the study on this computer's own disk, and back it up to the network."
    )
