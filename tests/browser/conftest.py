"""One dashboard and one Chromium for all the browser tests."""

import os
import shutil
import socket
import sys
import time
import urllib.request
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tongue_core import preferences
from tongue_core.paths import APP_FOLDER
from tongue_core.study.people import ensure_reader

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)

# `streamlit run app.py`, except that a look-up of the machine's outside address is recorded, not made.
SERVER = """
import os, pathlib, runpy, streamlit.net_util as net
net.get_external_ip = net.get_internal_ip = pathlib.Path(os.environ["TONGUEMAP_HOME"], "looked-up").touch
runpy.run_module("streamlit", run_name="__main__")
"""


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(autouse=True)
def own_home(server_home, monkeypatch):
    """Share the server's preferences, and start each test with none."""
    monkeypatch.setenv("TONGUEMAP_HOME", str(server_home))
    (server_home / "preferences.json").unlink(missing_ok=True)


@pytest.fixture(scope="session")
def server(server_home):
    """The dashboard's process, with its address as `url`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [f"--server.port={port}", "--server.headless=true"]
    process = psutil.Popen(
        [sys.executable, "-c", SERVER, "run", str(APP_FOLDER / "app.py"), *options],
        cwd=server_home,
        env={**os.environ, "TONGUEMAP_HOME": str(server_home)},
    )
    process.url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(600):
            with suppress(OSError), urllib.request.urlopen(f"{process.url}/_stcore/health"):
                break
            assert process.poll() is None, "The dashboard did not start."
            time.sleep(0.2)
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()


@pytest.fixture(scope="session")
def browser():
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=installed, args=quiet)


@pytest.fixture
def visit(server, browser):
    """`visit(study, "label", photo=3)` opens that page in a new tab, as Reader A unless told otherwise."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(PATIENCE_MS)

    def open_tab(study, name="", *, reader="Reader A", **query):
        if study:
            preferences.remember(study)
            query["study"] = preferences.study_key(study)
            if reader:
                query["reader"] = ensure_reader(study, reader).id
        tab = context.new_page()
        tab.goto(f"{server.url}/{name}?{'&'.join(f'{key}={value}' for key, value in query.items())}")
        return tab

    open_tab.context = context
    yield open_tab
    context.close()
