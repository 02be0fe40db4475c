"""DINOv2-small, frozen."""

from collections.abc import Callable

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Rgb, resize
from tongue_core.networks import dinov2_layers, openvino_runtime, runtimes
from tongue_core.networks.dinov2_layers import PATCH
from tongue_core.networks.runtimes import Runtime
from tongue_core.networks.weights import IMAGENET_MEAN, IMAGENET_STD, load_weights, weights_tag
from tongue_core.runtime.threads import made_once

NETWORK = "dinov2_small"


@made_once
def weights() -> dict[str, Array]:
    return load_weights(NETWORK)


def cache_tag() -> str:
    """The start of a cache variant for anything computed from this network."""
    return f"{weights_tag(NETWORK)}-{'bf16' if openvino_runtime.uses_bfloat16() else 'f32'}"


def prepare(pixels: Rgb, size: int) -> Array:
    """Stretch a photo to a `size` square, a multiple of 14, and normalise it."""
    mean, deviation = np.array([IMAGENET_MEAN, IMAGENET_STD], np.float32) * 255
    levels = np.arange(256, dtype=np.float32)[:, None, None]
    return cv2.LUT(resize(pixels, size, size), (levels - mean) / deviation)


def normed_tokens(prepared: Array, blocks: tuple[int, ...], *, bfloat16: bool | None = None) -> Array:
    """The tokens leaving each of `blocks` (1 to 12): (blocks, 1 + patches, 384), class token first."""
    if bfloat16 is None:
        bfloat16 = openvino_runtime.uses_bfloat16()
    network = _compiled(len(prepared) // PATCH, blocks, runtimes.current(), bfloat16)
    return network(dinov2_layers.to_patches(prepared))


@made_once
def _compiled(
    side: int, blocks: tuple[int, ...], runtime: Runtime, bfloat16: bool
) -> Callable[[Array], Array]:
    return runtimes.compile_network(
        lambda ops, patches: dinov2_layers.forward(ops, weights(), patches, side, blocks),
        dinov2_layers.input_shape(side),
        runtime,
        bfloat16,
    )
