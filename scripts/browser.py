"""Starting the dashboard and a Chromium, for the tests, the benchmarks and the screenshots."""

import os
import shutil
import socket
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

from tongue_core.runtime.paths import APP_FOLDER, data_folder
from tongue_core.study import preferences
from tongue_core.study.people import ensure_reader
from tongue_core.study.store import Study

VIEWPORT = ViewportSize(width=1440, height=900)
# `streamlit run app.py`, except that a look-up of the machine's outside address is recorded, not made.
_SERVER = """
import os, pathlib, runpy, streamlit.net_util as net
net.get_external_ip = net.get_internal_ip = pathlib.Path(os.environ["TONGUEMAP_HOME"], "looked-up").touch
runpy.run_module("streamlit", run_name="__main__")
"""


@dataclass(frozen=True)
class Dashboard:
    process: psutil.Process
    url: str


@contextmanager
def dashboard(home: Path) -> Iterator[Dashboard]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [f"--server.port={port}", "--server.headless=true"]
    process = psutil.Popen(
        [sys.executable, "-c", _SERVER, "run", str(APP_FOLDER / "app.py"), *options],
        cwd=home,
        env={**os.environ, "TONGUEMAP_HOME": str(home)},
    )
    url = f"http://127.0.0.1:{port}"
    try:
        while True:
            with suppress(OSError), urllib.request.urlopen(f"{url}/_stcore/health"):
                break
            if process.poll() is not None:
                raise RuntimeError("The dashboard did not start.")
            time.sleep(0.2)
        yield Dashboard(process, url)
    finally:
        with suppress(psutil.NoSuchProcess):
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's if there is one, or else Playwright's, with its own network traffic switched off."""
    quiet = ("background-networking", "component-update", "sync", "quic")
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(
            executable_path=installed, args=[f"--disable-{name}" for name in quiet]
        )


@contextmanager
def label_page(study: Study, reader: str = "Reader A") -> Iterator[Page]:
    """A tab on the study's Label page. Set TONGUEMAP_HOME first, or the study is remembered as the user's."""
    preferences.remember(study, ensure_reader(study, reader).id)
    with dashboard(data_folder()) as server, chromium() as browser:
        tab = browser.new_page(viewport=VIEWPORT)
        tab.set_default_timeout(180_000)
        tab.goto(f"{server.url}/label")
        yield tab
