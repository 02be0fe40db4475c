"""How long work reports on itself and learns that it should stop."""

from collections.abc import Mapping
from typing import Protocol, TypeAlias

CurvePoint: TypeAlias = Mapping[str, float | str]
"""One epoch of a learning curve: `stage`, `loss` and `validation_loss`."""


class Progress(Protocol):
    """Told the share of the work done, from 0 to 1. It raises `Cancelled` to stop the work."""

    def __call__(self, fraction: float, message: str, point: CurvePoint | None = None) -> None: ...


def silent(fraction: float, message: str, point: CurvePoint | None = None) -> None:
    """The `Progress` for callers that do not watch."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a step that fills `start` to `end` of the whole."""

    def report(fraction: float, message: str, point: CurvePoint | None = None) -> None:
        progress(start + (end - start) * fraction, message, point)

    return report
