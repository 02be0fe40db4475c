"""Inception-ResNet-V2 in four blocks: the stem, and one for each kind of residual unit."""

from functools import partial

import keras

from tongue_core.networks.weights import load_weights
from tongue_core.published.networks.pretrained_layers import PretrainedLayers, Tensor, chain

NORM_EPSILON = 1e-3


def build_blocks() -> list[keras.Model]:
    layers = PretrainedLayers(load_weights("inception_resnet_v2"))
    return chain(partial(block, layers) for block in (_stem, _block_a, _block_b, _block_c))


def _stem(layers: PretrainedLayers, x: Tensor) -> Tensor:
    x = _unit(layers, x, "conv2d_1a", stride=2, padded=False)
    x = _unit(layers, x, "conv2d_2a", padded=False)
    x = _halve(_unit(layers, x, "conv2d_2b"))
    x = _unit(layers, x, "conv2d_3b")
    return _halve(_unit(layers, x, "conv2d_4a", padded=False))


def _block_a(layers: PretrainedLayers, x: Tensor) -> Tensor:
    averaged = keras.layers.AveragePooling2D(3, strides=1, padding="same")(x)
    x = _join([*_branches(layers, x, "mixed_5b", (1, 2, 3)), _unit(layers, averaged, "mixed_5b.branch3.1")])
    for repeat in range(10):
        x = keras.ops.relu(x + 0.17 * _residual(layers, x, f"repeat.{repeat}", (1, 2, 3)))
    return x


def _block_b(layers: PretrainedLayers, x: Tensor) -> Tensor:
    x = _join([*_branches(layers, x, "mixed_6a", (1, 3), halving=True), _halve(x)])
    for repeat in range(20):
        x = keras.ops.relu(x + 0.1 * _residual(layers, x, f"repeat_1.{repeat}", (1, 3)))
    return x


def _block_c(layers: PretrainedLayers, x: Tensor) -> Tensor:
    x = _join([*_branches(layers, x, "mixed_7a", (2, 2, 3), halving=True), _halve(x)])
    for repeat in range(9):
        x = keras.ops.relu(x + 0.2 * _residual(layers, x, f"repeat_2.{repeat}", (1, 3)))
    return _unit(layers, x + _residual(layers, x, "block8", (1, 3)), "conv2d_7b")


def _residual(layers: PretrainedLayers, x: Tensor, name: str, depths: tuple[int, ...]) -> Tensor:
    return layers.convolution(_join(_branches(layers, x, name, depths)), f"{name}.conv2d")


def _branches(
    layers: PretrainedLayers, x: Tensor, name: str, depths: tuple[int, ...], *, halving: bool = False
) -> list[Tensor]:
    """Parallel rows of `depths` units. With `halving`, the last unit of each is strided."""
    ends = []
    for branch, depth in enumerate(depths):
        end = x
        for step in range(depth):
            unit = f"{name}.branch{branch}" + (f".{step}" if depth > 1 else "")
            strided = halving and step == depth - 1
            end = _unit(layers, end, unit, stride=2 if strided else 1, padded=not strided)
        ends.append(end)
    return ends


def _unit(layers: PretrainedLayers, x: Tensor, name: str, *, stride: int = 1, padded: bool = True) -> Tensor:
    x = layers.convolution(x, f"{name}.conv", stride=stride, padded=padded)
    # The network was trained without a scale; the weights file holds ones in its place.
    return keras.ops.relu(layers.batch_norm(x, f"{name}.bn", epsilon=NORM_EPSILON, scale=False))


def _join(branches: list[Tensor]) -> Tensor:
    return keras.layers.Concatenate()(branches)


def _halve(x: Tensor) -> Tensor:
    return keras.layers.MaxPooling2D(3, strides=2)(x)
