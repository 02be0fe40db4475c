"""`tonguemap app`."""

import os
import runpy
import sys
from pathlib import Path

import click

from tongue_core.cli.terminal import PATH
from tongue_core.runtime.paths import APP_FOLDER
from tongue_core.study import preferences
from tongue_core.study.store import Study


@click.command()
@click.argument("folder", metavar="[STUDY]", type=PATH, required=False)
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free port from 8501.")
def app(folder: Path | None, port: int | None) -> None:
    """Open the dashboard, on STUDY or else on the last study."""
    if folder:
        preferences.remember(Study.create(folder))
    # Streamlit takes its settings from the .streamlit folder beside the script. These two matter too
    # much to be left to a user's own Streamlit settings.
    os.environ.update(STREAMLIT_SERVER_ADDRESS="127.0.0.1", STREAMLIT_BROWSER_GATHER_USAGE_STATS="false")
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *([f"--server.port={port}"] if port else [])]
    runpy.run_module("streamlit", run_name="__main__")
