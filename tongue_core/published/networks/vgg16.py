"""VGG16's five convolutional blocks, without the last pooling and the fully connected layers."""

from collections.abc import Callable, Sequence
from functools import partial

import keras
import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.networks import openvino_runtime
from tongue_core.networks.weights import load_weights
from tongue_core.published.networks.pretrained_layers import PretrainedLayers, Tensor, chain

CONVOLUTIONS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
"""Each block's layers, as the weights number them."""


def build_blocks() -> list[keras.Model]:
    layers = PretrainedLayers(load_weights("vgg16", prefix="features."))
    return chain(partial(_block, layers, numbers) for numbers in CONVOLUTIONS)


def _block(layers: PretrainedLayers, numbers: tuple[int, ...], x: Tensor) -> Tensor:
    for number in numbers:
        x = layers.convolution(x, f"features.{number}", activation="relu")
    return x if numbers == CONVOLUTIONS[-1] else keras.layers.MaxPooling2D()(x)


def compile_bfloat16(blocks: Sequence[keras.Model], batch_shape: Sequence[int]) -> Callable[[Array], Array]:
    """The blocks with the weights that they have now, on OpenVINO, for batches of one shape."""
    ops = openvino_runtime.operations()
    source = ops.parameter(list(batch_shape), np.float32)
    x = ops.transpose(source, np.array([0, 3, 1, 2]))
    for layer in (layer for block in blocks for layer in block.layers):
        if isinstance(layer, keras.layers.Conv2D):
            kernel, bias = layer.get_weights()
            kernel = np.ascontiguousarray(kernel.transpose(3, 2, 0, 1))
            x = ops.convolution(x, kernel, [1, 1], [1, 1], [1, 1], [1, 1])
            x = ops.relu(ops.add(x, bias[None, :, None, None]))
        elif isinstance(layer, keras.layers.MaxPooling2D):
            x = ops.max_pool(x, [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0)
    network = openvino_runtime.compile_graph(
        source, [ops.transpose(x, np.array([0, 2, 3, 1]))], bfloat16=True
    )
    return lambda crops: network(crops)[0]
