"""The methods by name. Each is a module with `train` and `load`, imported only when it is used.

What `load` gives has `predict(picture, cache)`. For screening it also has `explain`, which adds a
Grad-CAM map for each class: 2-D, from 0 to 1, stretched over the whole photo.

`train` gives out-of-fold answers at once, unless the module has `held_out` to give them later.
"""

import importlib
from types import ModuleType

from tongue_core.errors import TongueMapError
from tongue_core.study.models import Kind

METHODS = {
    Kind.REGIONS: {"dense": "methods.regions.dense", "crops": "published.crops"},
    Kind.SCREENING: {"probe": "methods.screening.probe", "finetune": "published.finetune"},
}
"""Each method's module in `tongue_core`."""
DEFAULT_METHODS = {Kind.REGIONS: "dense", Kind.SCREENING: "probe"}


def method_module(kind: Kind, method: str) -> ModuleType:
    if method not in METHODS[kind]:
        raise TongueMapError(f"There is no {kind} method {method!r}: choose from {', '.join(METHODS[kind])}.")
    return importlib.import_module(f"tongue_core.{METHODS[kind][method]}")
