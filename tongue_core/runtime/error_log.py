"""Turning any failure into a sentence, and keeping a private log of the unexpected ones.

The log says what kind of error arose and where in the code. It leaves out the error's message, which can
quote a patient's id or a file's name. So it is safe to send to a developer, and no erasure need reach it.
"""

import platform
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tongue_core.errors import TongueMapError, file_failure
from tongue_core.runtime.files import private_folder
from tongue_core.runtime.paths import data_folder
from tongue_core.runtime.version import VERSION

CAP_BYTES = 2**20


def log_path() -> Path:
    return data_folder() / "errors.log"


def explain(error: Exception) -> str:
    """The sentence that tells a user about a failure. An unexpected one is logged too. This never raises.

    >>> explain(TongueMapError("Name the study."))
    'Name the study.'
    """
    if isinstance(error, TongueMapError):
        return str(error)
    if isinstance(error, OSError):
        return file_failure(error)
    # A full disk must not put a second failure in the place of the first.
    with suppress(OSError):
        _append(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory: close other programs and try again."
    if isinstance(error, ImportError) and "DLL" in str(error):
        return (
            "Windows could not load a library: install Microsoft's Visual C++ runtime from "
            "https://aka.ms/vs/17/release/vc_redist.x64.exe and start TongueMap again."
        )
    return (
        f"TongueMap met an unexpected error ({type(error).__name__}): try again, and if it comes back, "
        f"send the developers {log_path()}, which holds no patient data."
    )


def _append(error: Exception) -> None:
    path = log_path()
    private_folder(path.parent)
    path.touch(mode=0o600)
    if path.stat().st_size > CAP_BYTES:
        path.replace(path.with_suffix(".older.log"))
        path.touch(mode=0o600)
    moment = datetime.now().astimezone().isoformat(timespec="seconds")
    computer = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    heading = f"{moment}, TongueMap {VERSION}, {computer}"
    with path.open("a", encoding="utf-8") as log:
        log.write("\n".join([heading, *_describe(error), "", ""]))


def _describe(error: BaseException) -> list[str]:
    """Each error of the chain, the last first, with the calls that led to it."""
    lines: list[str] = []
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        lines.append(f"{'after ' if chain else ''}{type(link).__module__}.{type(link).__qualname__}")
        for frame, line in traceback.walk_tb(link.__traceback__):
            # The file's last folders are enough to find it, and leave out the user's name.
            file = "/".join(Path(frame.f_code.co_filename).parts[-3:])
            lines.append(f"  {file}:{line} in {frame.f_code.co_qualname}")
        chain.append(link)
        link = link.__cause__ or link.__context__
    return lines
