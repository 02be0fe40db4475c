"""EfficientNetB0 in seven blocks; the stem joins the first and the last convolution the seventh."""

from functools import partial

import keras

from tongue_core.networks.weights import load_weights
from tongue_core.published.networks.pretrained_layers import PretrainedLayers, Tensor, chain

REPEATS = (1, 2, 2, 3, 3, 4, 1)
STRIDES = (1, 2, 2, 2, 1, 2, 1)
NORM_EPSILON = 1e-5


def build_blocks() -> list[keras.Model]:
    layers = PretrainedLayers(load_weights("efficientnet_b0"))
    return chain(partial(_block, layers, block) for block in range(len(REPEATS)))


def _block(layers: PretrainedLayers, block: int, x: Tensor) -> Tensor:
    if block == 0:
        x = _activated(layers, x, "conv_stem", "bn1", stride=2)
        return _filter_and_project(layers, x, "blocks.0.0", 1, ("bn1", "conv_pw", "bn2"))
    for repeat in range(REPEATS[block]):
        name = f"blocks.{block}.{repeat}"
        expanded = _activated(layers, x, f"{name}.conv_pw", f"{name}.bn1")
        stride = 1 if repeat else STRIDES[block]
        projected = _filter_and_project(layers, expanded, name, stride, ("bn2", "conv_pwl", "bn3"))
        x = x + projected if repeat else projected
    return _activated(layers, x, "conv_head", "bn2") if block == len(REPEATS) - 1 else x


def _filter_and_project(
    layers: PretrainedLayers, x: Tensor, name: str, stride: int, parts: tuple[str, str, str]
) -> Tensor:
    """A depthwise convolution, squeeze and excitation, and a linear projection."""
    depthwise_norm, projection, projection_norm = (f"{name}.{part}" for part in parts)
    x = _activated(layers, x, f"{name}.conv_dw", depthwise_norm, stride)
    squeezed = keras.layers.GlobalAveragePooling2D(keepdims=True)(x)
    squeezed = layers.convolution(squeezed, f"{name}.se.conv_reduce", activation="silu")
    x = x * layers.convolution(squeezed, f"{name}.se.conv_expand", activation="sigmoid")
    return layers.batch_norm(layers.convolution(x, projection), projection_norm, epsilon=NORM_EPSILON)


def _activated(layers: PretrainedLayers, x: Tensor, convolution: str, norm: str, stride: int = 1) -> Tensor:
    x = layers.convolution(x, convolution, stride=stride)
    return keras.ops.silu(layers.batch_norm(x, norm, epsilon=NORM_EPSILON))
