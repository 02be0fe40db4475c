import ctypes
import os
import subprocess
import sys

import pytest

from scripts import prepare
from scripts.prepare import Environment, SetupError, cause_of, refusal


@pytest.mark.parametrize(
    ("computer", "cause"),
    [
        (((3, 14), "win-amd64", "AMD64", ""), "this is 3.14: start it with TongueMap.bat"),
        (((3, 9), "macosx-14.0-universal2", "arm64", "14.1"), "this is 3.9: start it with TongueMap.command"),
        (((3, 12), "win-arm64", "ARM64", ""), "x86-64 build"),
        (((3, 12), "win32", "AMD64", ""), "x86-64 build"),
        (((3, 12), "macosx-10.13-universal2", "x86_64", "15.0"), "Intel"),
        (((3, 12), "macosx-11.0-arm64", "arm64", "13.6"), "macOS 14"),
    ],
)
def test_an_unsupported_computer_is_told_why(computer, cause):
    assert cause in refusal(*computer)


def test_supported_computers_pass():
    assert refusal((3, 13), "win-amd64", "AMD64", "") is None
    assert refusal((3, 11), "macosx-11.0-arm64", "arm64", "26.0") is None
    assert refusal((3, 12), "linux-aarch64", "aarch64", "") is None


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "Failed to download `scipy`\n  There is not enough space on the disk. (os error 112)",
            "disk is full",
        ),
        ("ERROR: [Errno 28] No space left on device", "disk is full"),
        ("Failed to fetch\n  invalid peer certificate: UnknownIssuer", "certificate"),
        ("NewConnectionError('...')\nERROR: No matching distribution found for absl-py", "internet"),
        ("Collecting lazy-proxy\nERROR: No matching distribution found for tensorflow", "no build"),
        ("failed to remove file `cv2.pyd`: Access is denied. (os error 5)", "close every TongueMap window"),
        ("Something new", "lines above"),
    ],
)
def test_an_installers_complaint_is_put_in_plain_words(output, cause):
    assert cause in cause_of(output)


def test_a_missing_cpp_runtime_is_named(monkeypatch):
    def missing(name):
        raise FileNotFoundError(name)

    monkeypatch.setattr(ctypes, "CDLL", missing)
    with pytest.raises(SetupError, match=r"vc_redist\.x64\.exe"):
        prepare.check_cpp_runtime()


def test_a_path_too_long_for_windows_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(prepare, "WINDOWS", True)
    with pytest.raises(SetupError, match="too long"):
        Environment(tmp_path / ("OneDrive " * 9) / ".venv", []).provide("pins", b"", [])


@pytest.mark.skipif(os.name == "nt", reason="The other Python is a shell script.")
def test_an_environment_of_another_python_is_made_again(tmp_path, monkeypatch):
    folder = tmp_path / ".venv"
    environment = Environment(folder, [sys.executable, "-m", "venv", "--without-pip", folder])
    environment.python.parent.mkdir(parents=True)
    (folder / "pyvenv.cfg").touch()
    environment.python.write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; sys.version_info = (3, 14); $3"'
    )
    environment.python.chmod(0o755)
    monkeypatch.setattr(Environment, "load_libraries", lambda *_: subprocess.CompletedProcess([], 0, "", ""))
    environment.provide("pins", b"", [environment.python, "-c", "pass"])
    assert environment.python.is_symlink()
