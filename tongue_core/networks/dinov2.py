"""DINOv2-small, frozen."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tongue_core.domain.arrays import Array, Rgb, resize
from tongue_core.networks import dinov2_layers, openvino_runtime, runtimes
from tongue_core.networks.weights import IMAGENET_MEAN, IMAGENET_STD, load_weights, weights_tag

NETWORK = "dinov2_small"


@cache
def weights() -> dict[str, Array]:
    return load_weights(NETWORK)


def cache_tag() -> str:
    """The start of a cache variant for anything computed from this network."""
    return f"{weights_tag(NETWORK)}-{'bf16' if openvino_runtime.uses_bfloat16() else 'f32'}"


def prepare(pixels: Rgb, size: int) -> Array:
    """Stretch a photo to a `size` square, a multiple of 14, and normalise it."""
    mean, deviation = np.array([IMAGENET_MEAN, IMAGENET_STD], np.float32) * 255
    return (resize(pixels, size, size) - mean) / deviation


def normed_tokens(prepared: Array, blocks: tuple[int, ...], *, bfloat16: bool | None = None) -> Array:
    """The tokens leaving each of `blocks` (1 to 12): (blocks, 1 + patches, 384), class token first."""
    if bfloat16 is None:
        bfloat16 = openvino_runtime.uses_bfloat16()
    network = _compiled(len(prepared) // dinov2_layers.PATCH, blocks, openvino_runtime.is_used(), bfloat16)
    return network(dinov2_layers.to_patches(prepared))


@cache
def _compiled(side: int, blocks: tuple[int, ...], openvino: bool, bfloat16: bool) -> Callable[[Array], Array]:
    shape = 1, 1 + side * side, 3 * dinov2_layers.PATCH**2
    return runtimes.compile_network(
        lambda ops, patches: dinov2_layers.forward(ops, weights(), patches, side, blocks),
        shape,
        openvino,
        bfloat16,
    )
