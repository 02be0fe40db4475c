"""Starting the product's own child processes."""

import os
import sys
from pathlib import Path

FEW_PASSES_VARIABLE = "TONGUEMAP_FEW_PASSES"
"""Tells a child that it will pass only a photo now and then through a network."""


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
