"""Create .venv and install TongueMap into it, unless that is already done. `--dev` adds the test tools.

The launchers use the same steps. This file needs only the standard library, and has to start on an old Python
to say that it is too old.
"""

from __future__ import annotations

import ctypes
import hashlib
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WINDOWS = sys.platform == "win32"
NEEDED_GB = 4
LONGEST_WINDOWS_FOLDER = 77
"""TensorFlow's longest file name takes the rest of the 260 characters that Windows allows."""
ILLEGAL_INSTRUCTION = (-4, 0xC000001D)
"""The exit status of a program that is too new for the processor: on Unix, and on Windows."""
TEST_PINS = "requirements-dev.txt"
LIBRARIES = "cv2, pandas, PIL.Image, sklearn.linear_model, streamlit"

NO_CPP_RUNTIME = (
    "It needs a recent Microsoft Visual C++ runtime: install https://aka.ms/vs/17/release/vc_redist.x64.exe "
    "or ask your IT department to, and try again."
)
CAUSES = {
    r"No space left|not enough space|quota exceeded|disk is full|os error (28|112|122)\b": (
        f"The disk is full: free {NEEDED_GB} GB and try again."
    ),
    r"Access is denied|Permission denied|used by another process|os error (5|13|32)\b": (
        "A file could not be replaced: close every TongueMap window, let any training end, and try again."
    ),
    r"certificate": (
        "This network presents a certificate that the computer does not trust: use another network, or ask "
        "your IT department to install theirs."
    ),
    r"proxy|tunnel|\b40[37]\b": (
        "A proxy refused the download: ask your IT department to allow pypi.org and files.pythonhosted.org, "
        "and to check HTTPS_PROXY."
    ),
    r"Failed to (fetch|download)|Connect(ion)?Error|Connection (broken|refused)|timed out": (
        "The libraries could not be downloaded: connect to the internet and try again. If your network has a "
        "proxy, ask your IT department to set HTTPS_PROXY."
    ),
    r"no (usable )?wheels|No matching distribution": (
        "A library has no build for this processor, system or Python: see docs/install.md for those that do."
    ),
}
"""What pip or uv prints, and what it means. The first match counts."""


class SetupError(Exception):
    """Its message names the cause and the remedy."""


def refusal(python: tuple[int, int], build: str, processor: str, macos: str) -> str | None:
    """Why the pinned libraries cannot be installed, if so. `build` is the platform that Python was built for.

    >>> refusal((3, 11), "linux-x86_64", "x86_64", "") is None
    True
    """
    launcher = "TongueMap.bat" if build.startswith("win") else "TongueMap.command"
    if not (3, 11) <= python <= (3, 13):
        return (
            f"It needs Python 3.11, 3.12 or 3.13, and this is {python[0]}.{python[1]}: start it with "
            f"{launcher}, which brings its own."
        )
    if build in ("win32", "win-arm64"):
        return f"TensorFlow needs the x86-64 build of Python: start it with {launcher}, which brings that."
    if macos and processor != "arm64":
        return (
            "TensorFlow no longer supports Intel Macs, or an Intel build of Python. On Apple silicon, start "
            f"it with {launcher}; otherwise use another computer."
        )
    if macos and int(macos.split(".")[0]) < 14:
        return f"It needs macOS 14 or later, and this is {macos}: update macOS."
    return None


def cause_of(output: str) -> str:
    # Of an installer's output, only the complaints: a package may have "proxy" in its name.
    complaints = re.sub(r"(?m)^\s*(Collecting|Download|Using cached|Requirement already|[+-] ).*", "", output)
    causes = (cause for sign, cause in CAUSES.items() if re.search(sign, complaints, re.IGNORECASE))
    return next(causes, "The installer failed for a reason that it gives in the lines above.")


def check_computer() -> None:
    build = sysconfig.get_platform()
    reason = refusal(sys.version_info[:2], build, platform.machine(), platform.mac_ver()[0])
    if reason:
        raise SetupError(reason)
    if WINDOWS:
        check_cpp_runtime()


def check_cpp_runtime() -> None:
    try:
        for library in ("msvcp140.dll", "msvcp140_1.dll"):
            ctypes.CDLL(library)
    except OSError as error:
        raise SetupError(NO_CPP_RUNTIME) from error


def say(message: str) -> None:
    """On standard error, like the installers' progress, so that a command's own output stays clean."""
    print(message, file=sys.stderr, flush=True)


def run_installer(command: Sequence[str | Path]) -> None:
    """The first try shows its progress. The second takes up where it ended, and is read for the cause."""
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        say("That failed. Trying once more.")
        second = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace")
        if second.returncode:
            raise SetupError(cause_of(second.stdout + second.stderr))


class Environment:
    """A virtual environment that is made when it is missing, and made again when it is wrong."""

    def __init__(self, folder: Path, create_command: Sequence[str | Path]) -> None:
        self.folder = folder
        self.python = folder / ("Scripts/python.exe" if WINDOWS else "bin/python")
        self._create_command = create_command
        self._contents = folder / "contents.txt"

    def provide(self, name: str, wanted: bytes, *install_commands: Sequence[str | Path]) -> None:
        """Run the commands, unless the stamp called `name` shows that they have run for the same `wanted`."""
        if not self._is_sound():
            self._create()
        stamp, fingerprint = self.stamp(name), hashlib.sha256(wanted).hexdigest()
        if stamp.is_file() and stamp.read_text() == fingerprint:
            return
        say("Installing the libraries. The first time, this downloads up to 900 MB and takes some minutes.")
        stamp.unlink(missing_ok=True)
        self._contents.unlink(missing_ok=True)
        for command in install_commands:
            run_installer(command)
        self._check_libraries()
        parts = [*self.folder.glob("Lib/site-packages/*"), *self.folder.glob("lib/*/site-packages/*")]
        # Whole paths, because an environment that has been moved is wrong too.
        names = [str(part) for part in parts if part.name != "__pycache__"]
        self._contents.write_text("\n".join(names), encoding="utf-8")
        stamp.write_text(fingerprint)

    def stamp(self, name: str) -> Path:
        return self.folder / f"{name}.installed"

    def load_libraries(self, modules: str = LIBRARIES) -> subprocess.CompletedProcess[str]:
        command = [str(self.python), "-I", "-c", f"import {modules}"]
        return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")

    def condemn(self) -> None:
        """Have the next `provide` start afresh."""
        (self.folder / "pyvenv.cfg").unlink(missing_ok=True)

    def _is_sound(self) -> bool:
        """Its Python is one that is supported and still runs, and all that was installed is in its place."""
        names = self._contents.read_text(encoding="utf-8").splitlines() if self._contents.is_file() else []
        probe = "import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))"
        with suppress(OSError):
            return all((self.folder / name).exists() for name in ["pyvenv.cfg", *names]) and (
                subprocess.run([self.python, "-I", "-c", probe], capture_output=True).returncode == 0
            )
        return False

    def _create(self) -> None:
        if WINDOWS and len(str(self.folder)) > LONGEST_WINDOWS_FOLDER:
            raise SetupError(
                f"The path {self.folder} is too long for Windows to hold TensorFlow: start it with "
                "TongueMap.bat, and keep TONGUEMAP_HOME short if you set it."
            )
        if self.folder.exists():
            say(f"{self.folder} is damaged or has the wrong Python, so it is being made again.")
            shutil.rmtree(self.folder)
        free_gb = shutil.disk_usage(self.folder.parent).free / 1e9
        if free_gb < NEEDED_GB:
            raise SetupError(
                f"It needs {NEEDED_GB} GB on the disk of {self.folder.parent}, which has {free_gb:.1f} GB "
                "free: make room and try again."
            )
        try:
            run_installer(self._create_command)
        except SetupError:
            self.condemn()
            raise

    def _check_libraries(self) -> None:
        say("Checking the libraries.")
        loaded = self.load_libraries()
        if loaded.returncode in ILLEGAL_INSTRUCTION or "baseline optimizations" in loaded.stderr:
            raise SetupError("This processor is too old for the libraries: use a newer computer.")
        if not loaded.returncode:
            loaded = self.load_libraries("tensorflow")
        if loaded.returncode in ILLEGAL_INSTRUCTION:
            say("This processor lacks AVX, which TensorFlow needs: all but the published methods will work.")
        elif loaded.returncode:
            say(loaded.stderr)
            if "DLL load failed" in loaded.stderr:
                raise SetupError(NO_CPP_RUNTIME)
            self.condemn()
            raise SetupError(
                "A library does not load, as the lines above say. A virus scanner may have removed a file: "
                "try again, which installs everything afresh."
            )


def explaining_failure(work: Callable[[], int | None]) -> None:
    try:
        sys.exit(work())
    except SetupError as error:
        sys.exit(f"\nTongueMap could not be set up. {error}")
    except OSError as error:
        sys.exit(f"{error}\n\nTongueMap could not be set up. {cause_of(str(error))}")
    except KeyboardInterrupt:
        sys.exit(130)


def main() -> None:
    check_computer()
    folder = ROOT / ".venv"
    environment = Environment(folder, [sys.executable, "-m", "venv", folder])
    project = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    pip: list[str | Path] = [environment.python, "-m", "pip", "install"]
    # The test tools' pins hold all the others, so an environment that has them serves for both uses.
    for_tests = "--dev" in sys.argv or environment.stamp(TEST_PINS).is_file()
    pins = TEST_PINS if for_tests else "requirements.txt"
    wanted, everything = (ROOT / pins).read_bytes() + project, ["--requirement", pins, "--editable", "."]
    if for_tests:
        # uv is one of those tools, and takes a minute less than pip.
        uv: list[str | Path] = [environment.python, "-m", "uv", "pip", "install", "--system-certs"]
        uv += ["--python", environment.python, "--compile-bytecode"]
        environment.provide(pins, wanted, [*pip, "--constraint", pins, "uv"], [*uv, *everything])
    else:
        environment.provide(pins, wanted, [*pip, *everything])


if __name__ == "__main__":
    explaining_failure(main)
