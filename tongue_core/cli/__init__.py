"""The `tonguemap` command. Each module here that has `COMMANDS` adds them."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence

import click

from tongue_core.errors import TongueMapError, file_failure


def main(arguments: Sequence[str] | None = None) -> None:
    group = click.Group("tonguemap", help="Label tongue photographs, train models and review the results.")
    for module in pkgutil.iter_modules(__path__):
        for command in getattr(importlib.import_module(f"{__name__}.{module.name}"), "COMMANDS", ()):
            group.add_command(command)
    try:
        group.main(arguments, prog_name="tonguemap")
    except TongueMapError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(file_failure(error))
