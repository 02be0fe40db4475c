"""Where a training run stands, kept after every epoch so that an interrupted run can go on."""

import hashlib
import json
import math
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tongue_core.domain.arrays import Array
from tongue_core.domain.progress import CurvePoint
from tongue_core.runtime.files import atomic_file

ARRAY_GROUPS = ("best", "latest")


@dataclass
class TrainingState:
    stage: int = 0
    epoch: int = 0
    """Epochs finished in this stage."""
    epochs_without_gain: int = 0
    best_loss: float = math.inf
    best_stage: str = ""
    curve: list[CurvePoint] = field(default_factory=list)
    best: dict[str, Array] = field(default_factory=dict)
    """The weights that training changed, as they were at the lowest validation loss."""
    latest: dict[str, ArrayLike] = field(default_factory=dict)
    """The stage's weights and its optimiser's after the last epoch. Empty between stages."""

    def save(self, path: Path | None) -> None:
        if path is None:
            return
        plain = {
            part.name: getattr(self, part.name) for part in fields(self) if part.name not in ARRAY_GROUPS
        }
        arrays = {
            f"{group}/{name}": array for group in ARRAY_GROUPS for name, array in getattr(self, group).items()
        }
        with atomic_file(path) as file:
            np.savez(file, state=json.dumps(plain), **arrays)

    @staticmethod
    def load(path: Path | None) -> "TrainingState":
        """The saved state, or that of a run not yet begun."""
        if path is None or not path.is_file():
            return TrainingState()
        with np.load(path, allow_pickle=False) as saved:
            state = TrainingState(**json.loads(saved["state"].item()))
            for key in saved.keys() - {"state"}:
                group, name = key.split("/")
                getattr(state, group)[name] = saved[key]
        return state


def checkpoint_path(folder: Path | None, *identity: object) -> Path | None:
    """A file named after all that a run depends on, so that only the very same run resumes from it."""
    return folder and folder / f"{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]}.npz"
