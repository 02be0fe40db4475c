"""Which runtime a frozen network runs on: OpenVINO where that is installed, and else TensorFlow.

TensorFlow takes seconds and a gigabyte to start, so NumPy stands in for it where passes are few: in the
dashboard's workers, and in training that has only a few new photos.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from functools import partial

from tongue_core.domain.arrays import Array
from tongue_core.networks import openvino_runtime
from tongue_core.networks.numpy_operations import NumpyOperations
from tongue_core.networks.openvino_operations import OpenVinoOperations
from tongue_core.networks.operations import Forward
from tongue_core.runtime.processes import FEW_PASSES_VARIABLE

FEW_PASSES = 25

_passes_are_few = threading.Event()


class Runtime(Enum):
    OPENVINO = auto()
    TENSORFLOW = auto()
    NUMPY = auto()


def current() -> Runtime:
    if openvino_runtime.is_used():
        return Runtime.OPENVINO
    few = _passes_are_few.is_set() or FEW_PASSES_VARIABLE in os.environ
    return Runtime.NUMPY if few else Runtime.TENSORFLOW


@contextmanager
def expecting(passes: int) -> Iterator[None]:
    """Say how many passes the work inside needs, on whichever threads."""
    if passes <= FEW_PASSES:
        _passes_are_few.set()
    try:
        yield
    finally:
        _passes_are_few.clear()


def compile_network(
    forward: Forward, shape: Sequence[int], runtime: Runtime, bfloat16: bool
) -> Callable[[Array], Array]:
    """`shape` is that of the input. Only OpenVINO has bfloat16. Any thread may call what this gives."""
    if runtime is Runtime.OPENVINO:
        return OpenVinoOperations().compile(forward, shape, bfloat16)
    if runtime is Runtime.NUMPY:
        return partial(forward, NumpyOperations())
    from tongue_core.networks import tensorflow_operations  # slow to load

    return tensorflow_operations.compile_network(forward)
