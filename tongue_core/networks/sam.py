"""SAM 2.1 tiny, frozen: encode a picture once, then decode any number of prompts on it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tongue_core.domain.arrays import Array, Rgb
from tongue_core.domain.lesions import Box
from tongue_core.networks import openvino_runtime, runtimes, sam_encoder
from tongue_core.networks.dinov2 import prepare
from tongue_core.networks.sam_decoder import Decoder, Role
from tongue_core.networks.weights import load_weights

NETWORK = "sam2_tiny"
SIZE = 512
"""The side of the square that a picture is stretched to. The network was trained at twice this."""


class Click(NamedTuple):
    """A point that lies inside the thing to outline, or outside it."""

    x: float
    y: float
    inside: bool


def encode(pixels: Rgb, size: int = SIZE) -> Array:
    """The picture's embedding, (size / 16, size / 16, 1024). `size` is a multiple of 32."""
    return encode_prepared(prepare(pixels, size), openvino_runtime.uses_bfloat16())


def encode_prepared(prepared: Array, bfloat16: bool) -> Array:
    patches = sam_encoder.to_patches(prepared)
    return _encoder(patches.shape, runtimes.current(), bfloat16)(patches)


def decode(
    embedding: Array, box: Box, clicks: Sequence[Click] = (), earlier: Array | None = None
) -> tuple[Array, Array]:
    """Four masks' logits, (4, size / 4, size / 4), and the IoU that the network expects of each.

    The box and the clicks are in shares of the picture's width and height, from 0 to 1. The first mask is
    the network's one answer, and the others are its readings of an ambiguous prompt. A logit above 0 is
    inside. `earlier` is one mask's logits, which the clicks correct.
    """
    points = np.array([box[:2], box[2:], *((click.x, click.y) for click in clicks)])
    roles = [Role.TOP_LEFT, Role.BOTTOM_RIGHT, *(Role(click.inside) for click in clicks)]
    return _decoder().decode(embedding.astype(np.float32, copy=False), points, roles, earlier)


@cache
def _encoder(shape: tuple[int, ...], runtime: runtimes.Runtime, bfloat16: bool) -> Callable[[Array], Array]:
    weights = load_weights(NETWORK, ("vision_encoder", "mask_decoder.conv_s"))
    return runtimes.compile_network(
        lambda ops, patches: sam_encoder.forward(ops, weights, patches), shape, runtime, bfloat16
    )


@cache
def _decoder() -> Decoder:
    parts = "prompt_encoder", "mask_decoder", "shared_image_embedding", "no_memory_embedding"
    return Decoder(load_weights(NETWORK, parts))
