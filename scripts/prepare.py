"""Create .venv and install TongueMap into it, unless that is already done. `--dev` adds the test tools."""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def install(requirements: str) -> None:
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in (requirements, "pyproject.toml")))
    wanted.update(str(ROOT).encode())
    stamp = ENVIRONMENT / f"{requirements}.installed"
    if stamp.is_file() and stamp.read_text() == wanted.hexdigest():
        return
    print(f"Installing {requirements}. The first time, this takes a few minutes.", flush=True)
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "-r", requirements, "--editable", "."]
    if subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit("The installation failed: check the internet connection, and read the lines above.")
    stamp.write_text(wanted.hexdigest())


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("TongueMap needs Python 3.11, 3.12 or 3.13: install one from python.org.")
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=sys.platform != "win32")
    install("requirements.txt")
    if "--dev" in sys.argv:
        install("requirements-dev.txt")
