"""DINOv2 on OpenVINO with most of its linear layers in 8-bit integers. It serves first maps only.

A few of a token's channels are far larger than the rest, and rounding to their scale would wipe the rest out.
So the tokens are carried in a rotated basis, in which every channel of a normed token is near a unit normal
whatever the photo, and the weights are rotated to match.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from tongue_core.domain.arrays import Array
from tongue_core.networks import dinov2, dinov2_layers
from tongue_core.networks.dinov2_layers import WIDTH
from tongue_core.networks.openvino_operations import OpenVinoOperations
from tongue_core.networks.openvino_runtime import compile_graph
from tongue_core.networks.operations import Tensor
from tongue_core.runtime.threads import made_once

# Values beyond these bounds are clipped. A block with None has a few values too large for any bound.
LARGEST_NORMED = 3.75
LARGEST_ATTENDED = (None, *[3.0] * 9)
LARGEST_HIDDEN = (None, 7.0, None, 4.0, 4.0, 4.0, 5.5, None, 5.5, 8.0)
SMALLEST_HIDDEN = -0.17
WEIGHT_STEPS = 127


@dataclass(frozen=True)
class Rounded:
    """Values that stand for `least + step * steps`."""

    steps: Tensor
    """From 0 to 255."""
    least: float
    step: float


@dataclass(frozen=True)
class Normed:
    """Rotated tokens after a norm, with the scale and bias that whoever reads them is still to apply."""

    exact: Tensor
    rounded: Rounded
    scale: Array
    bias: Array


@made_once
def network(
    side: int, blocks: tuple[int, ...], compared: range, bfloat16: bool
) -> Callable[[Array], Sequence[Array]]:
    """From patches to the tokens of `blocks`, within about 5%, and each two patches' cosine about their mean.

    `compared` picks from `blocks` those that the cosines are taken in.
    """
    layers = EightBitOperations()
    ops, source = layers.ops, layers.ops.parameter(dinov2_layers.input_shape(side), np.float32)
    tokens = dinov2_layers.forward(layers, dinov2.weights(), source, side, blocks)
    patches = ops.concat(
        [ops.slice(tokens, [at, 1], [at + 1, 1 + side * side], [1, 1]) for at in compared], 2
    )
    centred = ops.subtract(patches, ops.reduce_mean(patches, [1], True))
    unit = ops.normalize_l2(centred, [2], 1e-12, "add")
    cosines = ops.squeeze(ops.matmul(unit, unit, False, True), [0])
    return compile_graph(source, [ops.convert(tokens, np.float16), cosines], bfloat16=bfloat16)


class EightBitOperations(OpenVinoOperations):
    """For one pass through the layers. Every linear layer either reads a norm or is added to the tokens."""

    def __init__(self) -> None:
        super().__init__()
        self._rotation = _rotation()
        self._largest_attended, self._largest_hidden = iter(LARGEST_ATTENDED), iter(LARGEST_HIDDEN)

    def add(self, left: Tensor, right: Tensor | Array) -> Tensor:
        return super().add(left, right @ self._rotation if isinstance(right, np.ndarray) else right)

    def layer_norm(self, tokens: Tensor, scale: Array, bias: Array) -> Normed:
        exact = self.standardised(tokens)
        return Normed(exact, self._rounded(exact, -LARGEST_NORMED, LARGEST_NORMED), scale, bias)

    def attention(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor | Rounded:
        attended, largest = super().attention(query, key, value, heads), next(self._largest_attended)
        return self._rounded(attended, -largest, largest) if largest else attended

    def gelu(self, tokens: Tensor) -> Tensor | Rounded:
        hidden, largest = super().gelu(tokens), next(self._largest_hidden)
        return self._rounded(hidden, SMALLEST_HIDDEN, largest) if largest else hidden

    def linear(self, tokens: Tensor | Normed | Rounded, weight: Array, bias: Array) -> Tensor:
        if isinstance(tokens, Normed):
            rotated = (weight * tokens.scale) @ self._rotation
            return self._in_integers(tokens.rounded, rotated, bias + weight @ tokens.bias)
        multiply = self._in_integers if isinstance(tokens, Rounded) else super().linear
        return multiply(tokens, self._rotation.T @ weight, bias @ self._rotation)

    def concatenate(self, tensors: Sequence[Normed], axis: int) -> Tensor:
        """The network's outputs, in their own basis again."""
        restore = super().linear
        outputs = [restore(one.exact, one.scale[:, None] * self._rotation, one.bias) for one in tensors]
        return super().concatenate(outputs, axis)

    def _rounded(self, values: Tensor, least: float, largest: float) -> Rounded:
        steps = self.ops.fake_quantize(values, *np.array([least, largest, 0, 255], np.float32), 256)
        return Rounded(steps, least, (largest - least) / 255)

    def _in_integers(self, values: Rounded, weight: Array, bias: Array) -> Tensor:
        step = np.abs(weight).max(axis=1, keepdims=True) / WEIGHT_STEPS + np.finfo(np.float32).tiny
        steps = np.rint(weight / step)
        whole = self.ops.convert(self.constant(steps.astype(np.int8)), np.float32)
        scaled = self.ops.multiply(whole, self.constant(step * values.step))
        offset = bias + values.least * step[:, 0] * steps.sum(axis=1)
        return super().add(self.ops.matmul(values.steps, scaled, False, True), offset[None, None])


def _rotation() -> Array:
    """A fixed random rotation that leaves a token's mean and spread as they were, so norms work as before."""
    zero_mean = scipy.linalg.helmert(WIDTH)
    turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH - 1, WIDTH - 1)))
    return (zero_mean.T @ turn @ zero_mean + 1 / WIDTH).astype(np.float32)
