"""A Windows computer with no Python, made of Wine, and the launcher and the engine's tests on it."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HUB_CACHE
from uv import find_uv_bin

from scripts.prepare import ROOT

# Rust programs ask for this library, which Wine 8 lacks.
_RANDOM_NUMBERS = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T size) { return SystemFunction036(to, size); }
"""


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """Everything is under `folder`, and is used again by the next run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.prefix, self.tools, self.downloads = folder / "wine", folder / "tools", folder / "downloads"
        self.conda = folder / "conda-python"
        user = self.prefix / "drive_c" / "users" / psutil.Process().username()
        self.data = user / "AppData" / "Local" / "TongueMap"
        self.project = user / "OneDrive - St Mary's (Oral Medicine) & Dental Hospital" / "Téléchargements"
        self.variables = {
            **{
                name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "TONGUE"))
            },
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase=n,b",
            "WINEPATH": windows_path(self.tools),
            "UV_PYTHON_DOWNLOADS_JSON_URL": windows_path(self.downloads / "pythons.json"),
            "HF_HUB_CACHE": windows_path(Path(HF_HUB_CACHE)),
            "MPLBACKEND": "Agg",
        }

    def install(self) -> None:
        if not self.conda.exists():
            create = ["micromamba", "create", "-qy", "-c", "conda-forge", "--platform", "win-64"]
            # Python 3.12's `platform` module crashes Wine 8.
            variables = {**os.environ, "CONDA_OVERRIDE_WIN": "10"}
            subprocess.run([*create, "-p", str(self.conda), "python=3.11", "pip"], env=variables, check=True)
        if not self.prefix.exists():
            self.run("winecfg", "-v", "win10")
            library = self.prefix / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
            compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-xc", "-", "-ladvapi32", "-o", str(library)]
            subprocess.run(compiler, input=_RANDOM_NUMBERS, text=True, check=True)
        self._write_tools()
        self.copy_project()

    def copy_project(self) -> None:
        shutil.rmtree(self.project, ignore_errors=True)
        shutil.copytree(
            ROOT, self.project, ignore=shutil.ignore_patterns(".venv", ".git", "build", ".*_cache")
        )

    def start(self, *command: str, **variables: str) -> psutil.Popen:
        """Its output goes to a pipe, because Python does not start under Wine with a file there."""
        return psutil.Popen(
            ["wine", *command],
            cwd=self.project if self.project.exists() else self.folder,
            env={**self.variables, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def run(self, *command: str, **variables: str) -> tuple[int, str]:
        """The exit status and the output, which is also shown as it comes."""
        process, lines = self.start(*command, **variables), []
        process.stdin.close()
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
        return process.wait(), "".join(lines)

    def launch(self, *arguments: str, **variables: str) -> tuple[int, str]:
        return self.run("cmd", "/c", "TongueMap.bat", *arguments, **variables)

    def shut_down(self) -> None:
        """End the programs of this Wine, and of no other."""
        subprocess.run(["wineserver", "--kill"], env=self.variables)

    @contextmanager
    def serving_python(self) -> Iterator[None]:
        """uv takes Python from its makers' site. Here it gets conda-forge's, from a server on loopback."""
        archive = self.downloads / "python.tar.gz"
        if not archive.exists():
            self.downloads.mkdir(exist_ok=True)
            with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as packed:
                packed.add(self.conda, "python")
                for library in (self.conda / "Library" / "bin").glob("*.dll"):
                    packed.add(library, f"python/DLLs/{library.name}")
        patch = next(self.conda.glob("conda-meta/python-3.11.*")).name.split("-")[1].split(".")[2]
        handler = partial(SimpleHTTPRequestHandler, directory=str(self.downloads))
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            offered = {
                "name": "cpython",
                "arch": {"family": "x86_64", "variant": None},
                "os": "windows",
                "libc": "none",
                "major": 3,
                "minor": 11,
                "patch": int(patch),
                "url": f"http://127.0.0.1:{server.server_port}/{archive.name}",
                "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
            }
            listing = {f"cpython-3.11.{patch}-windows-x86_64-none": offered}
            (self.downloads / "pythons.json").write_text(json.dumps(listing))
            threading.Thread(target=server.serve_forever).start()
            try:
                yield
            finally:
                server.shutdown()

    def _write_tools(self) -> None:
        """Each is pip's small starter program, followed by the Python to start and a zip of what it runs."""
        starter = next(self.conda.glob("[Ll]ib/**/distlib/t64.exe")).read_bytes()
        script = io.BytesIO()
        with zipfile.ZipFile(script, "w") as packed:
            packed.write(Path(__file__).with_name("windows_tools.py"), "__main__.py")
        first_line = f'#!"{windows_path(self.conda / "python.exe")}"\n'.encode()
        self.tools.mkdir(exist_ok=True)
        for name in ("curl", "certutil", "tar"):
            (self.tools / f"{name}.exe").write_bytes(starter + first_line + script.getvalue())


def check_launcher(windows: Windows) -> None:
    """From nothing to a working command, past each failure that can be staged on the way."""

    def refused(cause: str, **variables: str) -> None:
        status, said = windows.launch("--help", **variables)
        assert status == 1 and cause in said.splitlines()[-1], f"The launcher did not say {cause!r}."

    shutil.rmtree(windows.data, ignore_errors=True)
    pins = windows.project / "scripts" / "uv.pins"
    true_pins = pins.read_text()
    with windows.serving_python():
        address = json.loads((windows.downloads / "pythons.json").read_text()).popitem()[1]["url"]
        pins.write_text(f"{true_pins}windows-x86_64.address={address}\n")
        refused("arrived changed")
        pins.write_text(f"{true_pins}windows-x86_64.address={address}.missing\n")
        refused("connect to the internet")
        pins.write_text(true_pins)
        refused("Visual C++", WINEDLLOVERRIDES="ucrtbase=n,b;msvcp140=")
        status, said = windows.launch("--help")
        assert status == 0 and "Commands:" in said
    status, said = windows.launch("--help", UV_OFFLINE="1")
    assert status == 0 and "Installing" not in said


def check_engine(windows: Windows, pytest_arguments: list[str]) -> None:
    """In the environment that the launcher made."""
    install = [
        find_uv_bin(),
        "pip",
        "install",
        "-q",
        "--python-platform",
        "windows",
        "--python-version",
        "3.11",
    ]
    target = ["--target", str(windows.data / "env" / "Lib" / "site-packages")]
    subprocess.run([*install, *target, "-r", str(ROOT / "requirements-dev.txt")], check=True)
    python = windows_path(windows.data / "env" / "Scripts" / "python.exe")
    status, _ = windows.run(
        python, "-m", "pytest", "--ignore=tests/browser", "--continue-on-collection-errors", *pytest_arguments
    )
    assert status == 0, "Tests failed under Wine."
