"""Compiles a frozen network: on OpenVINO where that is installed, and else on TensorFlow."""

from collections.abc import Callable, Sequence

from tongue_core.domain.arrays import Array
from tongue_core.networks import openvino_operations
from tongue_core.networks.operations import Forward


def compile_network(
    forward: Forward, shape: Sequence[int], openvino: bool, bfloat16: bool
) -> Callable[[Array], Array]:
    """`shape` is that of the input. Only OpenVINO has bfloat16."""
    if openvino:
        return openvino_operations.compile_network(forward, shape, bfloat16)
    from tongue_core.networks import tensorflow_operations  # slow to load

    return tensorflow_operations.compile_network(forward)
