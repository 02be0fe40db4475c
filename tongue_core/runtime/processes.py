"""Starting the product's own child processes."""

import os
import sys
from pathlib import Path


def python_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-m", module, *arguments]


def child_environment() -> dict[str, str]:
    """Lets the child import this very copy of the product, installed or not."""
    search_path = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH")]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        # Keeps the working folder, which may be a user's folder of anything, off the import path.
        "PYTHONSAFEPATH": "1",
    }
