"""Keras layers that take their shapes and values from a network's published tensors."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import keras

from tongue_core.domain.arrays import Array

Tensor: TypeAlias = Any
"""A (batch, height, width, channels) tensor."""


class PretrainedLayers:
    """Each method applies the layer that `weights` holds under `name`."""

    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights

    def convolution(
        self, x: Tensor, name: str, *, stride: int = 1, padded: bool = True, activation: str | None = None
    ) -> Tensor:
        kernel, bias = self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        filters, inputs, height, width = kernel.shape
        if padded and stride > 1:
            # Keras's "same" pads a strided convolution unevenly; these weights expect both sides alike.
            x = keras.layers.ZeroPadding2D((height // 2, width // 2))(x)
        options = {
            "kernel_size": (height, width),
            "strides": stride,
            "padding": "same" if padded and stride == 1 else "valid",
            "activation": activation,
            "use_bias": bias is not None,
            "name": name,
        }
        if inputs < x.shape[-1]:
            layer = keras.layers.DepthwiseConv2D(depthwise_initializer="zeros", **options)
            kernel = kernel.transpose(2, 3, 0, 1)
        else:
            layer = keras.layers.Conv2D(filters, kernel_initializer="zeros", **options)
            kernel = kernel.transpose(2, 3, 1, 0)
        return _apply(layer, x, [kernel] if bias is None else [kernel, bias])

    def batch_norm(self, x: Tensor, name: str, *, epsilon: float, scale: bool = True) -> Tensor:
        parts = ["weight"] * scale + ["bias", "running_mean", "running_var"]
        layer = keras.layers.BatchNormalization(epsilon=epsilon, scale=scale, name=name)
        return _apply(layer, x, [self.weights[f"{name}.{part}"] for part in parts])


def chain(blocks: Iterable[Callable[[Tensor], Tensor]]) -> list[keras.Model]:
    """One model a block, each taking what the one before gives, for pictures of any size."""
    models, channels = [], 3
    for block in blocks:
        entering = keras.Input((None, None, channels))
        models.append(keras.Model(entering, block(entering)))
        channels = models[-1].output_shape[-1]
    return models


def _apply(layer: keras.Layer, x: Tensor, values: list[Array]) -> Tensor:
    result = layer(x)
    layer.set_weights(values)
    return result
