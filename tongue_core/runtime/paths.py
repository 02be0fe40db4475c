"""Where the product's own files and the user's data are."""

import os
from pathlib import Path

from platformdirs import user_data_path

_ROOT = Path(__file__).resolve().parents[2]
_WHEEL_BUNDLE = _ROOT / "tongue_ui" / "bundle"

APP_FOLDER = _WHEEL_BUNDLE if _WHEEL_BUNDLE.is_dir() else _ROOT
"""Holds app.py, pages/ and assets/, in a checkout and in an installed wheel."""
ASSETS = APP_FOLDER / "assets"


def data_folder() -> Path:
    """Holds the user's preferences and, by default, their studies."""
    return Path(os.environ.get("TONGUEMAP_HOME") or user_data_path("TongueMap", appauthor=False))
