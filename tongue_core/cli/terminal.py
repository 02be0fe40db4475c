"""What the commands share."""

import time
from pathlib import Path

import click

from tongue_core.domain.progress import CurvePoint

PATH = click.Path(path_type=Path)
study_argument = click.argument("folder", metavar="STUDY", type=PATH)

SECONDS_BETWEEN_LINES = 2.0


class TerminalProgress:
    """A `Progress` that prints a line on standard error now and then."""

    def __init__(self) -> None:
        self._printed_at = time.monotonic() - SECONDS_BETWEEN_LINES

    def __call__(self, fraction: float, message: str, point: CurvePoint | None = None) -> None:
        if point or time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES:
            self._printed_at = time.monotonic()
            click.echo(f"{fraction:4.0%}  {message}", err=True)
